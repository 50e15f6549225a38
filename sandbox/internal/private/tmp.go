// Package private is a session's private /tmp, and its trade with the host's.
//
// What a line names there is copied to the side on which the line runs, if the
// other side's is newer. So a confined line never changes the host's /tmp, and
// sees nothing of it that it did not name.
package private

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"loopsh/internal/fsutil"
	"loopsh/internal/git"
	"loopsh/internal/paths"
	"loopsh/sandbox/internal/plan"
)

const hostTmp = "/tmp"

// What is larger than this is shown read-only instead of being copied.
const (
	maxBytes = 64 << 20
	maxFiles = 2000
)

// A Tmp is one session's /tmp.
type Tmp struct {
	own, host *os.Root
	// traded holds the host's stamp of each name when the two sides last agreed on it.
	traded map[string]string
	// lent are the names that exist on the host only because Export put them there.
	lent map[string]bool
	// borrowed are the host's paths that are too large to copy. Once named, they stay in view.
	borrowed []string
}

// Open returns the Tmp of a session's folder, as an earlier process may have left it.
func Open(session string) (*Tmp, error) {
	dir := filepath.Join(session, "tmp")
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	defer fsutil.Unlock(dir, 0o700)()
	own, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	host, err := os.OpenRoot(hostTmp)
	t := &Tmp{own: own, host: host, traded: map[string]string{}, lent: map[string]bool{}}
	t.recallLoans()
	return t, err
}

// Dir returns the folder that a confined line has as /tmp.
func (t *Tmp) Dir() string { return t.own.Name() }

// named returns the names in /tmp that line mentions, and those on either side that its patterns match.
func (t *Tmp) named(line plan.Line) []string {
	var names []string
	for _, path := range slices.Concat(line.Reach.Reads, line.Reach.Writes) {
		if name, ok := strings.CutPrefix(path, hostTmp+"/"); ok && line.Places.InTmp(path) {
			if names = append(names, name); strings.ContainsAny(name, "*?[") {
				own, _ := fs.Glob(t.own.FS(), name) // a malformed pattern is only a name
				host, _ := fs.Glob(t.host.FS(), name)
				names = slices.Concat(names, own, host)
			}
		}
	}
	return names
}

func onHost(name string) string { return filepath.Join(hostTmp, name) }

// Import fetches what a confined line names, and the folder in which it starts.
// It returns the host's paths that are to be shown instead.
func (t *Tmp) Import(line plan.Line) []string {
	line.Reach.Reads = append(slices.Clone(line.Reach.Reads), line.Dir)
	copier := fsutil.Mirror{From: t.host, To: t.own, Made: t.agree, Choose: func(name string, from, to fs.FileInfo) fsutil.Way {
		path := onHost(name)
		switch {
		case !line.Places.InTmp(path), line.Hides(path), !fsutil.Mine(from) && from.Mode()&0o004 == 0:
			return fsutil.Skip
		case from.IsDir() && to == nil && t.traded[name] == fsutil.Stamp(path):
			return fsutil.Skip // a line has deleted its copy
		case from.IsDir():
			return fsutil.Copy
		case line.Places.Sensitive(path) && !line.Revealed(path), t.traded[name] == fsutil.Stamp(path):
			return fsutil.Skip
		case t.traded[name] != "" || fsutil.Newer(from, to):
			return fsutil.Copy
		}
		return fsutil.Skip
	}}
	for _, name := range t.named(line) {
		path := onHost(name)
		switch _, err := t.own.Lstat(name); {
		case slices.ContainsFunc(t.borrowed, func(top string) bool { return paths.Within(top, path) }):
		case !large(path):
			_ = copier.Run(name) // the line reports what it misses
		case err != nil && slices.Contains(line.Reach.Reads, path):
			t.borrowed = append(t.borrowed, path)
		}
	}
	for _, path := range line.Reach.Writes {
		// A folder that the host has is there to be written in.
		if dir, ok := strings.CutPrefix(filepath.Dir(path), hostTmp+"/"); ok && line.Places.InTmp(path) && fsutil.Stamp(onHost(dir)) != "" {
			_ = t.own.MkdirAll(dir, 0o700)
		}
	}
	return t.borrowed
}

func (t *Tmp) agree(name string, _ fs.FileInfo) { t.traded[name] = fsutil.Stamp(onHost(name)) }

func large(path string) bool {
	var bytes, files int64
	_ = filepath.WalkDir(path, func(_ string, entry fs.DirEntry, err error) error {
		if err == nil {
			if info, err := entry.Info(); err == nil {
				bytes, files = bytes+info.Size(), files+1
			}
		}
		if bytes > maxBytes || files > maxFiles {
			return fs.SkipAll
		}
		return nil
	})
	return bytes > maxBytes || files > maxFiles
}

// Export hands the host what an unconfined line names.
func (t *Tmp) Export(line plan.Line) {
	copier := fsutil.Mirror{From: t.own, To: t.host}
	copier.Choose = func(name string, from, to fs.FileInfo) fsutil.Way {
		switch path := onHost(name); {
		case !line.Places.InTmp(path), slices.Contains(t.borrowed, path), to != nil && !fsutil.Mine(to):
			return fsutil.Skip
		case !from.IsDir() && !fsutil.Newer(from, to), t.strays(line, name), t.plants(line, name):
			return fsutil.Skip
		}
		return fsutil.Copy
	}
	copier.Made = func(name string, replaced fs.FileInfo) {
		t.agree(name, nil)
		t.lent[name] = t.lent[name] || replaced == nil
	}
	names := t.named(line)
	t.takeBack(func(name string) bool {
		_, err := t.own.Lstat(name)
		return err != nil && slices.ContainsFunc(names, func(top string) bool { return paths.Within(top, name) })
	})
	for _, name := range names {
		_ = copier.Run(name) // the line reports what it misses
	}
	t.noteLoans()
}

// strays reports whether name is a symlink that leads out of what the line
// names. On the host, it could lead to a hidden file.
func (t *Tmp) strays(line plan.Line, name string) bool {
	target, err := t.own.Readlink(name)
	return err == nil && (!filepath.IsLocal(target) || slices.Contains(t.named(line), name))
}

// plants reports whether name is a file that runs code, in a folder that is the host's own.
func (t *Tmp) plants(line plan.Line, name string) bool {
	if top, _, _ := strings.Cut(name, "/"); t.lent[top] || fsutil.Stamp(onHost(top)) == "" {
		return false
	}
	if git.InDotGit(name) {
		return slices.Contains([]string{"config", "config.worktree", "commondir", "hooks"}, filepath.Base(name)) || strings.Contains(name, "/hooks/")
	}
	return line.Places.Protected(onHost(name))
}

// Settle follows an unconfined line in deleting what it was handed.
func (t *Tmp) Settle(line plan.Line) {
	names := t.named(line)
	for name := range t.traded {
		if fsutil.Stamp(onHost(name)) == "" && slices.ContainsFunc(names, func(top string) bool { return paths.Within(top, name) }) {
			delete(t.traded, name)
			delete(t.lent, name)
			_ = t.own.RemoveAll(name) // at worst the copy stays
		}
	}
}

// Prepare makes the folders on the way to the paths that are mounted in /tmp,
// in place of whatever a line has left there. A symlink would lead the mount astray.
func (t *Tmp) Prepare(scaffold, mounts []string) error {
	for _, path := range slices.Concat(scaffold, mounts) {
		name, ok := strings.CutPrefix(path, hostTmp+"/")
		if !ok {
			continue
		}
		want, err := os.Lstat(path)
		if err != nil {
			continue
		}
		if info, err := t.own.Lstat(name); err == nil && info.Mode().Type() != want.Mode().Type() {
			if err := t.own.RemoveAll(name); err != nil {
				return err
			}
		}
		if want.IsDir() {
			if err := t.own.MkdirAll(name, 0o700); err != nil {
				return err
			}
		}
	}
	return nil
}

package private

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"loopsh/internal/fsutil"
	"loopsh/internal/paths"
)

const (
	// A file larger than this is only copied for an unconfined line that names it.
	maxCopyBytes = 1 << 30
	// A host path with more than this in it is shown read-only instead of being imported.
	namedBytes, namedFiles = 64 << 20, 2000
	// Of what no line has named, only small files are imported, and only so many from one folder.
	unnamedBytes, unnamedFiles = 1 << 20, 200
)

// apartNames are the names in /tmp that never cross. Programs on the host would run the
// compiled code that these caches hold, put a ticket in a file of that name, or mistake a process number.
var apartNames = []string{
	"node-compile-cache", "v8-compile-cache*", "jest", "jest_*", "tsx-[0-9]*", "metro-cache", "torchinductor_*",
	"krb5cc_*", "x509up_u*", "hsperfdata_*", ".X*-lock",
}

func staysApart(name string) bool {
	return slices.ContainsFunc(apartNames, func(pattern string) bool {
		matches, _ := filepath.Match(pattern, name) // the patterns are well formed
		return matches
	})
}

// mayImport reports whether lines may have a copy of the host's file.
func (t *Tmp) mayImport(n *node, info fs.FileInfo) bool {
	switch {
	case t.line.Hides(n.path), !fsutil.Mine(info) && !isPublic(info):
		return false
	case info.IsDir():
	case !info.Mode().IsRegular() && info.Mode().Type() != fs.ModeSymlink, n.large, info.Size() > maxCopyBytes:
		return false
	case t.line.Places.Sensitive(n.path) && !t.line.Revealed(n.path):
		readsFolder := func(path string) bool { return path != hostTmp && beneath(path, n.path) != "" }
		if slices.ContainsFunc(t.line.Reach.Reads, readsFolder) {
			t.report(n, secretLeftOut)
		}
		return false
	}
	if n.inFull() || n.ours || n.claimed || n.holdsNamed || n.leadsToImport() {
		return true
	}
	if !t.isNewAndPublic(info) || t.line.Places.Protected(n.path) || !info.IsDir() && info.Size() > unnamedBytes {
		return false
	}
	if n.parent == t.top || n.seen[own].exists {
		return true
	}
	if n.parent.allowance == nil || *n.parent.allowance == 0 {
		return false
	}
	*n.parent.allowance--
	return true
}

// leadsToImport reports whether n is on the way to something that a confined line has named.
func (n *node) leadsToImport() bool {
	for _, child := range n.children {
		if child.full || child.holdsNamed || child.leadsToImport() {
			return true
		}
	}
	return false
}

func isPublic(info fs.FileInfo) bool { return info.Mode()&0o004 != 0 }

// isNewAndPublic reports whether this user has written a file or folder during the session, and lets every
// user of the machine read it. Programs make private what they mean to keep secret, as exports are.
func (t *Tmp) isNewAndPublic(info fs.FileInfo) bool {
	plain := info.IsDir() || info.Mode().IsRegular()
	return plain && fsutil.Mine(info) && isPublic(info) && !info.ModTime().Before(t.began)
}

// isOurs reports whether a file that has appeared or changed on the host counts as the session's.
func (t *Tmp) isOurs(n *node, info fs.FileInfo) bool {
	return fsutil.Mine(info) && (n.ours || n.claimed || n.parent.ours) || t.adopts(n)
}

// adopts reports whether n is a leftover, in a place where the session could have made it.
func (t *Tmp) adopts(n *node) bool {
	return !n.seen[host].exists && n.parent.open && !t.hostObeys(n) && isLeftover(n.path)
}

// mayShow reports whether the host's path may be mounted in the line's sandbox.
func (t *Tmp) mayShow(path string) bool {
	info, err := os.Lstat(path)
	if err != nil || paths.Resolve(path) != path || !t.line.Places.InTmp(path) || t.line.Hides(path) {
		return false
	}
	holds := func(place string) bool { return paths.Within(path, place) }
	if places := t.line.Places; holds(places.Home) || holds(places.State) || holds(places.Root) {
		return false
	}
	// Another user could put a symlink in its place before it is mounted.
	trusted := fsutil.Mine(info) || info.Sys().(*syscall.Stat_t).Uid == 0
	return trusted && (!t.line.Places.Sensitive(path) || t.line.Revealed(path))
}

// lacksMuchOf reports whether too much would have to be copied for the session to have all of a host path.
func (t *Tmp) lacksMuchOf(top string) bool {
	var bytes, files int64
	_ = filepath.WalkDir(top, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return nil //nolint:nilerr // what cannot be read is not copied either
		}
		_, missing := os.Lstat(t.Dir() + strings.TrimPrefix(path, hostTmp))
		info, err := entry.Info()
		if err == nil && missing != nil {
			bytes, files = bytes+info.Size(), files+1
		}
		if bytes > namedBytes || files > namedFiles {
			return fs.SkipAll
		}
		return nil
	})
	return bytes > namedBytes || files > namedFiles
}

// takesNewFiles reports whether lines may add to a folder that is the host's own: one of this user's
// that a line has named or that is in use during the session, unless it is a bare repository.
func (t *Tmp) takesNewFiles(n *node, folder *os.Root) bool {
	info, err := folder.Stat(".")
	if err != nil || !fsutil.Mine(info) {
		return false
	}
	for above := n; above != t.top; above = above.parent {
		if _, err := os.Lstat(above.path + "/HEAD"); err == nil {
			return false
		}
	}
	return n.named || n.inFull() || !info.ModTime().Before(t.began)
}

// mayExport reports whether the host may have a copy of the session's file, and tells the agent if not.
func (t *Tmp) mayExport(n *node, folder *os.Root, info fs.FileInfo) bool {
	switch {
	case info.Mode().Type() == fs.ModeSymlink && !t.leadsToOurs(n, folder):
	case info.Mode().Type()&^(fs.ModeDir|fs.ModeSymlink) != 0:
	case !n.parent.open && !n.ours:
		// A private folder holds some tool's state, of which a note would only be noise.
		above, err := os.Lstat(n.parent.path)
		if err == nil && (isPublic(above) || n.parent.named) {
			t.report(n.parent, folderClosed)
		}
	case t.hostObeys(n), t.addsProgram(n, info):
		t.report(n, protectedName)
	case info.Size() > maxCopyBytes && (!t.unconfined() || !slices.Contains(namedBy(t.line), n.path)):
		t.report(n, tooLargeToExport)
	default:
		return true
	}
	return false
}

// hostObeys reports whether n is protected, other than as part of a folder that the session made.
func (t *Tmp) hostObeys(n *node) bool {
	if t.line.ReadOnly.Covers(n.path) {
		return true
	}
	if !n.parent.ours {
		// With a HEAD, git could take the folder for a bare repository.
		return t.line.Places.Protected(n.path) || n.name() == "HEAD"
	}
	outermost := n.parent
	for outermost.parent.ours {
		outermost = outermost.parent
	}
	byInnerName := t.line.Places.Protected(hostTmp + strings.TrimPrefix(n.path, outermost.path))
	return !byInnerName && t.line.Places.Protected(n.path)
}

// addsProgram reports whether exporting n would put a program on PATH, where the host would run it unconfined.
func (t *Tmp) addsProgram(n *node, info fs.FileInfo) bool {
	isSymlink := info.Mode().Type() == fs.ModeSymlink
	return slices.ContainsFunc(t.searchPath, func(dir string) bool {
		dir = filepath.Clean(dir)
		inside := dir == n.parent.path && !info.IsDir() && info.Mode()&0o111 != 0
		return inside || isSymlink && paths.Within(n.path, dir)
	})
}

// leadsToOurs reports whether the symlink n leads to something that the session made.
func (t *Tmp) leadsToOurs(n *node, folder *os.Root) bool {
	target, err := folder.Readlink(n.name())
	// After another symlink, ".." is not the folder before it. A clean path has it only at the start.
	if err != nil || filepath.Clean(target) != strings.TrimSuffix(strings.TrimPrefix(target, "./"), "/") {
		return false
	}
	n.target = target
	if !filepath.IsAbs(target) {
		target = filepath.Join(n.parent.path, target)
	}
	name, ok := strings.CutPrefix(target, hostTmp+"/")
	at := t.top
	for part := range strings.SplitSeq(name, "/") {
		if at = at.children[part]; !ok || at == nil {
			return false
		}
		if at.ours {
			return true
		}
	}
	return false
}

package private

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"

	"loopsh/internal/fsutil"
)

// A Stage stands in for a real folder in which a line may write only some paths. The line can
// do anything in it, as programs that replace a file must, and only those paths are applied.
type Stage struct {
	// target is the real folder.
	target, staged *os.Root
	// applied holds each granted name as it was when the two folders last agreed. It is nil for a missing one.
	applied map[string]fs.FileInfo
	// failed is set if something could not be applied, and is only in the stage.
	failed bool
}

// NewStage returns a stage for dir in the session's folder. It starts with the granted paths that exist.
func NewStage(sessionDir, dir string, granted []string) (*Stage, error) {
	source, err := os.MkdirTemp(sessionDir, "stage")
	if err != nil {
		return nil, err
	}
	target, errTarget := os.OpenRoot(dir)
	staged, errStaged := os.OpenRoot(source)
	if err := errors.Join(errTarget, errStaged); err != nil {
		return nil, err
	}
	s := &Stage{target: target, staged: staged, applied: map[string]fs.FileInfo{}}
	for _, path := range granted {
		name := beneath(dir, path)
		if _, err := target.Lstat(name); err == nil {
			if err := share(target, staged, name); err != nil {
				s.Close()
				return nil, fmt.Errorf("stage %s: %w", path, err)
			}
		}
		s.applied[name], _ = staged.Lstat(name)
	}
	return s, nil
}

// Source returns the folder that the line has in place of the real one.
func (s *Stage) Source() string { return s.staged.Name() }

// Strays returns the real paths of what the line has made in the stage without a grant.
// mounted reports whether a path is one that the sandbox itself needed.
func (s *Stage) Strays(mounted func(path string) bool) []string {
	entries, _ := fs.ReadDir(s.staged.FS(), ".")
	var strays []string
	for _, entry := range entries {
		path := filepath.Join(s.target.Name(), entry.Name())
		leadsToGrant := false
		for name := range s.applied {
			leadsToGrant = leadsToGrant || name == entry.Name() || beneath(entry.Name(), name) != ""
		}
		if !leadsToGrant && !mounted(path) {
			strays = append(strays, path)
		}
	}
	return strays
}

// How says how much Apply does.
type How struct {
	// Final is set once no process of the line is left, so that files can be moved out of the stage.
	Final bool
	// KeepRemoved leaves a granted file in place although the line has removed it.
	KeepRemoved bool
}

// Apply does to the granted paths what the line has done to them in the stage.
func (s *Stage) Apply(how How) error {
	var errs []error
	for name, before := range s.applied {
		now, _ := s.staged.Lstat(name)
		var err error
		switch {
		case now == nil && before != nil && !before.IsDir() && !how.KeepRemoved:
			if _, missing := s.target.Lstat(name); missing == nil {
				err = s.target.Remove(name)
			}
		case now == nil, unchanged(before, now) && (!how.Final || !now.IsDir()):
			continue
		default:
			err = s.carry(name, now, how.Final)
		}
		if err != nil {
			errs = append(errs, fmt.Errorf("%s could not be written (%w); it is in %s until the session ends",
				filepath.Join(s.target.Name(), name), err, s.Source()))
		}
		s.applied[name] = now
	}
	s.failed = s.failed || len(errs) > 0
	return errors.Join(errs...)
}

func unchanged(before, now fs.FileInfo) bool {
	return before != nil && os.SameFile(before, now) && before.Mode() == now.Mode() &&
		before.Size() == now.Size() && before.ModTime().Equal(now.ModTime())
}

// carry puts the staged name in the real one's place.
func (s *Stage) carry(name string, staged fs.FileInfo, final bool) error {
	existing, _ := s.target.Lstat(name)
	if existing != nil && os.SameFile(existing, staged) {
		return nil
	}
	if err := s.target.MkdirAll(filepath.Dir(name), 0o777); err != nil {
		return err
	}
	if existing != nil && !existing.IsDir() && staged.IsDir() {
		if err := s.target.Remove(name); err != nil {
			return err
		}
	}
	if final && between(s.staged, s.target, name, func(from, to int, base string) error {
		return unix.Renameat(from, base, to, base)
	}) == nil {
		return nil
	}
	return share(s.staged, s.target, name)
}

// share gives one folder what another has under name. A file is hard-linked if it can be,
// so that a write in place reaches the real file at once, even from a background job.
func share(from, to *os.Root, name string) error {
	draft := ".loopsh-" + rand.Text()
	err := between(from, to, name, func(source, target int, base string) error {
		if err := unix.Linkat(source, base, target, draft, 0); err != nil {
			return err
		}
		defer unix.Unlinkat(target, draft, 0) //nolint:errcheck // it is gone if the rename worked
		return unix.Renameat(target, draft, target, base)
	})
	if err == nil {
		return nil
	}
	return fsutil.Mirror{From: from, To: to, Choose: func(at string, from, to fs.FileInfo) fsutil.Way {
		if at == name || from.IsDir() || fsutil.Newer(from, to) {
			return fsutil.Copy
		}
		return fsutil.Skip
	}}.Run(name)
}

// between calls do with the folders that hold name in two trees. No symlink leads it out of either.
func between(from, to *os.Root, name string, do func(from, to int, base string) error) error {
	var fds []int
	for _, root := range []*os.Root{from, to} {
		dir, err := root.OpenFile(filepath.Dir(name), os.O_RDONLY|unix.O_DIRECTORY, 0)
		if err != nil {
			return err
		}
		defer dir.Close()
		fds = append(fds, int(dir.Fd()))
	}
	return do(fds[0], fds[1], filepath.Base(name))
}

// Close removes the stage, unless it has the only copy of something that was granted.
func (s *Stage) Close() {
	s.target.Close()
	s.staged.Close()
	if !s.failed {
		_ = fsutil.Remove(s.Source()) // else it goes with the session's folder
	}
}

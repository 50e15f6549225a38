package private

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"

	"loopsh/internal/fsutil"
)

// A Stage stands in for a real folder in which a line may write only some paths. The line can
// do anything in it, as programs that replace a file must, and only those paths are applied.
type Stage struct {
	// target is the real folder.
	target, staged *os.Root
	// granted are the names that are applied, with all in them.
	granted []string
	// applied holds each file and folder as it was when the two folders last agreed on it.
	applied map[string]appliedFile
	// failed is set if something could not be applied, and is only in the stage.
	failed bool
}

type appliedFile struct {
	fs.FileInfo
	// linked is set if it was hard-linked, so that a write in place reaches the real file at once.
	linked bool
	// original is the real one, if that was there before the stage.
	original fs.FileInfo
}

// NewStage returns a stage for dir, in a new folder in parent. It starts with the granted paths that exist.
func NewStage(parent, dir string, granted []string) (*Stage, error) {
	source, err := os.MkdirTemp(parent, draftPrefix)
	if err != nil {
		return nil, err
	}
	target, errTarget := os.OpenRoot(dir)
	staged, errStaged := os.OpenRoot(source)
	if err := errors.Join(errTarget, errStaged); err != nil {
		return nil, err
	}
	s := &Stage{target: target, staged: staged, applied: map[string]appliedFile{}}
	for _, path := range granted {
		name := beneath(dir, path)
		s.granted = append(s.granted, name)
		if err := (fsutil.Mirror{From: target, To: staged, Choose: s.linkOrCopy}).Run(name); err != nil {
			s.Close()
			return nil, fmt.Errorf("stage %s: %w", path, err)
		}
	}
	for name, file := range s.applied {
		if info, err := staged.Lstat(name); err == nil {
			file.FileInfo = info
			s.applied[name] = file
		}
	}
	return s, nil
}

// linkOrCopy gives the stage a hard link to a real file, and has what cannot be linked copied.
func (s *Stage) linkOrCopy(name string, original, _ fs.FileInfo) fsutil.Way {
	linked := !original.IsDir() && link(s.target, s.staged, name) == nil
	s.applied[name] = appliedFile{FileInfo: original, linked: linked, original: original}
	if linked {
		return fsutil.Skip
	}
	return fsutil.Copy
}

// Source returns the folder that the line has in place of the real one.
func (s *Stage) Source() string { return s.staged.Name() }

// Strays returns the real paths of what the line has made in the stage without a grant.
// mounted reports whether a path is one that the sandbox itself needed.
func (s *Stage) Strays(mounted func(path string) bool) (strays []string) {
	_ = fs.WalkDir(s.staged.FS(), ".", func(name string, entry fs.DirEntry, err error) error {
		leadsToGrant := func(granted string) bool { return beneath(name, granted) != "" }
		if err != nil || name == "." || slices.ContainsFunc(s.granted, leadsToGrant) {
			return nil //nolint:nilerr // what cannot be listed is not reported
		}
		if path := filepath.Join(s.target.Name(), name); !slices.Contains(s.granted, name) && !mounted(path) {
			strays = append(strays, path)
		}
		if entry.IsDir() {
			return fs.SkipDir
		}
		return nil
	})
	return strays
}

// ApplyWrites gives the real folder what the line has written to the granted paths.
// final is set once no process of the line is left, so that files can be moved out of the stage.
func (s *Stage) ApplyWrites(final bool) error {
	var errs []error
	for _, name := range s.granted {
		now, _ := s.staged.Lstat(name)
		// To search a folder at every call would cost too much.
		if now == nil || (!s.changed(name, now) && (!final || !now.IsDir())) {
			continue
		}
		if err := s.carry(name, now, final); err != nil {
			s.failed, s.applied[name] = true, appliedFile{FileInfo: now}
			errs = append(errs, fmt.Errorf("%s could not be written (%w), so nothing was removed; for now it is in %s",
				filepath.Join(s.target.Name(), name), err, s.Source()))
		}
	}
	return errors.Join(errs...)
}

// ApplyRemovals removes the real files that the line has removed. Call it after ApplyWrites, with the same final.
func (s *Stage) ApplyRemovals(final bool) error {
	names := s.granted
	if final {
		names = slices.Sorted(maps.Keys(s.applied))
		slices.Reverse(names) // a folder comes after what is in it
	}
	var errs []error
	for _, name := range names {
		before, known := s.applied[name]
		_, err := s.staged.Lstat(name)
		if !known || (before.IsDir() && (!final || before.original == nil)) || !errors.Is(err, fs.ErrNotExist) {
			continue
		}
		delete(s.applied, name)
		existing, err := s.target.Lstat(name)
		// Inside a granted folder, a later line may have put a symlink on the way.
		same := os.SameFile(existing, before.FileInfo) || os.SameFile(existing, before.original)
		if err != nil || (!slices.Contains(s.granted, name) && !same) {
			continue
		}
		if err := s.target.Remove(name); err != nil {
			errs = append(errs, fmt.Errorf("%s could not be removed (%w)", filepath.Join(s.target.Name(), name), err))
		}
	}
	return errors.Join(errs...)
}

// changed reports whether the stage has something at name that the real folder has not been given.
// Nothing else is applied again, or a job would undo what has been done to the real file since.
func (s *Stage) changed(name string, now fs.FileInfo) bool {
	before, known := s.applied[name]
	if !known || !os.SameFile(before.FileInfo, now) {
		return true
	}
	same := before.Mode() == now.Mode() && before.Size() == now.Size() && before.ModTime().Equal(now.ModTime())
	return !same && !before.linked
}

// carry puts the staged name in the real one's place.
func (s *Stage) carry(name string, staged fs.FileInfo, final bool) error {
	before, known := s.applied[name]
	if known && before.IsDir() && staged.IsDir() {
		return s.share(name)
	}
	if err := s.target.MkdirAll(filepath.Dir(name), 0o777); err != nil {
		return err
	}
	existing, _ := s.target.Lstat(name)
	if existing != nil && existing.IsDir() != staged.IsDir() {
		if err := s.target.Remove(name); err != nil {
			return err
		}
	}
	delete(s.applied, name)
	if final && between(s.staged, s.target, name, func(from, to int, base string) error {
		return unix.Renameat(from, base, to, base)
	}) == nil {
		return nil
	}
	return s.share(name)
}

// share gives the real folder what has changed at or below name, and leaves it in the stage too.
func (s *Stage) share(name string) error {
	choose := func(at string, staged, existing fs.FileInfo) fsutil.Way {
		if !s.changed(at, staged) && (!staged.IsDir() || existing == nil) {
			return fsutil.Skip
		}
		linked := !staged.IsDir() && link(s.staged, s.target, at) == nil
		s.applied[at] = appliedFile{FileInfo: staged, linked: linked}
		if linked {
			return fsutil.Skip
		}
		return fsutil.Copy
	}
	return fsutil.Mirror{From: s.staged, To: s.target, Choose: choose}.Run(name)
}

// link makes name in one folder a hard link to name in another.
func link(from, to *os.Root, name string) error {
	draft := draftPrefix + rand.Text()
	return between(from, to, name, func(source, target int, base string) error {
		if err := unix.Linkat(source, base, target, draft, 0); err != nil {
			return err
		}
		defer unix.Unlinkat(target, draft, 0) //nolint:errcheck // it is gone if the rename worked
		return unix.Renameat(target, draft, target, base)
	})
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
		_ = fsutil.Remove(s.Source()) // what stays is a harmless copy
	}
}

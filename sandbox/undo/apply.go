package undo

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"

	"golang.org/x/sys/unix"

	"loopsh/sandbox/undo/internal/snap"
)

// apply takes the steps, which are sorted by path. Each file is replaced in one
// call, so wherever this is cut short, a file is whole: as it was, or as it is to be.
func (s *Store) apply(steps []step) error {
	backward := slices.Clone(steps)
	slices.Reverse(backward)
	type state = snap.State
	inPlace := func(takes func(before, after state) bool) func(step) bool {
		return func(st step) bool { return st.From == "" && takes(st.Before, st.After) }
	}
	for _, pass := range []struct {
		steps []step
		takes func(step) bool
		do    func(*snap.Dir, step) error
	}{
		{steps, inPlace(func(b, a state) bool { return b.Exists() && !b.IsFolder() && (a.IsFolder() || !a.Exists()) }), removeFile},
		{steps, inPlace(func(b, a state) bool { return a.IsFolder() && !b.IsFolder() }), makeFolder},
		{steps, func(st step) bool { return st.From != "" }, moveIn},
		{backward, inPlace(func(b, a state) bool { return b.IsFolder() && !a.IsFolder() }), removeFolder},
		{steps, inPlace(func(_, a state) bool { return a.Saved() }), s.writeFile},
		{backward, inPlace(func(_, a state) bool { return a.Exists() && !a.Saved() }), setMode},
	} {
		for _, st := range pass.steps {
			if !pass.takes(st) {
				continue
			}
			err := inFolder(st.Path, func(dir *snap.Dir) error { return pass.do(dir, st) })
			if gone := errors.Is(err, fs.ErrNotExist) && !st.After.Exists(); err != nil && !gone {
				return fmt.Errorf("%s: %w", s.places.Display(string(st.Path)), err)
			}
		}
	}
	return nil
}

// inFolder calls do with the folder that holds path, which is writable meanwhile if it is this user's.
func inFolder(path quoted, do func(*snap.Dir) error) error {
	dir, err := snap.OpenDir(path.folder())
	if err != nil {
		return err
	}
	defer dir.Close()
	dir.Unlock(0o700)
	return do(dir)
}

func unlink(dir *snap.Dir, name string, flags int) error {
	if err := unix.Unlinkat(dir.FD, name, flags); !errors.Is(err, unix.ENOENT) {
		return err
	}
	return nil
}

// untouched fails if a file has been written to since the plan saved it.
func untouched(dir *snap.Dir, st step) error {
	now, err := dir.Look(st.Path.name())
	if err == nil && now.Exists() && !now.SameFile(st.Before) {
		return errors.New("it changed while it was being undone")
	}
	return err
}

func removeFile(dir *snap.Dir, st step) error {
	if now, _ := dir.Look(st.Path.name()); now.IsFolder() && st.After.IsFolder() {
		return nil // an earlier try got this far
	}
	if err := untouched(dir, st); err != nil {
		return err
	}
	return unlink(dir, st.Path.name(), 0)
}

func makeFolder(dir *snap.Dir, st step) error {
	if err := unix.Mkdirat(dir.FD, st.Path.name(), 0o700); !errors.Is(err, unix.EEXIST) {
		own(dir, st.Path.name(), st.After)
		return err
	}
	return nil
}

func moveIn(dir *snap.Dir, st step) error {
	if now, err := dir.Look(st.Path.name()); err != nil || now.Exists() {
		return errors.Join(fs.ErrExist, err)
	}
	return inFolder(st.From, func(origin *snap.Dir) error { return unix.Renameat(origin.FD, st.From.name(), dir.FD, st.Path.name()) })
}

func removeFolder(dir *snap.Dir, st step) error {
	_ = inFolder(st.Path+"/"+snap.Draft, func(inside *snap.Dir) error { return unlink(inside, snap.Draft, 0) })
	return unlink(dir, st.Path.name(), unix.AT_REMOVEDIR)
}

func (s *Store) writeFile(dir *snap.Dir, st step) error {
	data, err := s.objects.Get(st.After.Sum)
	if err == nil {
		err = unlink(dir, snap.Draft, 0)
	}
	if err == nil {
		err = writeDraft(dir, st.After, data)
	}
	if err == nil {
		err = untouched(dir, st)
	}
	if err == nil {
		err = unix.Renameat(dir.FD, snap.Draft, dir.FD, st.Path.name())
	}
	if err != nil {
		_ = unlink(dir, snap.Draft, 0)
	}
	return err
}

func writeDraft(dir *snap.Dir, state snap.State, data []byte) error {
	if state.IsLink() {
		defer own(dir, snap.Draft, state)
		return unix.Symlinkat(string(data), dir.FD, snap.Draft)
	}
	fd, err := unix.Openat(dir.FD, snap.Draft, unix.O_WRONLY|unix.O_CREAT|unix.O_EXCL|unix.O_CLOEXEC, 0o600)
	if err != nil {
		return err
	}
	file := os.NewFile(uintptr(fd), snap.Draft)
	_, err = file.Write(data)
	mode := state.Permissions()
	if file.Chown(int(state.UID), int(state.GID)) != nil {
		mode &^= unix.S_ISUID | unix.S_ISGID // it would run as this user, and not as its owner
	}
	return errors.Join(err, unix.Fchmod(fd, mode), file.Close())
}

// own gives a path its owner back, where this user may.
func own(dir *snap.Dir, name string, state snap.State) {
	_ = unix.Fchownat(dir.FD, name, int(state.UID), int(state.GID), unix.AT_SYMLINK_NOFOLLOW)
}

// setMode sets the mode of a folder, or of a file of which nothing else has changed.
func setMode(dir *snap.Dir, st step) error { return dir.Chmod(st.Path.name(), st.After.Permissions()) }

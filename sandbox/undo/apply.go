package undo

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"

	"golang.org/x/sys/unix"

	"loopsh/sandbox/undo/internal/snap"
)

// apply carries the plan out.
func (p *plan) apply() error {
	ctx := context.Background()
	if err := p.repo.RemoveRepositories(ctx); err != nil {
		return err
	}
	first, rest := beforeMoves(p.todo)
	for _, steps := range [][]step{first, rest} {
		if err := p.store.apply(steps); err != nil {
			return err
		}
	}
	return p.repo.Apply(ctx)
}

// rollBack takes back what apply did before it failed. What someone has changed meanwhile stays as it is.
func (p *plan) rollBack() error {
	back := plan{store: p.store, resumed: true}
	err := back.build(Change{steps: p.todo})
	if _, isConflict := errors.AsType[*ConflictError](err); err != nil && !isConflict {
		return err
	}
	return errors.Join(back.apply(), p.repo.Revert(context.Background()))
}

// apply takes the steps, which are sorted by path. Each file is replaced in one
// call, so wherever this is cut short, a file is whole: as it was, or as it is to be.
func (s *Store) apply(steps []step) error {
	backward := slices.Clone(steps)
	slices.Reverse(backward)
	passes := []struct {
		steps []step
		needs func(step) bool
		do    func(*snap.Dir, step) error
	}{
		{steps, step.removesFile, removeFile},
		{steps, step.makesFolder, makeFolder},
		{steps, step.moves, move},
		{backward, step.removesFolder, removeFolder},
		{steps, step.writesFile, s.writeFile},
		{backward, step.setsMode, setMode},
	}
	for _, pass := range passes {
		for _, st := range pass.steps {
			if !pass.needs(st) {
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

func (st step) moves() bool       { return st.From != "" }
func (st step) makesFolder() bool { return !st.moves() && st.After.IsFolder() && !st.Before.IsFolder() }
func (st step) removesFolder() bool {
	return !st.moves() && st.Before.IsFolder() && !st.After.IsFolder()
}
func (st step) writesFile() bool { return !st.moves() && st.After.Saved() }
func (st step) setsMode() bool   { return !st.moves() && st.After.Exists() && !st.After.Saved() }

func (st step) removesFile() bool {
	wasFile := st.Before.Exists() && !st.Before.IsFolder()
	return !st.moves() && wasFile && (st.After.IsFolder() || !st.After.Exists())
}

// inFolder calls do with the folder that holds path, which is writable meanwhile if it is this user's.
func inFolder(path jsonPath, do func(*snap.Dir) error) error {
	dir, err := snap.OpenDir(path.folder())
	if err != nil {
		return err
	}
	defer dir.Close()
	dir.Permit(0o700)
	return do(dir)
}

// unlink removes a name. A missing one is no error.
func unlink(dir *snap.Dir, name string, flags int) error {
	if err := unix.Unlinkat(dir.FD, name, flags); !errors.Is(err, unix.ENOENT) {
		return err
	}
	return nil
}

// checkUnchanged fails if a file has been written to since the plan saved it.
func checkUnchanged(dir *snap.Dir, st step) error {
	now, err := dir.Stat(st.Path.name())
	if err == nil && now.Exists() && !now.SameFile(st.Before) {
		return errors.New("it changed while it was being undone")
	}
	return err
}

func removeFile(dir *snap.Dir, st step) error {
	if now, _ := dir.Stat(st.Path.name()); now.IsFolder() && st.After.IsFolder() {
		return nil // an earlier try got this far
	}
	if err := checkUnchanged(dir, st); err != nil {
		return err
	}
	return unlink(dir, st.Path.name(), 0)
}

func makeFolder(dir *snap.Dir, st step) error {
	err := unix.Mkdirat(dir.FD, st.Path.name(), 0o700)
	if errors.Is(err, unix.EEXIST) {
		return nil
	}
	chown(dir, st.Path.name(), st.After)
	return err
}

func move(dir *snap.Dir, st step) error {
	if now, err := dir.Stat(st.Path.name()); err != nil || now.Exists() {
		return errors.Join(fs.ErrExist, err)
	}
	return inFolder(st.From, func(origin *snap.Dir) error {
		return unix.Renameat(origin.FD, st.From.name(), dir.FD, st.Path.name())
	})
}

func removeFolder(dir *snap.Dir, st step) error {
	// An earlier try may have left its temporary file.
	_ = inFolder(st.Path+"/"+snap.TempName, func(inside *snap.Dir) error { return unlink(inside, snap.TempName, 0) })
	return unlink(dir, st.Path.name(), unix.AT_REMOVEDIR)
}

func (s *Store) writeFile(dir *snap.Dir, st step) error {
	err := unlink(dir, snap.TempName, 0)
	if err == nil {
		err = s.writeTemp(dir, st.After)
	}
	if err == nil {
		err = checkUnchanged(dir, st)
	}
	if err == nil {
		err = unix.Renameat(dir.FD, snap.TempName, dir.FD, st.Path.name())
	}
	if err != nil {
		_ = unlink(dir, snap.TempName, 0)
	}
	return err
}

func (s *Store) writeTemp(dir *snap.Dir, state snap.State) error {
	if state.IsLink() {
		target, err := s.contents(state)
		if err != nil {
			return err
		}
		defer chown(dir, snap.TempName, state)
		return unix.Symlinkat(string(target), dir.FD, snap.TempName)
	}
	fd, err := unix.Openat(dir.FD, snap.TempName, unix.O_WRONLY|unix.O_CREAT|unix.O_EXCL|unix.O_CLOEXEC, 0o600)
	if err != nil {
		return err
	}
	file := os.NewFile(uintptr(fd), snap.TempName)
	err = s.objects.CopyTo(file, state.Sum)
	mode := state.Permissions()
	if err := file.Chown(int(state.UID), int(state.GID)); err != nil {
		mode &^= unix.S_ISUID | unix.S_ISGID // it would run as this user, and not as its owner
	}
	return errors.Join(err, unix.Fchmod(fd, mode), file.Close())
}

// chown gives a path its owner back, where this user may.
func chown(dir *snap.Dir, name string, state snap.State) {
	_ = unix.Fchownat(dir.FD, name, int(state.UID), int(state.GID), unix.AT_SYMLINK_NOFOLLOW)
}

// setMode sets the mode of a folder, or of a file of which nothing else has changed.
func setMode(dir *snap.Dir, st step) error { return dir.Chmod(st.Path.name(), st.After.Permissions()) }

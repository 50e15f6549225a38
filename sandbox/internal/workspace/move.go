package workspace

// A job can change the workspace at any moment. So files are moved by
// an open folder, which it cannot swap for a symlink to somewhere else.

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"loopsh/internal/fsutil"
	"loopsh/internal/paths"
)

// inParent calls do with the open folder that holds path, which lies in one of tops.
// If there is a symlink on the way to path, a line has made it, and do gets that instead.
func inParent(tops []string, path string, do func(parent *os.Root, name string) error) error {
	i := slices.IndexFunc(tops, func(top string) bool { return top != path && paths.Within(top, path) })
	if i < 0 {
		return fs.ErrNotExist
	}
	parent, err := os.OpenRoot(tops[i])
	for names := strings.Split(path[len(tops[i])+1:], "/"); err == nil; names = names[1:] {
		defer parent.Close()
		defer fsutil.Unlock(parent.Name(), 0o700)()
		if _, err := parent.Readlink(names[0]); err == nil || len(names) == 1 {
			return do(parent, names[0])
		}
		defer fsutil.Unlock(filepath.Join(parent.Name(), names[0]), 0o700)()
		parent, err = parent.OpenRoot(names[0])
	}
	return err
}

// makeParent opens the folder that is to hold path, and makes it if it is missing. It follows no symlink.
func makeParent(path string) (*os.Root, error) {
	dir := filepath.Dir(path)
	if links := paths.Symlinks(dir); len(links) > 0 {
		return nil, fmt.Errorf("%s has become a symlink", links[0])
	}
	existing := dir
	for !mayExist(existing) {
		existing = filepath.Dir(existing)
	}
	root, err := os.OpenRoot(existing)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	// With no symlink on the way both before and after, and the same folder there, the right one is open.
	opened, _ := root.Stat(".")
	if now, _ := os.Lstat(existing); !os.SameFile(opened, now) || paths.Resolve(existing) != existing {
		return nil, fmt.Errorf("%s is being changed", existing)
	}
	missing, _ := filepath.Rel(existing, dir) // both are absolute
	if err := root.MkdirAll(missing, 0o755); err != nil {
		return nil, err
	}
	return root.OpenRoot(missing)
}

// createIn writes a new file.
func createIn(parent *os.Root, name, text string) error {
	file, err := parent.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return err
	}
	_, err = file.WriteString(text)
	return errors.Join(err, file.Close())
}

// A draft is a file on its way to another file system. No program obeys one by that name.
const draftPrefix = "set-aside-"

func newDraft() string         { return draftPrefix + strings.ToLower(rand.Text()[:10]) }
func isDraft(path string) bool { return strings.HasPrefix(filepath.Base(path), draftPrefix) }

// moveOut moves name from parent to the path to, and returns where it is.
// If it cannot be brought there, that is a harmless name in parent.
func moveOut(parent *os.Root, name, to string) (string, error) {
	folder, err := parent.Open(".")
	if err != nil {
		return "", err
	}
	defer folder.Close()
	if isRealFolder(filepath.Join(parent.Name(), name)) {
		fsutil.Unlock(filepath.Join(parent.Name(), name), 0o700) // a folder must be writable to be moved
	}
	if unix.Renameat(int(folder.Fd()), name, unix.AT_FDCWD, to) == nil {
		return to, nil
	}
	draft := newDraft()
	if err := parent.Rename(name, draft); err != nil {
		return "", err
	}
	inPlace := filepath.Join(parent.Name(), draft)
	destination, err := os.OpenRoot(filepath.Dir(to))
	if err != nil {
		return inPlace, nil //nolint:nilerr // it is out of force, and not lost
	}
	defer destination.Close()
	if copyAs(parent, draft, destination, filepath.Base(to)) != nil {
		return inPlace, nil //nolint:nilerr // as above
	}
	_ = parent.RemoveAll(draft) // what is left is a harmless copy
	return to, nil
}

// moveIn moves the file or folder at from to name in parent.
func moveIn(from string, parent *os.Root, name string) error {
	folder, err := parent.Open(".")
	if err != nil {
		return err
	}
	defer folder.Close()
	err = unix.Renameat(unix.AT_FDCWD, from, int(folder.Fd()), name)
	if !errors.Is(err, unix.EXDEV) {
		return err
	}
	source, err := os.OpenRoot(filepath.Dir(from))
	if err != nil {
		return err
	}
	defer source.Close()
	// A session must not see a part of it under its real name, so it is copied under another.
	draft := newDraft()
	if err := source.Rename(filepath.Base(from), draft); err != nil {
		return err
	}
	if err := copyAs(source, draft, parent, name); err != nil {
		return errors.Join(err, source.Rename(draft, filepath.Base(from)))
	}
	return fsutil.Remove(filepath.Join(source.Name(), draft))
}

// copyAs copies draft from one folder to another, and gives the copy its name once it is whole.
func copyAs(from *os.Root, draft string, to *os.Root, name string) error {
	everything := func(string, fs.FileInfo, fs.FileInfo) fsutil.Way { return fsutil.Copy }
	err := fsutil.Mirror{From: from, To: to, Choose: everything}.Run(draft)
	if err == nil {
		err = to.Rename(draft, name)
	}
	if err != nil {
		_ = to.RemoveAll(draft) // the original is still there
	}
	return err
}

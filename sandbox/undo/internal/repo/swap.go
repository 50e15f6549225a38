package repo

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// Whoever changes a file of git's first creates one with this suffix beside it. git ignores all such names.
const lockSuffix = ".lock"

// ownLock is the contents of a lock that loopsh holds. By it, a later undo knows the lock of one that was killed.
const ownLock = "loopsh undo\n"

// lockWait is how long a lock of git's is waited for. An editor's git status holds one for a moment.
const lockWait = time.Second

var errChanged = errors.New("it has changed meanwhile")

// swapFile gives a file of a git directory the value to, under git's lock. It fails unless the file has the value from.
func (g Git) swapFile(dir gitDir, name text, from, to Value) error {
	root, err := os.OpenRoot(string(dir.Dir))
	if err != nil {
		return err
	}
	defer root.Close()
	path := string(name)
	defer removeEmptyParents(root, path)
	temp, err := writeTemp(root, path, to, func(w io.Writer) error { return g.writeContents(w, to) })
	defer func() { _ = root.Remove(temp) }()
	if err != nil {
		return err
	}
	unlock, err := lock(root, path+lockSuffix)
	if err != nil {
		return err
	}
	defer unlock()
	now, err := g.copyFile(dir, file{}, path)
	switch {
	case err != nil:
		return err
	case !now.same(from):
		return errChanged
	case !to.exists():
		return root.Remove(path)
	}
	return root.Rename(temp, path)
}

// writeTemp makes a file with a value's type and mode, to be renamed to name. For no value it makes only the folders.
func writeTemp(root *os.Root, name string, v Value, fill func(io.Writer) error) (temp string, err error) {
	temp = name + ".loopsh" + lockSuffix
	_ = root.Remove(temp) // an undo that was killed may have left it
	if err := root.MkdirAll(filepath.Dir(name), 0o777); err != nil || !v.exists() {
		return temp, err
	}
	if v.Mode == unix.S_IFLNK {
		return temp, root.Symlink(string(v.Text), temp)
	}
	target, err := root.OpenFile(temp, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return temp, err
	}
	return temp, errors.Join(fill(target), target.Chmod(fs.FileMode(v.Mode).Perm()), target.Close())
}

// removeEmptyParents removes the empty folders of an operation. For git, such a folder alone means that it goes on.
func removeEmptyParents(root *os.Root, name string) {
	if folder, _, _ := strings.Cut(name, "/"); !slices.Contains(operationFolders, folder) {
		return
	}
	for folder := filepath.Dir(name); folder != "."; folder = filepath.Dir(folder) {
		_ = root.Remove(folder)
	}
}

func lock(root *os.Root, name string) (unlock func(), err error) {
	if err := awaitLock(filepath.Join(root.Name(), name)); err != nil {
		return nil, err
	}
	if readRegular(filepath.Join(root.Name(), name)) == ownLock {
		_ = root.Remove(name)
	}
	held, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return nil, err
	}
	_, _ = held.WriteString(ownLock) // the lock holds without it
	held.Close()
	return func() { _ = root.Remove(name) }, nil
}

// awaitLock waits until no git holds a lock.
func awaitLock(path string) error {
	for deadline := time.Now().Add(lockWait); time.Now().Before(deadline); time.Sleep(lockWait / 50) {
		if !isPresent(path) || readRegular(path) == ownLock {
			return nil
		}
	}
	return fmt.Errorf("%s exists, so git is at work in the repository; if it is not, remove that file", path)
}

// locksFor returns the locks that git or loopsh takes to carry out a step.
func locksFor(s Step) []string {
	var names []string
	switch s.Kind {
	case kindRef:
		names = []string{string(s.Name), tablesList}
		if !s.After.exists() {
			names = append(names, "packed-refs")
		}
	case kindStash:
		names = []string{stashRef, tablesList}
	case kindIndex:
		names = []string{"index"}
	case kindFile:
		names = []string{string(s.Name)}
	}
	for i, name := range names {
		names[i] = s.path(name + lockSuffix)
	}
	return names
}

// locksOf returns the locks for some steps, each once.
func locksOf(steps []Step) []string {
	var locks []string
	for _, s := range steps {
		locks = append(locks, locksFor(s)...)
	}
	slices.Sort(locks)
	return slices.Compact(locks)
}

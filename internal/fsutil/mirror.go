package fsutil

import (
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

// A Way is what to do with one file or folder.
type Way int

// The ways. A folder that is not skipped is merged.
const (
	Skip Way = iota
	Copy
)

// A Mirror copies from one folder to the same names in another.
type Mirror struct {
	From, To *os.Root
	// Choose decides on each name. The second file is nil if To has none.
	Choose func(name string, from, to fs.FileInfo) Way
}

// Run copies name, with the folders above it and all below. Sockets, pipes and
// devices are left out. It does what it can, and returns what it could not.
func (m Mirror) Run(name string) error {
	if _, err := m.From.Lstat(name); err != nil {
		return nil //nolint:nilerr // nothing to copy
	}
	if err := m.makeParents(filepath.Dir(name)); err != nil {
		return err
	}
	return m.copy(name)
}

func (m Mirror) makeParents(dir string) error {
	if _, err := m.To.Lstat(dir); err == nil || dir == "." {
		return nil
	}
	return errors.Join(m.makeParents(filepath.Dir(dir)), m.To.Mkdir(dir, 0o700))
}

func (m Mirror) copy(name string) error {
	from, err := m.From.Lstat(name)
	if err != nil {
		return err
	}
	to, _ := m.To.Lstat(name) // nil if it is missing
	switch {
	case m.Choose(name, from, to) == Skip, to != nil && to.IsDir() != from.IsDir():
		return nil
	case from.IsDir():
		return m.copyFolder(name, from, to)
	case from.Mode().IsRegular():
		return m.replace(name, func(draft string) error { return m.copyFile(name, draft) })
	case from.Mode().Type() == fs.ModeSymlink:
		target, err := m.From.Readlink(name)
		if err != nil {
			return err
		}
		return m.replace(name, func(draft string) error { return m.To.Symlink(target, draft) })
	}
	return nil
}

func (m Mirror) copyFolder(name string, from, to fs.FileInfo) error {
	if to == nil {
		err := m.To.Mkdir(name, from.Mode().Perm()|0o700)
		if err != nil && !errors.Is(err, fs.ErrExist) {
			return err
		}
	}
	dir, err := m.From.OpenFile(name, os.O_RDONLY|syscall.O_DIRECTORY, 0)
	if err != nil {
		return err
	}
	names, err := dir.Readdirnames(0)
	dir.Close()
	for _, child := range names {
		err = errors.Join(err, m.copy(filepath.Join(name, child)))
	}
	return err
}

// replace has write make a draft, which then takes name's place in one step.
func (m Mirror) replace(name string, write func(draft string) error) error {
	draft := filepath.Join(filepath.Dir(name), ".loopsh-"+rand.Text())
	err := write(draft)
	if err == nil {
		err = m.To.Rename(draft, name)
	}
	if err != nil {
		_ = m.To.Remove(draft) // it may never have been made
	}
	return err
}

func (m Mirror) copyFile(name, draft string) error {
	from, err := m.From.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0) // it may have become a pipe
	if err != nil {
		return err
	}
	defer from.Close()
	info, err := from.Stat()
	if err != nil {
		return err
	}
	to, err := m.To.OpenFile(draft, os.O_WRONLY|os.O_CREATE|os.O_EXCL, info.Mode().Perm())
	if err != nil {
		return err
	}
	_ = to.Chmod(info.Mode().Perm()) // whatever the umask; some file systems have no modes
	_, err = io.Copy(to, io.LimitReader(from, info.Size()))
	return errors.Join(err, to.Close(), m.To.Chtimes(draft, info.ModTime(), info.ModTime()))
}

package private

import (
	"bytes"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"syscall"
	"time"
)

// draftPrefix starts the name of a copy that is not yet complete. The daemon's process number follows.
const draftPrefix = ".loopsh-draft-"

// folders is one folder on both sides. A job can change its side at any time, and so can other
// users the host's. So every operation is on a single name in a folder that is already open.
type folders [2]*os.Root

// files is one name on both sides. A missing file is nil.
type files [2]fs.FileInfo

func (in folders) lstat(name string) (found files, err error) {
	for s, folder := range in {
		found[s], err = folder.Lstat(name)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return files{}, err
		}
	}
	return found, nil
}

func (in folders) open(name string) (inside folders, err error) {
	for s, folder := range in {
		inside[s], err = openFolder(folder, name)
		if err != nil {
			inside.close()
			return folders{}, err
		}
	}
	return inside, nil
}

func (in folders) close() {
	for _, folder := range in {
		if folder != nil {
			folder.Close()
		}
	}
}

// openFolder opens a folder, and not what a symlink of that name leads to.
func openFolder(parent *os.Root, name string) (*os.Root, error) {
	want, err := parent.Lstat(name)
	if err != nil {
		return nil, err
	}
	folder, err := parent.OpenRoot(name + "/.") // opening a pipe would block
	if err != nil {
		return nil, err
	}
	got, err := folder.Stat(".")
	if err != nil || !os.SameFile(want, got) {
		folder.Close()
		return nil, fs.ErrNotExist
	}
	return folder, nil
}

// openFile opens the regular file that want describes, and not another that has taken its name.
func openFile(parent *os.Root, want fs.FileInfo) (*os.File, error) {
	file, err := parent.OpenFile(want.Name(), os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	got, err := file.Stat()
	if err != nil || !os.SameFile(want, got) || !got.Mode().IsRegular() {
		file.Close()
		return nil, fs.ErrNotExist
	}
	return file, nil
}

func list(folder *os.Root) []string {
	dir, err := folder.Open(".")
	if err != nil {
		return nil
	}
	defer dir.Close()
	names, _ := dir.Readdirnames(0) // it returns what it could read
	return names
}

// equal reports whether a file or a symlink has the same content on both sides.
func (in folders) equal(name string, found files) bool {
	if found[own].Mode().Type() != found[host].Mode().Type() || found[own].Size() != found[host].Size() {
		return false
	}
	var sums [2][]byte
	for s, folder := range in {
		sum := sha256.New()
		if target, err := folder.Readlink(name); err == nil {
			sum.Write([]byte(target))
		} else if file, err := openFile(folder, found[s]); err == nil {
			_, _ = io.CopyN(sum, file, maxCopyBytes) // after an error the sums differ
			file.Close()
		} else {
			return false
		}
		sums[s] = sum.Sum(nil)
	}
	return bytes.Equal(sums[own], sums[host])
}

// copy copies n from one side to the other, where it appears in one step. It does not copy what is in a folder.
func (n *node) copy(in folders, from side, found files) error {
	to, name, source := from.other(), n.name(), found[from]
	mode := source.Mode().Perm() &^ 0o022
	if to == host && !n.parent.ours {
		mode &= 0o700 // other users share /tmp
	}
	if source.IsDir() {
		err := makeMarkedFolder(in[to], n.path, mode|0o700)
		if err == nil {
			n.seen[to] = folderStamp
		}
		return err
	}
	draft := fmt.Sprintf("%s%d-%s", draftPrefix, os.Getpid(), rand.Text())
	defer in[to].Remove(draft) //nolint:errcheck // it has mostly been renamed
	var err error
	switch {
	case source.Mode().IsRegular():
		err = n.copyContent(in, from, source, draft, mode)
	case to == host:
		err = in[to].Symlink(n.target, draft)
	default:
		target, _ := in[from].Readlink(name) // Symlink refuses an empty one
		err = in[to].Symlink(target, draft)
	}
	if err != nil {
		return err
	}
	if err := putInPlace(in[to], draft, name, found[to]); err != nil {
		return err
	}
	made, _ := in[to].Lstat(name) // if it has gone already, it counts as missing
	n.seen[from], n.seen[to], n.copied = stampOf(source), stampOf(made), time.Now()
	return nil
}

// putInPlace renames draft to name, unless the file there is no longer old.
func putInPlace(folder *os.Root, draft, name string, old fs.FileInfo) error {
	if old == nil {
		if err := folder.Link(draft, name); err != nil {
			return err
		}
		return folder.Remove(draft)
	}
	now, _ := folder.Lstat(name)
	if stampOf(now) != stampOf(old) {
		return fs.ErrExist
	}
	return folder.Rename(draft, name)
}

func (n *node) copyContent(in folders, from side, info fs.FileInfo, draft string, mode fs.FileMode) error {
	source, err := openFile(in[from], info)
	if err != nil {
		return err
	}
	defer source.Close()
	folder := in[from.other()]
	file, err := folder.OpenFile(draft, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, io.LimitReader(source, info.Size()))
	if from == own {
		mark(file, n.path, info)
	}
	return errors.Join(err, file.Chmod(mode), file.Close(), folder.Chtimes(draft, time.Time{}, info.ModTime()))
}

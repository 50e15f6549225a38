package snap

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"os"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// A Dir is an open folder. No link was followed on the way to it, and all is done
// through its descriptor, so a job that swaps a folder for a link cannot lead a
// checkpoint or an undo elsewhere.
type Dir struct {
	// FD is for the calls that end in "at".
	FD   int
	path string
	// relock is the mode that Close puts back, with its type bits, or 0.
	relock uint32
}

const folderFlags = unix.O_DIRECTORY | unix.O_NOFOLLOW | unix.O_CLOEXEC

// OpenDir opens the folder at an absolute, clean path. It unlocks the folders on
// its way, so only one thread may use it at a time.
func OpenDir(path string) (*Dir, error) {
	return descend(path, func(d *Dir, name string) (*Dir, error) {
		sub, err := d.open(name)
		if err == nil {
			sub.Unlock(0o500)
		}
		return sub, err
	})
}

// reachDir opens a folder for the files in it, and changes no mode.
func reachDir(path string) (*Dir, error) {
	return descend(path, func(d *Dir, name string) (*Dir, error) { return d.openAs(name, searchOnly) })
}

func descend(path string, open func(d *Dir, name string) (*Dir, error)) (*Dir, error) {
	fd, err := unix.Open("/", folderFlags|searchOnly, 0)
	if err != nil {
		return nil, &os.PathError{Op: "open", Path: "/", Err: err}
	}
	dir := &Dir{FD: fd}
	for name := range strings.FieldsFuncSeq(path, func(r rune) bool { return r == '/' }) {
		next, err := open(dir, name)
		if dir.Close(); err != nil {
			return nil, err
		}
		dir = next
	}
	return dir, nil
}

func (d *Dir) openAs(name string, flags int) (*Dir, error) {
	fd, err := unix.Openat(d.FD, name, folderFlags|flags, 0)
	if err != nil {
		return nil, &os.PathError{Op: "open", Path: d.path + "/" + name, Err: err}
	}
	return &Dir{FD: fd, path: d.path + "/" + name}, nil
}

// open opens a folder in d. One that its owner has made unreadable is readable
// until Close, or a line could hide its work with chmod.
func (d *Dir) open(name string) (*Dir, error) {
	sub, err := d.openAs(name, unix.O_RDONLY)
	if !errors.Is(err, unix.EACCES) {
		return sub, err
	}
	e, _ := d.Look(name)
	if !e.IsFolder() || d.Chmod(name, e.Permissions()|0o500) != nil {
		return d.openAs(name, searchOnly)
	}
	if sub, err = d.openAs(name, unix.O_RDONLY); err != nil {
		return nil, errors.Join(err, d.Chmod(name, e.Permissions()))
	}
	sub.relock = e.Mode
	return sub, nil
}

// Unlock gives the folder's owner these permissions until Close, if that is this user and they are needed.
func (d *Dir) Unlock(need uint32) {
	var stat unix.Stat_t
	if unix.Fstat(d.FD, &stat) != nil {
		return
	}
	e := entryOf("", &stat, time.Time{})
	if e.Mode&need != need && unix.Geteuid() != 0 && unix.Fchmod(d.FD, e.Permissions()|need) == nil && d.relock == 0 {
		d.relock = e.Mode
	}
}

// Close lets go of the folder.
func (d *Dir) Close() {
	if d.relock != 0 {
		_ = unix.Fchmod(d.FD, d.relock&^unix.S_IFMT) // it could be unlocked, so it is this user's
	}
	unix.Close(d.FD)
}

// Chmod sets the permissions of a name in the folder, and never those of what a link leads to.
func (d *Dir) Chmod(name string, mode uint32) error { return chmodAt(d.FD, name, mode) }

// Look returns what stat says of a name in the folder. A missing one is no error.
func (d *Dir) Look(name string) (Entry, error) { return d.look(name, time.Now()) }

func (d *Dir) look(name string, now time.Time) (Entry, error) {
	var stat unix.Stat_t
	if err := unix.Fstatat(d.FD, name, &stat, unix.AT_SYMLINK_NOFOLLOW); errors.Is(err, unix.ENOENT) {
		return Entry{}, nil
	} else if err != nil {
		return Entry{}, &os.PathError{Op: "stat", Path: d.path + "/" + name, Err: err}
	}
	return entryOf(name, &stat, now), nil
}

// Names lists the folder, in no order. It can do so once.
func (d *Dir) Names() ([]string, error) {
	var names []string
	var buffer [8 << 10]byte
	for {
		n, err := unix.ReadDirent(d.FD, buffer[:])
		if err != nil || n == 0 {
			return names, err
		}
		_, _, names = unix.ParseDirent(buffer[:n], -1, names)
	}
}

var errReplaced = errors.New("it was replaced while it was read")

// contents opens the file that e describes, or the target of the link, until done is called.
func (d *Dir) contents(e *Entry) (_ io.ReaderAt, done func(), err error) {
	if e.IsLink() {
		target := make([]byte, e.Size+1)
		n, err := unix.Readlinkat(d.FD, e.Name, target)
		if err != nil || n == len(target) {
			return nil, nil, cmp.Or(err, errReplaced)
		}
		return bytes.NewReader(target[:n]), func() {}, nil
	}
	fd, err := unix.Openat(d.FD, e.Name, unix.O_RDONLY|unix.O_NOFOLLOW|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, nil, err
	}
	file := os.NewFile(uintptr(fd), d.path+"/"+e.Name)
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() {
		file.Close()
		return nil, nil, cmp.Or(err, errReplaced)
	}
	return file, func() { file.Close() }, nil
}

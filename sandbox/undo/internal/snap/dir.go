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
	// originalMode is the mode that Close puts back, with its type bits, or 0.
	originalMode uint32
}

const folderFlags = unix.O_DIRECTORY | unix.O_NOFOLLOW | unix.O_CLOEXEC

// OpenDir opens the folder at an absolute, clean path, one name at a time. It changes the modes
// of folders on the way for a moment if it must, so only one goroutine may call it at a time.
func OpenDir(path string) (*Dir, error) {
	fd, err := unix.Open("/", folderFlags|searchOnly, 0)
	if err != nil {
		return nil, &os.PathError{Op: "open", Path: "/", Err: err}
	}
	dir := &Dir{FD: fd}
	for name := range strings.FieldsFuncSeq(path, func(r rune) bool { return r == '/' }) {
		next, err := dir.open(name)
		dir.Close()
		if err != nil {
			return nil, err
		}
		next.Permit(0o500)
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
	e, _ := d.Stat(name)
	if !e.IsFolder() {
		return d.openAs(name, searchOnly)
	}
	if err := d.Chmod(name, e.Permissions()|0o500); err != nil {
		return d.openAs(name, searchOnly) // it is another user's
	}
	sub, err = d.openAs(name, unix.O_RDONLY)
	if err != nil {
		return nil, errors.Join(err, d.Chmod(name, e.Permissions()))
	}
	sub.originalMode = e.Mode
	return sub, nil
}

// Permit gives the folder's owner these permissions until Close, if that is this user and they are needed.
func (d *Dir) Permit(need uint32) {
	var stat unix.Stat_t
	if err := unix.Fstat(d.FD, &stat); err != nil {
		return
	}
	e := newEntry("", &stat, time.Time{})
	if e.Mode&need == need || unix.Geteuid() == 0 {
		return
	}
	if err := unix.Fchmod(d.FD, e.Permissions()|need); err == nil {
		d.originalMode = cmp.Or(d.originalMode, e.Mode)
	}
}

// Close restores the mode if it was changed, and closes the folder.
func (d *Dir) Close() {
	if d.originalMode != 0 {
		_ = unix.Fchmod(d.FD, d.originalMode&^unix.S_IFMT) // the first change worked, so this one will
	}
	unix.Close(d.FD)
}

// Chmod sets the permissions of a name in the folder, and never those of what a link leads to.
func (d *Dir) Chmod(name string, mode uint32) error { return chmodAt(d.FD, name, mode) }

// Stat returns what stat says of a name in the folder. A missing one is no error.
func (d *Dir) Stat(name string) (Entry, error) { return d.statAt(name, time.Now()) }

// statAt is Stat with the time by which to tell whether the entry is racy.
func (d *Dir) statAt(name string, now time.Time) (Entry, error) {
	var stat unix.Stat_t
	err := unix.Fstatat(d.FD, name, &stat, unix.AT_SYMLINK_NOFOLLOW)
	if errors.Is(err, unix.ENOENT) {
		return Entry{}, nil
	}
	if err != nil {
		return Entry{}, &os.PathError{Op: "stat", Path: d.path + "/" + name, Err: err}
	}
	return newEntry(name, &stat, now), nil
}

// Names lists the folder, in no order. It works once for each Dir.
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
	const flags = unix.O_RDONLY | unix.O_NOFOLLOW | unix.O_NONBLOCK | unix.O_CLOEXEC
	fd, err := unix.Openat(d.FD, e.Name, flags|noAccessTime, 0)
	if errors.Is(err, unix.EPERM) { // only the file's owner may ask for that
		fd, err = unix.Openat(d.FD, e.Name, flags, 0)
	}
	if err != nil {
		return nil, nil, err
	}
	var stat unix.Stat_t
	if err := unix.Fstat(fd, &stat); err != nil || stat.Mode&unix.S_IFMT != unix.S_IFREG {
		unix.Close(fd)
		return nil, nil, cmp.Or(err, errReplaced)
	}
	return plainFile(fd), func() { unix.Close(fd) }, nil
}

// A plainFile is the descriptor of a regular file. An os.File would double the system calls for a small one.
type plainFile int

func (f plainFile) ReadAt(buffer []byte, offset int64) (done int, err error) {
	for done < len(buffer) {
		n, err := unix.Pread(int(f), buffer[done:], offset+int64(done))
		switch {
		case errors.Is(err, unix.EINTR):
		case err != nil:
			return done, err
		case n == 0:
			return done, io.EOF
		default:
			done += n
		}
	}
	return done, nil
}

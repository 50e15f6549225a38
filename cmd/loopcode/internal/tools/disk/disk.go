// Package disk reads, lists and replaces files by paths that have no symlinks in them. If a symlink has
// taken the place of any part of a path, the call fails. So the file that is opened is the one
// that was judged, however long the verdict took.
package disk

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// MaxSize is the size of the largest file that is read.
const MaxSize = 32 << 20

// The text of these errors is meant to follow a file's name.
var (
	ErrLink    = errors.New("leads through a link that loops, or that was not there when the path was judged")
	ErrFolder  = errors.New("is a folder")
	ErrSpecial = errors.New("is a pipe, socket or device, not a file")
	ErrHuge    = fmt.Errorf("is over %d MiB", MaxSize>>20)
)

// A File is a regular file as it was read.
type File struct {
	Data []byte
	Info fs.FileInfo
}

// Read returns the regular file at an absolute, clean path.
func Read(path string) (File, error) {
	var r Reader
	defer r.Close()
	return r.Read(path)
}

// A Reader reads many files. It keeps the last file's folder open, which is quicker. The zero value is ready.
type Reader struct {
	folder string
	dir    int
}

// Read is like the package's Read.
func (r *Reader) Read(path string) (File, error) {
	if folder := filepath.Dir(path); folder != r.folder {
		r.Close()
		dir, err := openDir(folder, nil)
		if err != nil {
			return File{}, err
		}
		r.folder, r.dir = folder, dir
	}
	return readAt(r.dir, filepath.Base(path))
}

// Close closes the last folder.
func (r *Reader) Close() {
	if r.folder != "" {
		unix.Close(r.dir)
		r.folder = ""
	}
}

// Check returns nil if there is a regular file at path. It opens no file.
func Check(path string) error {
	dir, err := openDir(filepath.Dir(path), nil)
	if err != nil {
		return err
	}
	defer unix.Close(dir)
	return regularAt(dir, filepath.Base(path))
}

// openDir opens a folder one component at a time. It calls mkdir, unless that is nil, for each that does not exist.
func openDir(path string, mkdir func(dir int, name string) error) (int, error) {
	const flags = searchOnly | unix.O_DIRECTORY
	dir, err := unix.Open("/", flags|unix.O_CLOEXEC, 0)
	for name := range strings.FieldsFuncSeq(path, func(r rune) bool { return r == '/' }) {
		if err != nil {
			break
		}
		parent := dir
		dir, err = openAt(parent, name, flags)
		if errors.Is(err, unix.ENOENT) && mkdir != nil {
			if err = mkdir(parent, name); err == nil {
				dir, err = openAt(parent, name, flags)
			}
		}
		unix.Close(parent)
	}
	return dir, err
}

func openAt(dir int, name string, flags int) (int, error) {
	for {
		fd, err := unix.Openat(dir, name, flags|unix.O_NOFOLLOW|unix.O_NONBLOCK|unix.O_NOCTTY|unix.O_CLOEXEC, 0)
		if errors.Is(err, unix.EINTR) {
			continue
		}
		// Each system has its own errno for a symlink.
		if err != nil && errors.Is(regularAt(dir, name), ErrLink) {
			err = ErrLink
		}
		return fd, err
	}
}

// regularAt returns nil if name is a regular file, and otherwise an error that says what it is.
func regularAt(dir int, name string) error {
	var stat unix.Stat_t
	if err := unix.Fstatat(dir, name, &stat, unix.AT_SYMLINK_NOFOLLOW); err != nil {
		return err
	}
	switch stat.Mode & unix.S_IFMT {
	case unix.S_IFREG:
		return nil
	case unix.S_IFDIR:
		return ErrFolder
	case unix.S_IFLNK:
		return ErrLink
	}
	return ErrSpecial
}

func readAt(dir int, name string) (File, error) {
	// Merely opening a device or a pipe has effects.
	if err := regularAt(dir, name); err != nil {
		return File{}, err
	}
	fd, err := openAt(dir, name, unix.O_RDONLY)
	if err != nil {
		return File{}, err
	}
	file := os.NewFile(uintptr(fd), name)
	defer file.Close()
	info, err := file.Stat()
	switch {
	case err != nil:
		return File{}, err
	case !info.Mode().IsRegular():
		return File{}, ErrSpecial
	case info.Size() > MaxSize:
		return File{}, ErrHuge
	}
	// Some files in /proc can block. Ordinary files cannot, and refuse a deadline.
	_ = file.SetReadDeadline(time.Now().Add(5 * time.Second))
	data := bytes.NewBuffer(make([]byte, 0, info.Size()+bytes.MinRead))
	_, err = data.ReadFrom(io.LimitReader(file, MaxSize+1))
	if data.Len() > MaxSize {
		return File{}, ErrHuge
	}
	return File{data.Bytes(), info}, err
}

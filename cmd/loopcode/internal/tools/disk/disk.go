// Package disk reads and replaces files by paths that have no links in them. If a
// link has taken the place of any part of a path, the call fails: what is opened is
// what was judged, however long the verdict took.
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

// MaxSize is that of the largest file that is read.
const MaxSize = 32 << 20

// These errors read well after a file's name.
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
	dir, err := descend(filepath.Dir(path), nil)
	if err != nil {
		return File{}, err
	}
	defer unix.Close(dir)
	return readAt(dir, filepath.Base(path))
}

// Check returns nil if there is a regular file at path. It opens no file.
func Check(path string) error {
	dir, err := descend(filepath.Dir(path), nil)
	if err != nil {
		return err
	}
	defer unix.Close(dir)
	return regularAt(dir, filepath.Base(path))
}

// descend opens a folder one name at a time. It calls missing, if there is one, for a name that does not exist.
func descend(path string, missing func(dir int, name string) error) (int, error) {
	dir, err := unix.Open("/", searchOnly|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
	for name := range strings.FieldsFuncSeq(path, func(r rune) bool { return r == '/' }) {
		if err != nil {
			break
		}
		parent := dir
		if dir, err = openAt(parent, name, searchOnly|unix.O_DIRECTORY); errors.Is(err, unix.ENOENT) && missing != nil {
			if err = missing(parent, name); err == nil {
				dir, err = openAt(parent, name, searchOnly|unix.O_DIRECTORY)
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
		// Each system has its own errno for a link.
		if err != nil && errors.Is(regularAt(dir, name), ErrLink) {
			err = ErrLink
		}
		return fd, err
	}
}

// regularAt says what name is, unless it is a regular file.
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
	_ = file.SetReadDeadline(time.Now().Add(5 * time.Second)) // only files that can block, as some in /proc do, take one
	data := bytes.NewBuffer(make([]byte, 0, info.Size()+bytes.MinRead))
	if _, err = data.ReadFrom(io.LimitReader(file, MaxSize+1)); data.Len() > MaxSize {
		return File{}, ErrHuge
	}
	return File{data.Bytes(), info}, err
}

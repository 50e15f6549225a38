package fsutil

import (
	"errors"
	"io/fs"
	"os"
	"syscall"
)

// errNotRegular is for a folder, a named pipe or a device in the place of a regular file.
var errNotRegular = errors.New("not a regular file")

// OpenRegular opens a regular file for reading, with further flags such as O_NOFOLLOW.
// It does not wait for a named pipe that a line has put in the file's place.
func OpenRegular(path string, flags int) (*os.File, fs.FileInfo, error) {
	return ifRegular(os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK|flags, 0))
}

// OpenRegularIn is OpenRegular for a file in root, and refuses a symlink.
func OpenRegularIn(root *os.Root, name string) (*os.File, fs.FileInfo, error) {
	info, err := root.Lstat(name)
	if err != nil {
		return nil, nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, nil, &fs.PathError{Op: "open", Path: name, Err: errNotRegular}
	}
	return ifRegular(root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0))
}

func ifRegular(file *os.File, err error) (*os.File, fs.FileInfo, error) {
	if err != nil {
		return nil, nil, err
	}
	info, err := file.Stat()
	if err == nil && !info.Mode().IsRegular() {
		err = &fs.PathError{Op: "open", Path: file.Name(), Err: errNotRegular}
	}
	if err != nil {
		file.Close()
		return nil, nil, err
	}
	return file, info, nil
}

package disk

import (
	"bytes"
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"
)

// ErrChanged means that a file no longer holds what the caller read.
var ErrChanged = errors.New("has changed since it was read")

// Replace puts data at path atomically, provided that the file there still holds what old does.
// A nil old means that there must be no file, and then missing folders are made.
// The mode is kept, and so are the owner and extended attributes where the system allows.
func Replace(path string, old *File, data []byte) error {
	var mkdir func(int, string) error
	mode := uint32(0o600)
	if old == nil {
		mkdir, mode = makeFolder, 0o666
	}
	dir, err := openDir(filepath.Dir(path), mkdir)
	if err != nil {
		return err
	}
	defer unix.Close(dir)

	name, temp := filepath.Base(path), ".loopcode-"+rand.Text()
	fd, err := unix.Openat(dir, temp, unix.O_WRONLY|unix.O_CREAT|unix.O_EXCL|unix.O_CLOEXEC, mode)
	if err != nil {
		return err
	}
	file := os.NewFile(uintptr(fd), name)
	if _, err = file.Write(data); err == nil && old != nil {
		err = copyAttributes(fd, dir, name)
	}
	if err = errors.Join(err, file.Sync(), file.Close()); err == nil {
		err = checkUnchanged(dir, name, old) // just before the rename, as the steps above take time
	}
	if err == nil {
		err = unix.Renameat(dir, temp, dir, name)
	}
	if err != nil {
		_ = unix.Unlinkat(dir, temp, 0) // the first error is the one that matters
	}
	return err
}

// Overwrite is Replace for a file that a sandbox may have mounted over, since a rename would leave the new file
// without that mount. It is not atomic. A file with other hard links is still replaced, so that those do not change.
func Overwrite(path string, old *File, data []byte) error {
	dir, err := openDir(filepath.Dir(path), nil)
	if err != nil {
		return err
	}
	defer unix.Close(dir)
	name := filepath.Base(path)
	if err := checkUnchanged(dir, name, old); err != nil {
		return err
	}
	fd, err := openAt(dir, name, unix.O_WRONLY)
	if err != nil {
		return err
	}
	file := os.NewFile(uintptr(fd), name)
	defer file.Close()
	var stat unix.Stat_t
	if err := unix.Fstat(fd, &stat); err != nil {
		return err
	}
	if stat.Nlink > 1 {
		return Replace(path, old, data)
	}
	if _, err = file.Write(data); err != nil {
		data = old.Data // put it back: its blocks are still allocated, even on a full disk
		_, _ = file.WriteAt(data, 0)
	}
	return errors.Join(err, file.Truncate(int64(len(data))), file.Sync())
}

func makeFolder(dir int, name string) error {
	if err := unix.Mkdirat(dir, name, 0o777); !errors.Is(err, unix.EEXIST) {
		return err
	}
	return nil
}

func checkUnchanged(dir int, name string, old *File) error {
	now, err := readAt(dir, name)
	gone := errors.Is(err, fs.ErrNotExist)
	switch {
	case err != nil && !gone:
		return err
	case gone != (old == nil), old != nil && !bytes.Equal(now.Data, old.Data):
		return ErrChanged
	}
	return nil
}

// copyAttributes gives the open file temp the owner, mode and extended attributes of the file that it will replace.
func copyAttributes(temp, dir int, name string) error {
	if err := regularAt(dir, name); err != nil {
		return err
	}
	// A rename would get past a file's own permissions.
	if err := unix.Faccessat(dir, name, unix.W_OK, 0); err != nil {
		return err
	}
	fd, err := openAt(dir, name, unix.O_RDONLY)
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	var stat unix.Stat_t
	if err := unix.Fstat(fd, &stat); err != nil {
		return err
	}
	mode := stat.Mode & 0o7777
	if unix.Fchown(temp, int(stat.Uid), int(stat.Gid)) != nil {
		mode &^= unix.S_ISUID | unix.S_ISGID
		_ = unix.Fchown(temp, -1, int(stat.Gid)) // only root can set the owner, but a member can set the group
	}
	names, value := make([]byte, 64<<10), make([]byte, 64<<10)
	length, _ := unix.Flistxattr(fd, names) // not every file system has them
	for attribute := range strings.SplitSeq(string(names[:max(length, 0)]), "\x00") {
		if n, err := unix.Fgetxattr(fd, attribute, value); err == nil && attribute != "security.capability" {
			_ = unix.Fsetxattr(temp, attribute, value[:n], 0)
		}
	}
	return chmod(temp, mode)
}

// chmod takes a mode of the width that this system's stat has.
func chmod[Mode uint16 | uint32](fd int, mode Mode) error { return unix.Fchmod(fd, uint32(mode)) }

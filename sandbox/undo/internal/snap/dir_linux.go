package snap

import (
	"cmp"
	"os"
	"strconv"
	"time"

	"golang.org/x/sys/unix"
)

// searchOnly opens a folder that may be passed through but not listed, as /home often is.
const searchOnly = unix.O_PATH

// noAccessTime spares the file system a write for each file that is read.
const noAccessTime = unix.O_NOATIME

// chmodAt never follows a link. Before Linux 6.6, only a descriptor can promise that.
func chmodAt(dir int, name string, mode uint32) error {
	fd, err := unix.Openat(dir, name, unix.O_PATH|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	return unix.Chmod("/proc/self/fd/"+strconv.Itoa(fd), mode)
}

// Predates reports whether the file at path has only that name, and is known to have been made before t.
func Predates(path string, t time.Time) bool {
	var stat unix.Statx_t
	err := unix.Statx(unix.AT_FDCWD, path, unix.AT_SYMLINK_NOFOLLOW, unix.STATX_BTIME|unix.STATX_NLINK, &stat)
	born := time.Unix(stat.Btime.Sec, int64(stat.Btime.Nsec))
	return err == nil && stat.Mask&unix.STATX_BTIME != 0 && stat.Nlink == 1 && born.Before(t)
}

// bornSince reports whether the file e in d was made after t, and not moved or linked there.
func (d *Dir) bornSince(e *Entry, t time.Time) bool {
	var stat unix.Statx_t
	err := unix.Statx(d.FD, e.Name, unix.AT_SYMLINK_NOFOLLOW, unix.STATX_BTIME, &stat)
	if err != nil || stat.Mask&unix.STATX_BTIME == 0 {
		return e.Modified >= t.UnixNano()
	}
	return !time.Unix(stat.Btime.Sec, int64(stat.Btime.Nsec)).Before(t)
}

// clone makes a new file at path that shares the blocks of from, if the file system can.
func clone(from plainFile, path string) error {
	to, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	return cmp.Or(unix.IoctlFileClone(int(to.Fd()), int(from)), to.Close())
}

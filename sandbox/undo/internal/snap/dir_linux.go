package snap

import (
	"strconv"
	"time"

	"golang.org/x/sys/unix"
)

// searchOnly opens a folder that may be passed through but not listed, as /home often is.
const searchOnly = unix.O_PATH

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

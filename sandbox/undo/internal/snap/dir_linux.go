package snap

import (
	"strconv"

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

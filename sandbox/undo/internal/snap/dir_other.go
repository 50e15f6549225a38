//go:build !linux

package snap

import "golang.org/x/sys/unix"

const searchOnly = unix.O_RDONLY

func chmodAt(dir int, name string, mode uint32) error {
	return unix.Fchmodat(dir, name, mode, unix.AT_SYMLINK_NOFOLLOW)
}

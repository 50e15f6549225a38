package snap

import (
	"os"

	"golang.org/x/sys/unix"
)

// clone makes a new file at path that shares the blocks of from, if the file system can.
func clone(from plainFile, path string) error {
	if err := unix.Fclonefileat(int(from), unix.AT_FDCWD, path, 0); err != nil {
		return err
	}
	_ = unix.Chflags(path, 0) // a clone of a locked file is locked too, and then its rename fails
	return os.Chmod(path, 0o600)
}

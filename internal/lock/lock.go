// Package lock lets processes take turns at the files in a folder.
package lock

import (
	"fmt"
	"io/fs"
	"os"

	"golang.org/x/sys/unix"
)

// Folder makes a folder if it is missing, and waits until no other holder has it.
func Folder(path string, mode fs.FileMode) (unlock func(), err error) {
	if err := os.MkdirAll(path, mode); err != nil {
		return nil, err
	}
	folder, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	if err := unix.Flock(int(folder.Fd()), unix.LOCK_EX); err != nil {
		folder.Close()
		return nil, fmt.Errorf("lock %s: %w", path, err)
	}
	return func() { folder.Close() }, nil
}

// Package lock has exclusive locks between processes, on files and folders. They are flock's.
package lock

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"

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
	if err := File(folder, Timeout); err != nil {
		folder.Close()
		return nil, err
	}
	return func() { folder.Close() }, nil
}

// Timeout is far longer than any holder needs, unless it has been stopped.
const Timeout = 10 * time.Second

// File waits until no other holder has a file, but not for ever. Closing the file unlocks it.
func File(file *os.File, timeout time.Duration) error {
	for deadline := time.Now().Add(timeout); ; time.Sleep(time.Millisecond) {
		err := Try(file)
		switch {
		case err == nil:
			return nil
		case !errors.Is(err, ErrHeld):
			return fmt.Errorf("lock %s: %w", file.Name(), err)
		case time.Now().After(deadline):
			return fmt.Errorf("another process, perhaps a stopped loopsh, has held %s for %v", file.Name(), timeout)
		}
	}
}

// ErrHeld is Try's answer while another holder has the file.
// Any other error may mean that the file system has no locks.
const ErrHeld = unix.EWOULDBLOCK

// Try is File without the wait.
func Try(file *os.File) error { return unix.Flock(int(file.Fd()), unix.LOCK_EX|unix.LOCK_NB) }

// StillAt reports whether an open file is the one at path. Its last holder may have removed or replaced it.
func StillAt(file *os.File, path string) bool {
	held, err := file.Stat()
	now, _ := os.Stat(path)
	return err == nil && os.SameFile(held, now)
}

//go:build !linux

package snap

import (
	"time"

	"golang.org/x/sys/unix"
)

const (
	searchOnly   = unix.O_RDONLY
	noAccessTime = 0
)

func chmodAt(dir int, name string, mode uint32) error {
	return unix.Fchmodat(dir, name, mode, unix.AT_SYMLINK_NOFOLLOW)
}

// Predates is always false here: macOS and FreeBSD move a birth time back with the
// modification time, so whatever tar unpacks would seem to have been there before.
func Predates(string, time.Time) bool { return false }

// bornSince reports whether the file e was written after t.
func (*Dir) bornSince(e *Entry, t time.Time) bool { return e.Modified >= t.UnixNano() }

// Package fsutil identifies, copies and removes files in folders that a confined line can change at any time.
package fsutil

import (
	"fmt"
	"io/fs"
	"os"
	"strings"
	"syscall"
)

// An Inode identifies a file, whatever its names.
type Inode struct{ device, number uint64 }

// InodeOf returns the Inode of a file.
func InodeOf(info fs.FileInfo) Inode {
	stat := info.Sys().(*syscall.Stat_t)
	return Inode{uint64(stat.Dev), stat.Ino} //nolint:unconvert // Dev is narrower on macOS
}

// SameDevice reports whether two paths exist on one file system.
func SameDevice(a, b string) bool {
	var first, second syscall.Stat_t
	return syscall.Stat(a, &first) == nil && syscall.Stat(b, &second) == nil && first.Dev == second.Dev
}

// Names returns how many hard links a file has.
func Names(info fs.FileInfo) int { return int(info.Sys().(*syscall.Stat_t).Nlink) }

// Mine reports whether a file belongs to this user.
func Mine(info fs.FileInfo) bool { return int(info.Sys().(*syscall.Stat_t).Uid) == os.Geteuid() }

// Stamp returns a text that changes when any of the files does.
func Stamp(paths ...string) string {
	var stamp strings.Builder
	for _, path := range paths {
		if info, err := os.Lstat(path); err == nil {
			fmt.Fprintln(&stamp, path, InodeOf(info), Names(info), info.Size(), info.ModTime().UnixNano())
		}
	}
	return stamp.String()
}

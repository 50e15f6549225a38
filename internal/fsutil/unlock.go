package fsutil

import (
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// Unlock gives this user the owner's permissions in need on a folder of theirs,
// and returns a function that takes them away again. Without it, a line could
// keep what it planted out of sight with chmod.
func Unlock(dir string, need fs.FileMode) (relock func()) {
	if unix.Access(dir, uint32(need>>6)) == nil {
		return func() {}
	}
	info, err := os.Lstat(dir)
	if err != nil || !info.IsDir() {
		return func() {}
	}
	if err := os.Chmod(dir, info.Mode()|need); err != nil {
		return func() {}
	}
	return func() { _ = os.Chmod(dir, info.Mode()) } // it may have gone meanwhile
}

// Remove deletes path and all in it, even folders that were made read-only.
func Remove(path string) error {
	if err := os.RemoveAll(path); err == nil {
		return nil
	}
	_ = filepath.WalkDir(path, func(dir string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			Unlock(dir, 0o700)
		}
		return nil
	})
	return os.RemoveAll(path)
}

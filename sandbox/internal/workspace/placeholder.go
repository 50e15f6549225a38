package workspace

import (
	"errors"
	"os"
	"path/filepath"
	"syscall"

	"loopsh/internal/lock"
)

// Placeholders are empty settings folders, made so that a mount can keep a line
// from creating settings even for a moment. Git does not see an empty folder.
//
// Removing one would undo the mount in every sandbox, so each session that uses
// it holds a shared lock, and the last one out removes it.
type Placeholders map[string]*os.File

// SettingsFolder returns where a workspace has its settings.
func SettingsFolder(root string) string { return filepath.Join(root, ".loopcode") }

// Hold makes sure that root has a settings folder. It returns the folder if it is empty.
func (p Placeholders) Hold(root string) (string, bool) {
	path := SettingsFolder(root)
	for range 3 { // another session may be removing it
		_ = os.Mkdir(path, 0o755) // where this fails, a line cannot make it either
		dir, err := os.OpenFile(path, os.O_RDONLY|syscall.O_DIRECTORY|syscall.O_NOFOLLOW, 0)
		if err != nil {
			continue
		}
		if names, _ := dir.Readdirnames(1); len(names) > 0 {
			dir.Close()
			return "", false
		}
		_ = syscall.Flock(int(dir.Fd()), syscall.LOCK_SH) // some network file systems have no locks
		if p[path] != nil {
			p[path].Close()
		}
		p[path] = dir
		held, _ := dir.Stat()
		if now, err := os.Lstat(path); err == nil && os.SameFile(held, now) {
			return path, true
		}
	}
	return "", false
}

// Release removes the folders that are still empty and that no other session holds.
func (p Placeholders) Release() {
	for path, dir := range p {
		if !errors.Is(lock.Try(dir), lock.ErrHeld) {
			_ = syscall.Rmdir(path) // it stays if settings have been saved in it
		}
		dir.Close()
		delete(p, path)
	}
}

package workspace

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"loopsh/internal/git"
	"loopsh/internal/lock"
	"loopsh/internal/paths"
)

// placeholders are settings folders that are made so that a mount can keep a line from creating
// settings even for a moment. Each holds an ignore file that ignores itself, so git status does
// not show the folder, and git clean leaves it. What the person adds to it is not ignored.
//
// Removing one would undo the mount in every sandbox, so each session that
// uses it holds a shared lock, and the last one out removes it.
type placeholders struct {
	sessionDir string
	locked     map[string]*os.File
}

// placeholderRecords, in a session's folder, has a symlink to each folder that the session holds.
const placeholderRecords = "placeholders"

// hold makes sure that there is a folder at path until close. It reports whether there is.
func (p *placeholders) hold(path string) bool {
	if dir := p.locked[path]; dir != nil && isAt(dir, path) {
		return true
	}
	if p.locked == nil {
		p.locked = map[string]*os.File{}
	}
	record := filepath.Join(p.sessionDir, placeholderRecords, fmt.Sprintf("%x", sha256.Sum256([]byte(path))))
	// Without the record, the folder is left to the next session in this workspace.
	_ = os.MkdirAll(filepath.Dir(record), 0o700)
	_ = os.Symlink(path, record)

	for range 3 { // another session may be removing it
		made := os.Mkdir(path, 0o755) == nil // where this fails, a line cannot make it either
		dir, err := openFolder(path)
		if err != nil {
			continue
		}
		lockShared(dir)
		if !isAt(dir, path) {
			dir.Close()
			continue
		}
		if made || (filepath.Base(path) == paths.SettingsFolder && len(children(path)) == 0) {
			writeIgnoreFile(dir)
		}
		p.locked[path].Close() // a nil file only returns an error
		p.locked[path] = dir
		return true
	}
	return false
}

func openFolder(path string) (*os.File, error) {
	return os.OpenFile(path, os.O_RDONLY|syscall.O_DIRECTORY|syscall.O_NOFOLLOW, 0)
}

// lockShared waits only briefly, since a line could hold the lock. Some network file systems have none.
func lockShared(dir *os.File) {
	for range 100 {
		if !errors.Is(syscall.Flock(int(dir.Fd()), syscall.LOCK_SH|syscall.LOCK_NB), lock.ErrHeld) {
			return
		}
		time.Sleep(time.Millisecond)
	}
}

// writeIgnoreFile goes by the open folder, which a job cannot swap for a symlink.
// If it fails, the folder still protects, and git does not show an empty one.
func writeIgnoreFile(dir *os.File) {
	const flags = unix.O_WRONLY | unix.O_CREAT | unix.O_EXCL | unix.O_CLOEXEC
	if fd, err := unix.Openat(int(dir.Fd()), git.IgnoreFile, flags, 0o644); err == nil {
		_, _ = unix.Write(fd, []byte(paths.PlaceholderText))
		unix.Close(fd)
	}
}

// release removes the placeholder at path, unless another session holds it.
func (p *placeholders) release(path string) {
	if dir := p.locked[path]; dir != nil {
		// A child that has not yet reached its exec shares the lock, so closing alone would not free it.
		_ = syscall.Flock(int(dir.Fd()), syscall.LOCK_UN)
		dir.Close()
	}
	delete(p.locked, path)
	removePlaceholder(path)
}

func (p *placeholders) close() {
	for path := range p.locked {
		p.release(path)
	}
}

// ReleasePlaceholders does for a session whose daemon was killed what Guard.Close would have done.
func ReleasePlaceholders(sessionDir string) {
	for _, record := range children(filepath.Join(sessionDir, placeholderRecords)) {
		if path, err := os.Readlink(record.Path); err == nil {
			removePlaceholder(path)
		}
	}
}

// removePlaceholder removes what loopsh has put at path, unless another session holds it.
func removePlaceholder(path string) {
	dir, err := openFolder(path)
	if err != nil {
		return
	}
	defer dir.Close()
	if errors.Is(lock.Try(dir), lock.ErrHeld) {
		return
	}
	if hasIgnoreFile(path) {
		_ = unix.Unlinkat(int(dir.Fd()), git.IgnoreFile, 0)
	} else if filepath.Base(path) != paths.SettingsFolder {
		return // it is the person's, even if it is empty
	}
	_ = syscall.Rmdir(path) // it stays if anything has been saved in it
}

// hasIgnoreFile reports whether the folder at path has a placeholder's ignore file.
func hasIgnoreFile(path string) bool {
	text, _ := readSmallFile(filepath.Join(path, git.IgnoreFile))
	return text == paths.PlaceholderText
}

// removeCopiedPlaceholders removes those that a line has copied along with the workspace. Being
// protected, one would keep later lines from removing the folder that it is in.
func (w *Watch) removeCopiedPlaceholders(listed []string) {
	for _, path := range listed {
		if filepath.Base(path) != paths.SettingsFolder || w.known[path] || len(children(path)) != 1 {
			continue
		}
		if hasIgnoreFile(path) {
			removePlaceholder(path)
		}
	}
}

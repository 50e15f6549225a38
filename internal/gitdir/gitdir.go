// Package gitdir follows the files by which git finds a repository, without running git.
package gitdir

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"loopsh/gate/action"
)

// Of returns the folder with the index of the working tree at top: its .git, or what that file names.
func Of(top string) (string, bool) {
	entry := filepath.Join(top, ".git")
	if info, err := os.Stat(entry); err == nil && info.IsDir() {
		return action.Resolve(entry), true
	}
	target, ok := strings.CutPrefix(Pointer(entry), "gitdir: ")
	if !ok {
		return "", false
	}
	return From(top, target), true
}

// Pointer reads a file that holds one path. For anything else it returns "".
func Pointer(path string) string {
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return ""
	}
	defer file.Close()
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	text, _ := io.ReadAll(io.LimitReader(file, 8<<10))
	return strings.TrimRight(string(text), "\r\n")
}

// From returns where a path that git has read in dir leads.
func From(dir, path string) string {
	if filepath.IsAbs(path) {
		return action.Resolve(path)
	}
	return action.Resolve(dir + "/" + path)
}

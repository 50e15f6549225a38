// Package repo knows which files of a git repository can make git run code, and
// keeps git truthful about tracked files that a line cannot see.
package repo

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"loopsh/gate/action"
)

// A Repo is one working tree of a repository.
type Repo struct {
	// Top holds the .git entry, GitDir the tree's own files, and Common those
	// that it shares with other worktrees. The last two are mostly Top/.git.
	Top, GitDir, Common string
}

// At returns the Repo whose top is dir.
func At(dir string) (Repo, bool) {
	entry := filepath.Join(dir, ".git")
	info, err := os.Stat(entry)
	if err != nil {
		return Repo{}, false
	}
	r := Repo{Top: dir, GitDir: action.Resolve(entry)}
	if !info.IsDir() {
		target, ok := strings.CutPrefix(pointer(entry), "gitdir: ")
		if !ok {
			return Repo{}, false
		}
		r.GitDir = from(dir, target)
	}
	r.Common = r.GitDir
	if target := pointer(filepath.Join(r.GitDir, "commondir")); target != "" {
		r.Common = from(r.GitDir, target)
	}
	_, err = os.Lstat(filepath.Join(r.Common, "config"))
	return r, err == nil
}

// Around returns the nearest Repo that holds dir.
func Around(dir string) (Repo, bool) {
	if r, ok := At(dir); ok || dir == filepath.Dir(dir) {
		return r, ok
	}
	return Around(filepath.Dir(dir))
}

// pointer reads a file that holds one path.
func pointer(path string) string {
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

func from(dir, path string) string {
	if filepath.IsAbs(path) {
		return action.Resolve(path)
	}
	return action.Resolve(dir + "/" + path)
}

// Index returns the path of r's index.
func (r Repo) Index() string { return filepath.Join(r.GitDir, "index") }

// Lists reports whether the file at path is the pointer of one of r's worktrees.
func (r Repo) Lists(path string) bool {
	target, ok := strings.CutPrefix(pointer(path), "gitdir: ")
	if !ok {
		return false
	}
	gitDir := from(filepath.Dir(path), target)
	return filepath.Dir(gitDir) == filepath.Join(r.Common, "worktrees") && from(gitDir, pointer(filepath.Join(gitDir, "gitdir"))) == path
}

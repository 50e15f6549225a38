package git

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"loopsh/internal/paths"
)

// A Repo is one working tree of a repository. The zero value stands for no repository.
type Repo struct {
	// Top holds the .git entry, GitDir the tree's own files, and Common those
	// that it shares with other worktrees. The last two are mostly Top/.git.
	Top, GitDir, Common string
}

// At returns the Repo whose top is dir. It does not run git.
func At(dir string) (Repo, bool) {
	own, ok := Dir(dir)
	if !ok {
		return Repo{}, false
	}
	r := Repo{Top: dir, GitDir: own, Common: own}
	if target := Pointer(filepath.Join(own, "commondir")); target != "" {
		r.Common = resolveFrom(own, target)
	}
	if _, err := os.Lstat(r.config()); err != nil {
		return Repo{}, false
	}
	return r, true
}

// Around returns the nearest Repo that holds dir.
func Around(dir string) (Repo, bool) {
	if r, ok := At(dir); ok || dir == filepath.Dir(dir) {
		return r, ok
	}
	return Around(filepath.Dir(dir))
}

// Index returns the path of r's index.
func (r Repo) Index() string { return filepath.Join(r.GitDir, "index") }

func (r Repo) config() string         { return filepath.Join(r.Common, "config") }
func (r Repo) worktreeConfig() string { return filepath.Join(r.GitDir, "config.worktree") }

// Lists reports whether the file at path is the pointer of one of r's worktrees.
func (r Repo) Lists(path string) bool {
	target, ok := strings.CutPrefix(Pointer(path), "gitdir: ")
	if !ok {
		return false
	}
	gitDir := resolveFrom(filepath.Dir(path), target)
	back := resolveFrom(gitDir, Pointer(filepath.Join(gitDir, "gitdir")))
	return filepath.Dir(gitDir) == filepath.Join(r.Common, "worktrees") && back == path
}

// Dir returns the folder with the index of the working tree at top: its .git, or what that file names.
func Dir(top string) (string, bool) {
	entry := filepath.Join(top, ".git")
	if info, err := os.Stat(entry); err == nil && info.IsDir() {
		return paths.Resolve(entry), true
	}
	target, ok := strings.CutPrefix(Pointer(entry), "gitdir: ")
	if !ok {
		return "", false
	}
	return resolveFrom(top, target), true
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

// resolveFrom returns where a path that git has read in dir leads.
func resolveFrom(dir, path string) string {
	if filepath.IsAbs(path) {
		return paths.Resolve(path)
	}
	return paths.Resolve(dir + "/" + path)
}

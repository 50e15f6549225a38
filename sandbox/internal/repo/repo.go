// Package repo knows which files of a git repository can make git run code, and
// keeps git truthful about tracked files that a line cannot see.
package repo

import (
	"os"
	"path/filepath"
	"strings"

	"loopsh/internal/gitdir"
)

// A Repo is one working tree of a repository.
type Repo struct {
	// Top holds the .git entry, GitDir the tree's own files, and Common those
	// that it shares with other worktrees. The last two are mostly Top/.git.
	Top, GitDir, Common string
}

// At returns the Repo whose top is dir.
func At(dir string) (Repo, bool) {
	own, ok := gitdir.Of(dir)
	if !ok {
		return Repo{}, false
	}
	r := Repo{Top: dir, GitDir: own, Common: own}
	if target := gitdir.Pointer(filepath.Join(r.GitDir, "commondir")); target != "" {
		r.Common = gitdir.From(r.GitDir, target)
	}
	_, err := os.Lstat(filepath.Join(r.Common, "config"))
	return r, err == nil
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

// Lists reports whether the file at path is the pointer of one of r's worktrees.
func (r Repo) Lists(path string) bool {
	target, ok := strings.CutPrefix(gitdir.Pointer(path), "gitdir: ")
	if !ok {
		return false
	}
	gitDir := gitdir.From(filepath.Dir(path), target)
	return filepath.Dir(gitDir) == filepath.Join(r.Common, "worktrees") && gitdir.From(gitDir, gitdir.Pointer(filepath.Join(gitDir, "gitdir"))) == path
}

package git

import (
	"io"
	"os"
	"path/filepath"
	"strings"

	"loopsh/internal/fsutil"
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
	gitDir, ok := Dir(dir)
	if !ok {
		return Repo{}, false
	}
	r := Repo{Top: dir, GitDir: gitDir, Common: gitDir}
	if target := ReadPathFile(filepath.Join(gitDir, "commondir")); target != "" {
		r.Common = resolveFrom(gitDir, target)
	}
	if _, err := os.Lstat(r.config()); err != nil {
		return Repo{}, false
	}
	return r, true
}

// Index returns the path of r's index.
func (r Repo) Index() string { return filepath.Join(r.GitDir, "index") }

func (r Repo) config() string         { return filepath.Join(r.Common, "config") }
func (r Repo) worktreeConfig() string { return filepath.Join(r.GitDir, "config.worktree") }

// HasWorktree reports whether the file at path is the .git of one of r's linked worktrees.
func (r Repo) HasWorktree(path string) bool {
	gitDir, ok := readGitFile(path)
	if !ok {
		return false
	}
	backlink := resolveFrom(gitDir, ReadPathFile(filepath.Join(gitDir, "gitdir")))
	return filepath.Dir(gitDir) == filepath.Join(r.Common, "worktrees") && backlink == path
}

// Dir returns the folder with the index of the working tree at top: its .git, or what that file names.
func Dir(top string) (string, bool) {
	entry := filepath.Join(top, DotGit)
	if paths.IsFolder(entry) {
		return paths.Resolve(entry), true
	}
	return readGitFile(entry)
}

// readGitFile returns the folder that a "gitdir: PATH" file names.
func readGitFile(path string) (gitDir string, ok bool) {
	target, ok := strings.CutPrefix(ReadPathFile(path), "gitdir: ")
	if !ok {
		return "", false
	}
	return resolveFrom(filepath.Dir(path), target), true
}

// ReadPathFile reads a file that holds one path. For anything but a regular file it returns "".
func ReadPathFile(path string) string {
	file, _, err := fsutil.OpenRegular(path, 0)
	if err != nil {
		return ""
	}
	defer file.Close()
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

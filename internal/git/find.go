package git

import (
	"os"
	"path/filepath"
	"strings"

	"loopsh/internal/paths"
)

// DotGit is the entry at the top of a working tree. It is the repository's folder, or a file that names that folder.
const DotGit = ".git"

// Nearest returns the first folder, from dir upwards, for which match is true. It returns "" if there is none.
//
// Every search for a repository is this walk. The searches differ in what they accept:
//
//	Top              any .git entry, valid or not
//	Around           a .git that leads to a repository
//	CandidateAround  anything that git might accept, a bare repository included
func Nearest(dir string, match func(dir string) bool) string {
	for dir != "" && !match(dir) {
		parent := filepath.Dir(dir)
		if parent == dir {
			return ""
		}
		dir = parent
	}
	return dir
}

// IsTop reports whether dir has a .git entry of any kind.
func IsTop(dir string) bool {
	_, err := os.Lstat(filepath.Join(dir, DotGit))
	return err == nil
}

// Top returns the nearest folder from dir upwards that has a .git entry, or "".
func Top(dir string) string { return Nearest(dir, IsTop) }

// Around returns the nearest Repo that holds dir.
func Around(dir string) (r Repo, ok bool) {
	Nearest(dir, func(dir string) bool {
		r, ok = At(dir)
		return ok
	})
	return r, ok
}

// CandidateAt returns the path that git might take for a repository in dir, or "". That is dir's .git,
// or else dir itself if it has a HEAD file, as a bare repository does. Nothing is checked for being valid.
func CandidateAt(dir string) string {
	if IsTop(dir) {
		return filepath.Join(dir, DotGit)
	}
	if head, err := os.Lstat(filepath.Join(dir, "HEAD")); err == nil && !head.IsDir() {
		return dir
	}
	return ""
}

// CandidateAround returns the nearest CandidateAt from dir upwards, or "".
func CandidateAround(dir string) (found string) {
	Nearest(dir, func(dir string) bool {
		found = CandidateAt(dir)
		return found != ""
	})
	return found
}

// MayBeTop reports whether git might take dir for the top of a working tree, or for a bare repository.
// It is for callers of Nearest that have their own view of which paths exist.
// A HEAD inside a .git does not count, since it belongs to the working tree above.
func MayBeTop(dir string, exists func(path string) bool) bool {
	return exists(dir+"/"+DotGit) || (exists(dir+"/HEAD") && !InDotGit(dir))
}

// InDotGit reports whether an absolute path is a .git, or lies inside one.
func InDotGit(path string) bool {
	_, inside := BelowDotGit(path)
	return inside
}

// BelowDotGit returns the part of an absolute path after its first .git, such as "hooks/pre-commit".
// For the .git itself that is "".
func BelowDotGit(path string) (rest string, inside bool) {
	_, rest, inside = strings.Cut(path+"/", "/"+DotGit+"/")
	return strings.TrimSuffix(rest, "/"), inside
}

// InLinkedTree reports whether dir is in a working tree that has its repository elsewhere, as a
// linked worktree or a submodule does.
func InLinkedTree(dir string) bool {
	top := Top(dir)
	return top != "" && !paths.IsFolder(filepath.Join(top, DotGit))
}

// HasOtherTrees reports whether the repository around dir may have working trees besides the one that holds dir.
func HasOtherTrees(dir string) bool {
	top := Top(dir)
	return top != "" && (InLinkedTree(top) || paths.IsFolder(filepath.Join(top, DotGit, "worktrees")))
}

// IsGitFile reports whether path is a file that names a repository, like the .git of a linked worktree.
func IsGitFile(path string) bool {
	// Check the type first, because merely opening a named pipe or a device can have an effect.
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular() && strings.HasPrefix(ReadPathFile(path), "gitdir:")
}

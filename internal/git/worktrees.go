package git

import (
	"os"
	"path/filepath"
	"slices"

	"loopsh/internal/paths"
)

// WithWorktrees returns places with Worktrees and MainTree filled in. It does not run git.
//
// A line with the repo need can write anything in .git/worktrees. So a folder counts only if
// its own .git file points back, which no confined line can arrange outside /tmp and the workspace.
func WithWorktrees(places paths.Places) paths.Places {
	places.Worktrees, places.MainTree = nil, ""
	if !HasOtherTrees(places.Root) {
		return places
	}
	r, ok := At(places.Root)
	if !ok {
		return places
	}
	trees := r.linkedTrees()
	main, hasFiles := r.mainTree()
	if main != places.Root {
		if !slices.Contains(trees, places.Root) {
			return places // the repository does not know this folder, whatever its .git claims
		}
		places.MainTree = main
	}
	if hasFiles {
		trees = append(trees, main)
	}
	trees = slices.DeleteFunc(trees, func(top string) bool {
		closed := paths.Within(top, places.Home) || places.Credential(top) || places.Protected(top)
		return top == places.Root || closed || places.InTmp(top)
	})
	slices.Sort(trees)
	places.Worktrees = slices.Compact(trees)
	return places
}

// mainTree returns the top of r's main work tree. If r is bare, or does not say where
// that tree is, it returns the repository's own folder, and hasFiles is false.
func (r Repo) mainTree() (top string, hasFiles bool) {
	if r.GitDir == r.Common {
		return r.Top, true
	}
	if _, err := os.Lstat(filepath.Join(r.Common, "index")); err != nil || filepath.Base(r.Common) != DotGit {
		return r.Common, false
	}
	return filepath.Dir(r.Common), true
}

// linkedTrees returns the top of each of r's linked work trees.
func (r Repo) linkedTrees() []string {
	folder := filepath.Join(r.Common, "worktrees")
	entries, _ := os.ReadDir(folder) // it need not exist
	var tops []string
	for _, entry := range entries {
		gitDir := filepath.Join(folder, entry.Name())
		dotGit := resolveFrom(gitDir, ReadPathFile(filepath.Join(gitDir, "gitdir")))
		if filepath.Base(dotGit) != DotGit || !r.HasWorktree(dotGit) {
			continue
		}
		if tree, ok := At(filepath.Dir(dotGit)); ok && tree.Common == r.Common {
			tops = append(tops, tree.Top)
		}
	}
	return tops
}

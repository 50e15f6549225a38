package git

import (
	"context"
	"path/filepath"
	"slices"

	"loopsh/internal/paths"
)

// Controls returns what decides which programs git runs: in the workspace's own
// repositories, and in those within the workspace that hold one of dirs.
func (g Workspace) Controls(ctx context.Context, dirs []string) paths.GitControls {
	var repos []Repo
	for _, folder := range g.Places.Workspace() {
		// Outside a repository the user's own settings can still name a file here.
		if r, _ := Around(folder); !slices.Contains(repos, r) {
			repos = append(repos, r)
		}
	}
	seen := map[string]bool{}
	for _, dir := range dirs {
		for ; !seen[dir] && g.Places.Writable(dir); dir = filepath.Dir(dir) {
			seen[dir] = true
			if r, ok := At(dir); ok && !slices.Contains(repos, r) {
				repos = append(repos, r)
			}
		}
	}
	var all paths.GitControls
	runner := Find(g.Places)
	for _, r := range repos {
		controls := runner.Controls(ctx, r)
		all.Files = append(all.Files, controls.Files...)
		all.Folders = append(all.Folders, controls.Folders...)
	}
	// A hook folder that is the workspace itself would protect it all.
	holdsRoot := func(folder string) bool { return paths.Within(folder, g.Places.Root) }
	all.Folders = slices.DeleteFunc(all.Folders, holdsRoot)
	return all
}

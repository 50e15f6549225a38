package git

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"loopsh/internal/paths"
)

// Controls returns the paths that decide which programs git runs: in the workspace's own
// repositories, and in those within the workspace that hold one of dirs.
func (w Workspace) Controls(ctx context.Context, dirs []string) paths.GitControls {
	var repos []Repo
	for _, folder := range w.Places.Workspace() {
		// Outside a repository the user's own settings can still name a file here.
		if r, _ := Around(folder); !slices.Contains(repos, r) {
			repos = append(repos, r)
		}
	}
	seen := map[string]bool{}
	for _, dir := range dirs {
		for ; !seen[dir] && w.Places.Writable(dir); dir = filepath.Dir(dir) {
			seen[dir] = true
			if r, ok := At(dir); ok && !slices.Contains(repos, r) {
				repos = append(repos, r)
			}
		}
	}
	var all paths.GitControls
	runner := Find(w.Places)
	for _, r := range repos {
		controls := runner.Controls(ctx, r)
		all.Files = append(all.Files, controls.Files...)
		all.Folders = append(all.Folders, controls.Folders...)
	}
	// A hook folder that is the workspace itself would protect it all.
	holdsRoot := func(folder string) bool {
		return paths.Within(folder, w.Places.Root) || slices.Contains(w.Places.Worktrees, folder)
	}
	all.Folders = slices.DeleteFunc(all.Folders, holdsRoot)
	return all
}

// Controls returns the paths whose content decides what git runs in r: its settings
// files, its hook folders, and the scripts that the settings name. They need not exist.
// What a script loads in turn is not among them.
func (g Runner) Controls(ctx context.Context, r Repo) paths.GitControls {
	var c paths.GitControls
	for _, ref := range g.references(ctx, r) {
		if ref.kind == excludesFile || ref.kind == headFile {
			continue
		}
		path := paths.Resolve(ref.path)
		info, err := os.Stat(path)
		switch {
		case ref.kind == ifExecutable && !paths.Executable(path):
			continue
		case ref.kind == hookFolder && (err != nil || info.IsDir()):
			c.Folders = append(c.Folders, path)
			for _, link := range linksIn(path) {
				c.Files = append(c.Files, paths.Resolve(link))
				c.Files = append(c.Files, paths.Symlinks(link)...)
			}
		case err != nil || info.Mode().IsRegular():
			c.Files = append(c.Files, path)
		default: // such as /dev/null, or a folder that a command takes as an argument
			continue
		}
		if path != ref.path {
			c.Files = append(c.Files, paths.Symlinks(ref.path)...) // to replace one would change where it leads
		}
	}
	return c
}

// linksIn returns the symlinks directly in dir.
func linksIn(dir string) []string {
	entries, _ := os.ReadDir(dir) // it need not exist
	var links []string
	for _, entry := range entries {
		if entry.Type() == fs.ModeSymlink {
			links = append(links, filepath.Join(dir, entry.Name()))
		}
	}
	return links
}

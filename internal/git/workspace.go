package git

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"loopsh/internal/paths"
)

// A Workspace answers questions about the repositories of one workspace.
type Workspace struct{ Places paths.Places }

// ownsTop reports whether the repository at top is the workspace's own: it holds one of the workspace's folders.
// A confined line may have written any other.
func (w Workspace) ownsTop(top string) bool {
	return slices.ContainsFunc(w.Places.Workspace(), func(folder string) bool { return paths.Within(top, folder) })
}

// own returns the repository that holds dir. It refuses any but the workspace's own.
func (w Workspace) own(dir string) (Repo, error) {
	top := Top(dir)
	if !w.ownsTop(top) {
		return Repo{}, fmt.Errorf("%s is not in the workspace's own repository", dir)
	}
	r, ok := At(top)
	if !ok {
		return Repo{}, fmt.Errorf("the .git in %s is not a repository", top)
	}
	return r, nil
}

// settings returns git's settings in dir.
func (w Workspace) settings(ctx context.Context, dir string) (Settings, error) {
	r, err := w.own(dir)
	if err != nil {
		return nil, err
	}
	return Find(w.Places).Settings(ctx, r)
}

// open returns the working tree that holds dir.
func (w Workspace) open(ctx context.Context, dir string) (Tree, error) {
	r, err := w.own(dir)
	if err != nil {
		return Tree{}, err
	}
	return Find(w.Places).Open(ctx, r)
}

// Tracked reports whether git tracks the file at path, or anything under it. Case does not count.
func (w Workspace) Tracked(ctx context.Context, path string) (bool, error) {
	top := Top(filepath.Dir(path))
	if top == "" {
		return false, nil
	}
	name, err := filepath.Rel(top, path)
	if err != nil {
		return false, err
	}
	t, err := w.open(ctx, top)
	if err != nil {
		return false, err
	}
	files, err := t.list(ctx, "ls-files", "-z", "--", ":(literal,icase)"+name)
	return len(files) > 0, err
}

// Signs reports whether the user's settings make git sign commits or tags in dir.
func (w Workspace) Signs(ctx context.Context, dir string) bool {
	if !slices.Contains(w.Places.Workspace(), Top(dir)) {
		dir = w.Places.Root // the user's own settings are the same there
	}
	settings, _ := w.settings(ctx, dir) // if git cannot read them, it will not commit either
	commits, _ := settings.Get("commit.gpgsign").Boolean()
	tags, _ := settings.Get("tag.gpgsign").Boolean()
	return commits || tags
}

// Remotes returns the addresses of the remotes of the workspace's repository, or none if git fails.
func (w Workspace) Remotes(ctx context.Context) (addresses []string) {
	settings, _ := w.settings(ctx, w.Places.Root)
	for _, s := range settings {
		if s.Section() == "remote" && (s.Name() == "url" || s.Name() == "pushurl") {
			addresses = append(addresses, s.Value)
		}
	}
	return addresses
}

// Submodules returns the folders of the submodules that pathspecs match in dir.
func (w Workspace) Submodules(ctx context.Context, dir string, pathspecs []string) (folders []string, err error) {
	if _, err := os.Lstat(filepath.Join(Top(dir), ".gitmodules")); err != nil {
		return nil, nil //nolint:nilerr // most repositories have none, and are spared a call of git
	}
	t, err := w.open(ctx, dir)
	if err != nil {
		return nil, err
	}
	entries, err := t.list(ctx, append([]string{"-C", dir, "ls-files", "-z", "--stage", "--"}, pathspecs...)...)
	for _, entry := range entries {
		if _, name, _ := strings.Cut(entry, "\t"); strings.HasPrefix(entry, "160000 ") {
			folders = append(folders, filepath.Join(dir, name))
		}
	}
	return folders, err
}

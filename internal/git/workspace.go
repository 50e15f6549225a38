package git

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"loopsh/internal/paths"
)

// A Workspace answers questions about the repositories of one workspace.
type Workspace struct{ Places paths.Places }

// own returns the repository that holds dir. It refuses any but the
// workspace's own: a confined command may have written the others.
func (g Workspace) own(dir string) (Repo, error) {
	top := Top(dir)
	if !slices.ContainsFunc(g.Places.Workspace(), func(folder string) bool { return paths.Within(top, folder) }) {
		return Repo{}, fmt.Errorf("%s is not in the workspace's own repository", dir)
	}
	r, ok := At(top)
	if !ok {
		return Repo{}, fmt.Errorf("the .git in %s is not a repository", top)
	}
	return r, nil
}

// settings returns git's settings in dir.
func (g Workspace) settings(ctx context.Context, dir string) (Settings, error) {
	r, err := g.own(dir)
	if err != nil {
		return nil, err
	}
	return Find(g.Places).Settings(ctx, r)
}

// A tree is a working tree that answers in lists.
type tree struct{ Tree }

func (g Workspace) open(ctx context.Context, dir string) (tree, error) {
	r, err := g.own(dir)
	if err != nil {
		return tree{}, err
	}
	t, err := Find(g.Places).Open(ctx, r)
	return tree{t}, err
}

// list returns git's output as the items that sep ends.
func (t tree) list(ctx context.Context, sep rune, args ...string) ([]string, error) {
	out, err := t.Run(ctx, Command{Args: args})
	return strings.FieldsFunc(out, func(r rune) bool { return r == sep }), err
}

// Tracked reports whether git tracks the file at path, or anything under it.
func (g Workspace) Tracked(ctx context.Context, path string) (bool, error) {
	top := Top(filepath.Dir(path))
	if top == "" {
		return false, nil
	}
	name, err := filepath.Rel(top, path)
	if err != nil {
		return false, err
	}
	t, err := g.open(ctx, top)
	if err != nil {
		return false, err
	}
	files, err := t.list(ctx, 0, "ls-files", "-z", "--", ":(literal,icase)"+name)
	return len(files) > 0, err
}

// Signs reports whether the user's settings make git sign commits or tags in dir.
func (g Workspace) Signs(ctx context.Context, dir string) bool {
	if top := Top(dir); !slices.Contains(g.Places.Workspace(), top) {
		dir = g.Places.Root // the user's own settings are the same there
	}
	settings, _ := g.settings(ctx, dir) // if git cannot read them, it will not commit either
	commits, _ := settings.Get("commit.gpgsign").Boolean()
	tags, _ := settings.Get("tag.gpgsign").Boolean()
	return commits || tags
}

// TracksRemote reports whether a branch made at start would track a remote's branch.
func (g Workspace) TracksRemote(ctx context.Context, dir, start string) (bool, error) {
	t, err := g.open(ctx, dir)
	if err != nil {
		return false, err
	}
	refs, err := t.list(ctx, '\n', "for-each-ref", "--format=%(refname)",
		"refs/heads/"+start, "refs/remotes/"+strings.TrimPrefix(strings.TrimPrefix(start, "refs/"), "remotes/"), "refs/remotes/*/"+start)
	return len(refs) > 0 && !slices.Contains(refs, "refs/heads/"+start), err
}

// ChangedFiles returns the files in the work tree of dir that differ from HEAD or
// from any of the revisions that exist, and with untracked those too.
func (g Workspace) ChangedFiles(ctx context.Context, dir string, revisions []string, untracked bool) ([]string, error) {
	t, err := g.open(ctx, dir)
	if err != nil {
		return nil, err
	}
	var names []string
	for _, revision := range append([]string{"HEAD"}, revisions...) {
		ids, err := t.list(ctx, '\n', "rev-parse", "--revs-only", "--end-of-options", revision+"^{tree}")
		if err != nil && revision == "HEAD" {
			return nil, err
		}
		if len(ids) == 0 || strings.HasPrefix(ids[len(ids)-1], "-") {
			continue
		}
		changed, err := t.list(ctx, 0, "diff-index", "-z", "--name-only", "--ignore-submodules", ids[len(ids)-1], "--")
		if err != nil {
			return nil, err
		}
		names = append(names, changed...)
	}
	if untracked {
		others, err := t.list(ctx, 0, "ls-files", "-z", "--others", "--exclude-standard")
		if err != nil {
			return nil, err
		}
		names = append(names, others...)
	}
	top := Top(dir)
	for i, name := range names {
		names[i] = filepath.Join(top, name)
	}
	return names, nil
}

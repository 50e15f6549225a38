package git

import (
	"context"
	"path/filepath"
	"slices"

	"loopsh/internal/paths"
)

// A FileStatus is what git knows of a file, or of some of those in a folder.
type FileStatus string

// The statuses. Git can bring back only a file that is Unchanged.
const (
	Unchanged FileStatus = "tracked"
	Modified  FileStatus = "modified"
	Untracked FileStatus = "untracked"
	Ignored   FileStatus = "ignored"
)

// Statuses returns, for each of the paths in the workspace's repository, the statuses of the files at or under it.
func (w Workspace) Statuses(ctx context.Context, files []string) (map[string][]FileStatus, error) {
	top := Top(w.Places.Root)
	found := map[string][]FileStatus{}
	files = slices.DeleteFunc(slices.Clone(files), func(path string) bool { return !paths.Within(top, path) })
	if len(files) == 0 {
		return found, nil
	}
	t, err := w.open(ctx, top)
	if err != nil {
		return nil, err
	}
	statusArgs := []string{
		"--literal-pathspecs", "status", "-z", "--no-renames", "--ignored", "--untracked-files=normal",
		"--ignore-submodules", "--",
	}
	changes, err := t.list(ctx, append(statusArgs, files...)...)
	if err != nil {
		return nil, err
	}
	tracked, err := t.list(ctx, append([]string{"--literal-pathspecs", "ls-files", "-z", "--"}, files...)...)
	if err != nil {
		return nil, err
	}
	add := func(name string, status FileStatus) {
		name = filepath.Join(top, name)
		for _, path := range files {
			// git names a whole untracked or ignored folder, which may be above the path.
			if !slices.Contains(found[path], status) && (paths.Within(path, name) || paths.Within(name, path)) {
				found[path] = append(found[path], status)
			}
		}
	}
	changed := map[string]bool{}
	for _, change := range changes {
		switch name := change[len("XY "):]; change[0] {
		case '?':
			add(name, Untracked)
		case '!':
			add(name, Ignored)
		default:
			changed[name] = true
			add(name, Modified)
		}
	}
	for _, name := range tracked {
		if !changed[name] {
			add(name, Unchanged)
		}
	}
	return found, nil
}

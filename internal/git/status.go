package git

import (
	"context"
	"path/filepath"
	"slices"

	"loopsh/internal/paths"
)

// A FileStatus is what git knows of a file, or of some of those in a folder.
type FileStatus string

// Only what is Unchanged could git bring back.
const (
	Unchanged FileStatus = "tracked"
	Modified  FileStatus = "modified"
	Untracked FileStatus = "untracked"
	Ignored   FileStatus = "ignored"
)

// Statuses returns, for each of the paths in the workspace's repository, those of the files at or under it.
func (g Workspace) Statuses(ctx context.Context, files []string) (map[string][]FileStatus, error) {
	top, found := Top(g.Places.Root), map[string][]FileStatus{}
	files = slices.DeleteFunc(slices.Clone(files), func(path string) bool { return !paths.Within(top, path) })
	if len(files) == 0 {
		return found, nil
	}
	t, err := g.open(ctx, top)
	if err != nil {
		return nil, err
	}
	status := []string{
		"--literal-pathspecs", "status", "-z", "--no-renames", "--ignored", "--untracked-files=normal",
		"--ignore-submodules", "--",
	}
	changes, err := t.list(ctx, 0, append(status, files...)...)
	if err != nil {
		return nil, err
	}
	tracked, err := t.list(ctx, 0, append([]string{"--literal-pathspecs", "ls-files", "-z", "--"}, files...)...)
	if err != nil {
		return nil, err
	}
	note := func(name string, standing FileStatus) {
		name = filepath.Join(top, name)
		for _, path := range files {
			// git names a whole untracked or ignored folder, which may be above the path.
			if !slices.Contains(found[path], standing) && (paths.Within(path, name) || paths.Within(name, path)) {
				found[path] = append(found[path], standing)
			}
		}
	}
	changed := map[string]bool{}
	for _, change := range changes {
		switch name := change[len("XY "):]; change[0] {
		case '?':
			note(name, Untracked)
		case '!':
			note(name, Ignored)
		default:
			changed[name] = true
			note(name, Modified)
		}
	}
	for _, name := range tracked {
		if !changed[name] {
			note(name, Unchanged)
		}
	}
	return found, nil
}

// Remotes returns the addresses of the remotes of the workspace's repository.
func (g Workspace) Remotes(ctx context.Context) (addresses []string) {
	settings, _ := g.settings(ctx, g.Places.Root) // what git cannot tell goes unsaid
	for _, s := range settings {
		if s.Section() == "remote" && (s.Name() == "url" || s.Name() == "pushurl") {
			addresses = append(addresses, s.Value)
		}
	}
	return addresses
}

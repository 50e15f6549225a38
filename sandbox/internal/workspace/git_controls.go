package workspace

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"loopsh/internal/fsutil"
	"loopsh/internal/git"
)

// controlsIn returns the existing files of a repository, its worktrees and its submodules that
// hold hooks or configuration, or say where git is to find them. common is its shared folder.
func controlsIn(common string) []string {
	defer fsutil.Unlock(common, 0o500)()
	found := existing(common, "config", "config.worktree", "commondir", "hooks")
	found = append(found, eachFolder(filepath.Join(common, "worktrees"), func(worktree string) []string {
		return existing(worktree, "config.worktree", "commondir")
	})...)
	return append(found, eachFolder(filepath.Join(common, "modules"), modules)...)
}

// modules descends to the repositories under dir. A submodule's name may hold slashes.
func modules(dir string) []string {
	if info, err := os.Lstat(filepath.Join(dir, "config")); err == nil && !info.IsDir() {
		return controlsIn(dir)
	}
	return append(existing(dir, "commondir"), eachFolder(dir, modules)...)
}

// eachFolder collects what visit finds in the folders in dir. A symlink in the
// place of one could lead anywhere, and is a control itself.
func eachFolder(dir string, visit func(string) []string) []string {
	if info, err := os.Lstat(dir); err != nil {
		return nil
	} else if !info.IsDir() {
		return []string{dir}
	}
	defer fsutil.Unlock(dir, 0o500)()
	entries, _ := os.ReadDir(dir)
	var found []string
	for _, entry := range entries {
		switch path := filepath.Join(dir, entry.Name()); entry.Type() {
		case fs.ModeSymlink:
			found = append(found, path)
		case fs.ModeDir:
			relock := fsutil.Unlock(path, 0o500)
			found = append(found, visit(path)...)
			relock()
		}
	}
	return found
}

func existing(dir string, names ...string) []string {
	var found []string
	for _, name := range names {
		if _, err := os.Lstat(filepath.Join(dir, name)); err == nil {
			found = append(found, filepath.Join(dir, name))
		}
	}
	return found
}

// isStockControl reports whether a control is just what git writes for a new worktree of an opened repository.
func (v *Survey) isStockControl(control string) bool {
	lists := func(r git.Repo) bool {
		return filepath.Dir(filepath.Dir(control)) == filepath.Join(r.Common, "worktrees")
	}
	return filepath.Base(control) == "commondir" && slices.ContainsFunc(v.Opened, lists) &&
		!isLink(control) && git.ReadPathFile(control) == "../.."
}

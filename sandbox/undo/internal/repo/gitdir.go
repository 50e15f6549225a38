package repo

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"

	"loopsh/internal/git"
	"loopsh/internal/paths"
)

// A gitDir is the folder of a repository, or the one in it that belongs to a linked work tree.
type gitDir struct {
	Dir text `json:"dir"`
	// Main is the repository's folder, if this is a linked work tree's.
	Main text `json:"main,omitempty"`
	// Top is the top of the work tree, if it is known.
	Top text `json:"top,omitempty"`
}

func (d gitDir) path(name string) string { return filepath.Join(string(d.Dir), name) }

// common returns the folder that has the objects, the branches and the settings.
func (d gitDir) common() gitDir { return gitDir{Dir: cmp.Or(d.Main, d.Dir)} }

// exists reports whether the folder is a git directory, even a damaged one.
func (d gitDir) exists() bool { return isPresent(d.path("HEAD")) || isPresent(d.path("config")) }

func isPresent(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func isRealFolder(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.IsDir()
}

// gitDirsAround returns the folder of the repository around each of some folders.
func gitDirsAround(folders []string) []gitDir {
	var dirs []gitDir
	for _, folder := range folders {
		git.Nearest(folder, func(top string) bool {
			dir, found := gitDirAt(top)
			if found {
				dirs = append(dirs, dir)
			}
			return found
		})
	}
	return dirs
}

// gitDirAt returns the folder of the repository that has a work tree at top, or that is top itself.
func gitDirAt(top string) (dir gitDir, found bool) {
	r, found := git.At(top)
	switch {
	case found && r.GitDir == r.Common:
		return gitDir{Dir: text(r.Common), Top: text(top)}, true
	case found:
		return gitDir{Dir: text(r.Common)}, true
	case isRealFolder(filepath.Join(top, git.DotGit)): // it has lost its settings
		dir = gitDir{Dir: text(filepath.Join(top, git.DotGit)), Top: text(top)}
		return dir, dir.exists()
	}
	dir = gitDir{Dir: text(top)}
	return dir, isRepository(dir) && paths.IsFolder(dir.path("refs"))
}

func isRepository(dir gitDir) bool { return dir.exists() && paths.IsFolder(dir.path("objects")) }

// withChildren adds the folders of linked work trees and submodules. In the result each comes once, after its parent.
func withChildren(dirs []gitDir) []gitDir {
	all := slices.Clone(dirs)
	for i := 0; i < len(all); i++ {
		all = append(all, all[i].children()...)
	}
	// Of two entries for one folder, the one that knows its work tree stays.
	slices.SortFunc(all, func(a, b gitDir) int { return cmp.Or(cmp.Compare(a.Dir, b.Dir), cmp.Compare(b.Top, a.Top)) })
	return slices.CompactFunc(all, func(a, b gitDir) bool { return a.Dir == b.Dir })
}

func (d gitDir) children() []gitDir {
	children := submodulesIn(d.path("modules"))
	if d.Main != "" {
		return children
	}
	for _, folder := range foldersIn(d.path("worktrees")) {
		if tree := (gitDir{Dir: text(folder), Main: d.Dir}); tree.exists() {
			children = append(children, tree)
		}
	}
	return children
}

// submodulesIn returns the repositories under a folder. A submodule's name can have slashes.
func submodulesIn(parent string) []gitDir {
	var found []gitDir
	for _, folder := range foldersIn(parent) {
		if dir := (gitDir{Dir: text(folder)}); isRepository(dir) {
			found = append(found, dir)
		} else {
			found = append(found, submodulesIn(folder)...)
		}
	}
	return found
}

// foldersIn returns the paths of the folders in parent. It follows no symlink.
func foldersIn(parent string) []string {
	if !isRealFolder(parent) {
		return nil
	}
	entries, _ := os.ReadDir(parent)
	var folders []string
	for _, entry := range entries {
		if entry.IsDir() {
			folders = append(folders, filepath.Join(parent, entry.Name()))
		}
	}
	return folders
}

// gitDirsNow returns those of the state's git directories that still exist, and those that are certainly new.
// A new .git file counts for nothing, since the repository that it names may be an old one.
func (s State) gitDirsNow() []gitDir {
	var dirs []gitDir
	for _, c := range s.Repos {
		dirs = append(dirs, c.gitDir)
	}
	for _, top := range s.Vacant {
		if dotGit := filepath.Join(string(top), git.DotGit); isRealFolder(dotGit) {
			dirs = append(dirs, gitDir{Dir: text(dotGit), Top: top})
		}
	}
	dirs = withChildren(slices.DeleteFunc(dirs, func(d gitDir) bool { return !d.exists() }))
	return slices.DeleteFunc(dirs, func(d gitDir) bool {
		return slices.Contains(s.Unsaved, d.Dir) || slices.Contains(s.Unsaved, d.Main)
	})
}

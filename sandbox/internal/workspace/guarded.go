package workspace

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"loopsh/internal/git"
	"loopsh/internal/paths"
	"loopsh/sandbox/internal/plan"
)

// guarded returns the existing paths that the line could write but must not:
// the protected ones and those under an Edit deny. Some may be symlinks.
func (v *Survey) guarded(cache *gitCache) []string {
	var paths []string
	for _, top := range v.tops() {
		for _, entry := range v.indexed(top, guarded) {
			paths = append(paths, entry.Path)
		}
	}
	for _, glob := range slices.Concat(v.ReadOnly, literals(v.Places.Own), literals(v.frozenLinks)) {
		base, pattern := glob.Split()
		if _, indexed := v.topOf(base); v.Open(base) && (pattern == "" || !indexed) {
			paths = append(paths, Expand(glob)...)
		}
	}
	// The index does not reach into dependency folders, but git follows a gitlink anywhere.
	for _, r := range v.Opened {
		gitlinks, _ := cache.gitlinks(v, r) // an index that we cannot read, git status cannot
		for _, dir := range gitlinks {
			if _, indexed := v.topOf(dir); !indexed && v.Open(dir) && mayExist(filepath.Join(dir, git.DotGit)) {
				paths = append(paths, filepath.Join(dir, git.DotGit))
			}
		}
	}
	return append(paths, v.controls()...)
}

// controls returns the part of guarded that lies in the opened repositories, if the line writes the real ones.
func (v *Survey) controls() []string {
	if v.Viewed {
		return nil
	}
	var paths []string
	for _, r := range v.Opened {
		paths = append(paths, controlsIn(r.Common)...)
	}
	return paths
}

// implied returns what must not be written because of the guarded files:
// where their symlinks lead, and what git's pointers and configuration name.
// It need not exist.
func (v *Survey) implied(files []string, cache *gitCache) paths.Globs {
	implied := literals(v.protectedInHome())
	for _, path := range files {
		if patterns := protectedIn(path); len(patterns) > 0 && !v.Places.Protected(path) && !v.ReadOnly.Covers(path) {
			for _, pattern := range patterns {
				implied = append(implied, paths.Literal(paths.Resolve(path))+paths.Glob("/"+pattern))
			}
			continue
		}
		implied = append(implied, literals(linked(path))...)
		if r, ok := git.At(filepath.Dir(path)); ok && filepath.Base(path) == git.DotGit {
			implied = append(implied, literals(v.ofRepo(r, cache))...)
		}
	}
	for _, folder := range v.Places.Workspace() {
		// Outside any repository, the user's own settings can still name a file here.
		if outer, ok := git.Around(filepath.Dir(folder)); ok || !mayExist(filepath.Join(folder, git.DotGit)) {
			implied = append(implied, literals(v.ofRepo(outer, cache))...)
		}
	}
	return slices.DeleteFunc(implied, func(glob paths.Glob) bool {
		base, _ := glob.Split()
		// A hook folder that is the workspace itself would freeze it all.
		return !v.Open(base) || paths.Within(base, v.Places.Root) || v.inView(base)
	})
}

// protectedInHome returns where the protected paths of home lead, which may be into a repository of dotfiles.
func (v *Survey) protectedInHome() []string {
	var found []string
	present := map[string]bool{}
	entries, err := os.ReadDir(v.Places.Home)
	for _, entry := range entries {
		present[strings.ToLower(entry.Name())] = true
	}
	for _, name := range paths.ProtectedNames() {
		if first, _, _ := strings.Cut(name, "/"); err == nil && !present[first] {
			continue
		}
		for _, path := range Expand(paths.Literal(v.Places.Home) + paths.Glob("/"+name)) {
			found = append(found, paths.Resolve(path))
		}
	}
	return found
}

func (v *Survey) ofRepo(r git.Repo, cache *gitCache) []string {
	paths := cache.controls(v, r)
	if r != (git.Repo{}) {
		paths = append(paths, r.GitDir, r.Common)
	}
	return paths
}

// linked returns where path leads, and where the symlinks directly in it do.
func linked(path string) []string {
	var targets []string
	if isLink(path) {
		path = paths.Resolve(path)
		targets = append(targets, path)
	}
	for _, entry := range children(path) {
		if entry.Type == fs.ModeSymlink {
			targets = append(targets, paths.Resolve(entry.Path))
		}
	}
	return targets
}

// Open reports whether path lies in one of the Openings.
func (v *Survey) Open(path string) bool { return plan.Under(v.Openings, path) }

func literals(files []string) paths.Globs {
	globs := make(paths.Globs, len(files))
	for i, path := range files {
		globs[i] = paths.Literal(path)
	}
	return globs
}

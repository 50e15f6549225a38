package workspace

import (
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"loopsh/internal/fsutil"
	"loopsh/internal/git"
	"loopsh/internal/paths"
)

// risksOf returns the parts of a new repository through which git could run a program. What git init
// and git clone make has none, so such a repository stays, whoever made it. dotGit is its .git.
func (c *gitCache) risksOf(v *Survey, dotGit string) []finding {
	whole := []finding{{path: dotGit}}
	top := filepath.Dir(dotGit)
	// Where the index does not reach, later lines would not get it read-only.
	if _, indexed := v.topOf(top); !indexed || v.ReadOnly.Covers(dotGit) {
		return whole
	}
	if isRealFolder(dotGit) {
		return c.risksIn(v, git.Repo{Top: top, GitDir: dotGit, Common: dotGit}, top)
	}
	// Of the pointers to a repository elsewhere, only a submodule's is harmless.
	r, ok := git.At(top)
	outer, _, inModules := strings.Cut(r.GitDir, "/"+git.DotGit+"/modules/")
	isSubmodule := ok && inModules && !isLink(dotGit) && outer != top && paths.Within(outer, top) && v.Open(outer)
	if !isSubmodule || len(c.risksIn(v, r, outer)) > 0 {
		return whole
	}
	return nil
}

// runsNoHooks reports whether top is that of a repository inside the workspace, in which git runs no program.
func (c *gitCache) runsNoHooks(v *Survey, top string) bool {
	dotGit := filepath.Join(top, git.DotGit)
	isRepository := isRealFolder(dotGit) && mayExist(dotGit+"/HEAD") && isRealFolder(dotGit+"/objects")
	return isRepository && !slices.Contains(v.projectFolders(), top) && len(c.risksOf(v, dotGit)) == 0
}

// risksIn is risksOf for r, whose own work tree and those of its submodules must lie in outer.
func (c *gitCache) risksIn(v *Survey, r git.Repo, outer string) []finding {
	if risks := c.risksUnder(v, r.GitDir, r.GitDir, outer); len(risks) > 0 {
		return risks // until they have gone, git must not be run there
	}
	var risks []finding
	// git status enters each gitlink, and the index does not reach into dependency folders.
	gitlinks, err := c.gitlinks(v, r)
	unwatched := func(dir string) bool {
		_, indexed := v.topOf(paths.Resolve(dir))
		return !indexed
	}
	if err != nil || slices.ContainsFunc(gitlinks, unwatched) {
		risks = append(risks, finding{path: r.Index()})
	}
	// The user's own settings can name hooks by a path relative to every work tree.
	for _, path := range c.controls(v, r) {
		if path != r.Top && paths.Within(r.Top, path) && !git.InDotGit(path) && mayExist(path) {
			risks = append(risks, finding{path: path})
		}
	}
	return risks
}

// risksUnder returns the risks in dir, which is gitDir or a folder in it.
func (c *gitCache) risksUnder(v *Survey, gitDir, dir, outer string) []finding {
	defer fsutil.Unlock(dir, 0o500)()
	entries, err := os.ReadDir(dir)
	if os.IsPermission(err) {
		return []finding{{path: dir}}
	}
	var risks []finding
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		names := strings.Split(strings.ToLower(path[len(gitDir)+1:]), "/")
		name := names[len(names)-1]
		named := names[0] == "refs" || names[0] == "logs" // after branches, which can be called anything
		isHook := !named && strings.EqualFold(filepath.Base(dir), "hooks") && !strings.HasSuffix(name, ".sample")
		switch {
		case entry.IsDir() && len(names) == 1 && (name == "objects" || name == "lfs"): // large, and only data
		case entry.IsDir():
			risks = append(risks, c.risksUnder(v, gitDir, path, outer)...)
		case entry.Type() == fs.ModeSocket: // that of git's own file monitor
		case !entry.Type().IsRegular(): // git would write through a symlink, and hang on a pipe
			risks = append(risks, finding{path: path})
		case named:
		case isHook, name == "commondir", name == "gitdir":
			risks = append(risks, finding{path: path})
		case name == "config", name == "config.worktree":
			risks = append(risks, c.risksInConfig(v, path, outer)...)
		}
	}
	return risks
}

// risksInConfig returns a finding for a settings file, unless all in it is plain.
func (c *gitCache) risksInConfig(v *Survey, path, outer string) []finding {
	text, ok := readSmallFile(path)
	if !ok {
		return []finding{{path: path}}
	}
	settings, err := c.parse(v, text)
	plain := slices.DeleteFunc(slices.Clone(settings), func(s git.Setting) bool {
		if s.Key == "core.worktree" { // a submodule has it
			tree := paths.Resolve(filepath.Dir(path) + "/" + s.Value)
			return filepath.IsAbs(s.Value) || !paths.Within(outer, tree) || git.InDotGit(tree)
		}
		// The reviewer is told that the workspace's remotes are the person's.
		isWorkspaces := filepath.Dir(path) == filepath.Join(v.Places.Root, git.DotGit)
		return !s.Plain() || (s.Section() == "remote" && isWorkspaces)
	})
	if err == nil && len(plain) == len(settings) {
		return nil
	}
	return []finding{{path: path, plainConfig: cmp.Or(plain.Text(), "\n")}}
}

package workspace

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"loopsh/gate/action"
	"loopsh/internal/fsutil"
	"loopsh/internal/git"
	"loopsh/internal/paths"
)

// risksOf returns the parts of a new repository through which git could run a program. What git init
// and git clone make has none, so such a repository stays, whoever made it. dotGit is its .git.
// checked reports whether a git folder that a pointer leads to needs no look.
func (c *gitCache) risksOf(v *Survey, dotGit string, checked func(gitDir string) bool) []finding {
	whole := []finding{{path: dotGit}}
	top := filepath.Dir(dotGit)
	// Where the index does not reach, later lines would not get it read-only.
	if _, indexed := v.topOf(top); !indexed || v.ReadOnly.Covers(dotGit) {
		return whole
	}
	// Later lines are shown the objects that the workspace's repository borrows.
	alternates := filepath.Join(dotGit, "objects/info/alternates")
	if slices.Contains(v.projectFolders(), top) && mayExist(alternates) {
		return []finding{{path: alternates}}
	}
	if isRealFolder(dotGit) {
		return c.risksIn(v, git.Repo{Top: top, GitDir: dotGit, Common: dotGit}, top)
	}
	// Of the pointers to a repository elsewhere, only a linked work tree's and a submodule's are harmless.
	r, ok := git.At(top)
	if ok && !isLink(dotGit) && (r.HasWorktree(dotGit) || isSubmodule(r)) && checked(r.GitDir) && checked(r.Common) {
		return c.risksInTree(v, r)
	}
	outer, _, inModules := strings.Cut(r.GitDir, "/"+git.DotGit+"/modules/")
	isOwnSubmodule := ok && inModules && !isLink(dotGit) && outer != top && paths.Within(outer, top) && v.Open(outer)
	if !isOwnSubmodule || len(c.risksIn(v, r, outer)) > 0 {
		return whole
	}
	return nil
}

// runsNoHooks reports whether top is that of a repository inside the workspace, in which git runs no program.
func (c *gitCache) runsNoHooks(v *Survey, top string) bool {
	dotGit := filepath.Join(top, git.DotGit)
	isRepository := isRealFolder(dotGit) && mayExist(dotGit+"/HEAD") && isRealFolder(dotGit+"/objects")
	return isRepository && !slices.Contains(v.projectFolders(), top) && len(c.risksOf(v, dotGit, nil)) == 0
}

// risksIn is risksOf for r, whose own work tree and those of its submodules must lie in outer.
func (c *gitCache) risksIn(v *Survey, r git.Repo, outer string) []finding {
	if risks := c.risksUnder(v, r.GitDir, r.GitDir, outer); len(risks) > 0 {
		return risks // until they have gone, git must not be run there
	}
	return c.risksInTree(v, r)
}

// risksInTree returns the risks that come with the index and the files of r.
func (c *gitCache) risksInTree(v *Survey, r git.Repo) []finding {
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
		case named, isHook && isLFSHook(path):
		case isHook, name == "commondir", name == "gitdir":
			risks = append(risks, finding{path: path})
		case name == "config", name == "config.worktree":
			risks = append(risks, c.risksInConfig(v, path, outer)...)
		}
	}
	return risks
}

func isLFSHook(path string) bool {
	text, ok := readSmallFile(path)
	return ok && git.IsLFSHook(filepath.Base(path), text)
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
		return !c.harmless(v, path, s)
	})
	if err != nil {
		return []finding{{path: path}}
	}
	var changes []git.SettingChange
	for _, s := range settings {
		change := git.SettingChange{Key: s.Key, Old: plain.Values(s.Key), New: settings.Values(s.Key)}
		listed := slices.ContainsFunc(changes, func(other git.SettingChange) bool { return other.Key == s.Key })
		if !listed && len(change.Old) != len(change.New) {
			changes = append(changes, change)
		}
	}
	if len(changes) == 0 {
		return nil
	}
	return []finding{{path: path, settings: changes, plainConfig: plain.Text()}}
}

// harmless reports whether a setting in a new repository's file takes effect without a question.
func (c *gitCache) harmless(v *Survey, path string, s git.Setting) bool {
	approved := func(matches func(action.GitSetting) bool) bool {
		return slices.ContainsFunc(c.approved, func(seen action.GitSetting) bool {
			return path == filepath.Join(git.Top(seen.Repo), git.DotGit, "config") && matches(seen)
		})
	}
	if approved(func(seen action.GitSetting) bool {
		return seen.Key == s.Key && (seen.AnyValue || seen.Value == s.Value)
	}) {
		return s.Plain() || !s.IsAddress()
	}
	// The gate and the reviewer take the remotes of each of the workspace's folders for the person's.
	isConfigOf := func(folder string) bool { return path == filepath.Join(folder, git.DotGit, "config") }
	if s.Section() != "remote" || !slices.ContainsFunc(v.Places.Workspace(), isConfigOf) {
		return s.Plain()
	}
	remote, _ := s.Subsection()
	return s.Plain() && !s.IsAddress() && approved(func(seen action.GitSetting) bool {
		return seen.Key == "remote."+remote+".url"
	})
}

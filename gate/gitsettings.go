package gate

// Git's settings and hooks can make it run any program. This file finds the files that have that power.

import (
	"path/filepath"
	"slices"

	"loopsh/gate/effects"
	"loopsh/internal/git"
	"loopsh/internal/paths"
)

// gitControls returns the hooks, scripts and settings of the repositories around what the action
// changes, so that they count as protected. Git is not asked about an action that changes nothing.
func gitControls(a *analysis, c *gitCache) paths.GitControls {
	var dirs []string
	for _, f := range a.files {
		if f.Access.Changes() {
			for _, path := range knownPaths(f) {
				dirs = append(dirs, filepath.Dir(path))
			}
		}
	}
	for _, cmd := range a.commands {
		if writesWithGit(cmd) {
			dirs = append(dirs, paths.Resolve(cmd.Dir))
		}
	}
	if c.source == nil || len(dirs) == 0 {
		return paths.GitControls{}
	}
	controls := c.source.Controls(c.ctx, dirs)
	all := slices.Concat(controls.Files, controls.Folders)
	for _, f := range a.files {
		if f.Access.Changes() && slices.ContainsFunc(all, func(path string) bool { return maySupply(f, path) }) {
			controls.Files = append(controls.Files, f.Path)
		}
	}
	return controls
}

// maySupply reports whether f copies, moves or links a folder to a place above path, and so could put a file at path.
func maySupply(f effects.File, path string) bool {
	if f.From == "" || f.Path == path || !paths.Within(f.Path, path) {
		return false
	}
	return exists(sourceOf(f, path)) || !paths.IsFolder(f.Path)
}

// gitSettingsDoubt says how git's settings could make a read run the project's code, or returns "".
// Any confined line may run that code, so git is asked only about an unconfined one.
func gitSettingsDoubt(a *analysis, c *gitCache) string {
	var checked []string
	for _, cmd := range a.commands {
		if a.confined || cmd.Git == nil {
			continue
		}
		top := git.Top(paths.Resolve(cmd.Dir))
		if top == "" || slices.Contains(checked, top) {
			continue
		}
		checked = append(checked, top)
		if c.source == nil {
			return "git's settings cannot be checked"
		}
		helpers, err := c.source.ReadHelpers(c.ctx, top)
		if err != nil {
			return "git's settings cannot be checked: " + err.Error()
		}
		if len(helpers.Drivers) > 0 {
			return "git's " + helpers.Drivers[0] + " may run the project's own code"
		}
		for _, path := range helpers.Files {
			if agentCanEdit(a, path) {
				return "git's settings make it obey " + a.places.Display(path) + ", which the agent can edit"
			}
		}
	}
	return ""
}

// agentCanEdit reports whether the agent may write a file that exists, or that this line makes.
func agentCanEdit(a *analysis, path string) bool {
	// A script is protected when git's settings name it, but the project's code that it loads is not.
	// So that protection does not count here.
	places := a.places
	places.Git = paths.GitControls{}
	if !places.AgentCanWrite(path) || places.Protected(path) {
		return false
	}
	makes := func(f effects.File) bool { return f.Access.Changes() && paths.Within(f.Path, path) }
	return exists(path) || slices.ContainsFunc(a.files, makes)
}

package sandbox

import (
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"

	"loopsh/gate/action"
	"loopsh/internal/git"
	"loopsh/sandbox/internal/plan"
)

// controlsGit reports whether path is a repository's settings, or among its hooks.
func controlsGit(path string) bool {
	_, inside, found := strings.Cut(path, "/.git/")
	name := strings.TrimSuffix(filepath.Base(inside), ".lock")
	return found && !strings.Contains(inside, "refs/") &&
		(name == "config" || name == "config.worktree" || strings.Contains("/"+inside+"/", "/hooks/"))
}

// repoNeedCannotHelp reports whether path is in the .git of a repository inside the workspace, and would be
// read-only with the repo need too. That need opens only the repositories in which the line runs, and removes none.
func (e *evidence) repoNeedCannotHelp(m message, path string) bool {
	top, _, found := strings.Cut(path, "/.git/")
	nested := found && strings.HasPrefix(top, e.line.Places.Root+"/") && top != git.Top(e.line.Dir)
	removes := m.inContext().has("cannot remove", "unlink", "rmdir", "rmtree")
	return nested && (removes || (e.line.Needs.Has(action.Repo) && e.mounts))
}

func (e *evidence) nestedRepository(path string) hint {
	top, _, _ := strings.Cut(path, "/.git/")
	return hint(e.line.Places.Display(top) + " is a repository of its own, whose .git is read-only in the sandbox; " +
		"to change it, run git there; if it is to be removed, then " + e.byNaming("rm -rf", top))
}

// hooksNotInstalled explains a failed write to a repository's settings or hooks.
func (e *evidence) hooksNotInstalled(name string) hint {
	const what = "git's hooks or settings were not installed or changed, as "
	if !e.mounts || e.line.Needs.Has(action.Repo) {
		return hint(what + name + " is protected; ask the user to run that step, or " + withNeed("host"))
	}
	wayForward := withNeed("repo")
	if command, _ := e.installScript(); command != "" {
		wayForward = "run `LOOPSH_NEEDS=repo " + command + "`"
	}
	return hint(what + ".git is read-only in the sandbox; " + wayForward +
		", and the user is then asked about those that run code")
}

// huskyNotInstalled explains an install that has left husky's hooks switched off. Husky
// exits 0 then, and its one line of complaint is often cut off, as by "| tail".
func (e *evidence) huskyNotInstalled() hint {
	installs := e.line.Needs.Has(action.Network) && !e.line.Needs.Has(action.Repo) && !e.failed
	if !installs || e.callerEnv.Get("HUSKY") == "0" || strings.Contains(e.command, "--ignore-scripts") {
		return ""
	}
	_, script := e.installScript()
	dir := e.line.Dir
	if !strings.Contains(script, "husky") || !git.IsTop(dir) || !onHost(dir+"/node_modules/husky") {
		return ""
	}
	if !onHost(dir+"/.husky") || onHost(dir+"/.husky/_") {
		return ""
	}
	return e.hooksNotInstalled(git.DotGit + "/config")
}

// installScript finds the project's own script that the line's package manager runs at the end
// of an install. It returns the command that runs that script alone, and the script's text.
func (e *evidence) installScript() (command, script string) {
	managers := []string{"npm", "pnpm", "yarn", "bun"}
	at := slices.IndexFunc(managers, func(name string) bool { return slices.Contains(e.line.Reach.Programs, name) })
	if at < 0 {
		return "", ""
	}
	var project struct{ Scripts map[string]string }
	text := readPart(filepath.Join(e.line.Dir, "package.json"), 0, 1<<20)
	_ = json.Unmarshal([]byte(text), &project) // else it has none
	for _, name := range []string{"prepare", "postinstall"} {
		script := project.Scripts[name]
		if strings.Contains(script, "husky") || strings.Contains(script, "hook") {
			return managers[at] + " run " + name, script
		}
	}
	return "", ""
}

var overwriteSigns = []string{"would be overwritten by", "not uptodate"}

// overwrite explains git's refusal to update a hidden file, which it takes for one with changes.
func (e *evidence) overwrite(m message) hint {
	top := git.Top(e.line.Dir)
	for _, text := range m.nearby {
		for _, name := range append(message{text: text}.names(), strings.TrimSpace(text)) {
			path := filepath.Join(top, name)
			if top == "" || !e.hidden(path) {
				continue
			}
			wayForward := withNeed("secrets")
			if e.line.Hides(path) {
				wayForward = "a Read deny names it, so ask the user to run that step"
			}
			return hint("git cannot update " + e.line.Places.Display(path) + ", which is hidden from this line, " +
				"whether or not it has changes; " + wayForward)
		}
	}
	return ""
}

// moveOfRepository explains why git could not move a submodule's own .git into that of the repository around it.
func (e *evidence) moveOfRepository(m message) hint {
	if !m.has("could not migrate git directory") {
		return ""
	}
	return hint("a confined line cannot move a repository; " + withNeed("host"))
}

// moveOfCopy explains a git mv into or out of a folder of which the line has a private copy.
func (e *evidence) moveOfCopy(m message) hint {
	copies := e.plan().Paths(func(kind plan.Kind) bool { return kind == plan.Duplicate })
	for _, folder := range copies {
		if m.has("fatal: renaming") && strings.Contains(e.command, filepath.Base(folder)) {
			return hint(e.line.Places.Display(folder) + " is a separate mount in the sandbox; use mv, and then git add")
		}
	}
	return ""
}

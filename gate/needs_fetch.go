package gate

import (
	"path/filepath"
	"slices"
	"strings"

	"loopsh/gate/action"
	"loopsh/gate/effects"
	"loopsh/gate/effects/program"
	"loopsh/internal/git"
	"loopsh/internal/paths"
)

// localSources returns the repositories that a git command fetches from, if it needs nothing else of the host.
func (n *needFinder) localSources(a *analysis, cmd *effects.Command) ([]effects.File, bool) {
	if !a.hasSandbox || cmd.Git == nil || cmd.Git.Fetch == nil || cmd.Dir == "" || len(cmd.Variables) > 0 {
		return nil, false
	}
	fetch, dir := *cmd.Git.Fetch, paths.Resolve(cmd.Dir)
	upTo := a.commands[:slices.Index(a.commands, cmd)+1]
	for _, other := range upTo {
		if other != cmd && mayChangeSources(other, fetch) {
			return nil, false
		}
		if writesWithGit(other) {
			fetch.Init = fetch.Init || other.Git.InitsSubmodules
			fetch.AnyBranch = fetch.AnyBranch || (other != cmd && other.Git.Keeps&program.Head == 0)
		}
	}
	if cmd.Git.Merges && n.git.signs(dir) {
		return nil, false
	}
	folders, local := n.git.localSources(dir, fetch)
	var files []effects.File
	for _, folder := range folders {
		files = append(files, effects.Touch("/", folder, program.List))
	}
	return files, local
}

// mayChangeSources reports whether an earlier command of the line could outdate what git says now about a fetch.
func mayChangeSources(earlier *effects.Command, fetch git.Fetch) bool {
	if !writesWithGit(earlier) {
		editsList := func(f effects.File) bool { return f.Access.Changes() && filepath.Base(f.Path) == ".gitmodules" }
		return earlier.MayWriteRepository || slices.ContainsFunc(earlier.Touches, editsList)
	}
	use := earlier.Git
	switch {
	case use.InitsSubmodules:
		return false
	case use.Configures, use.Creates != nil:
		return true
	case fetch.Kind == git.UpdateSubmodules:
		return use.Keeps&program.TrackedFiles == 0
	}
	changesRemote := func(s program.GitSetting) bool { return strings.HasPrefix(s.Key, "remote.") }
	return slices.ContainsFunc(use.Settings, changesRemote)
}

func (n *needFinder) fetchesLocally(a *analysis, cmd *effects.Command) bool {
	_, local := n.localSources(a, cmd)
	return local
}

// addSources has a confined line read the repositories that it fetches from.
func (n *needFinder) addSources(a *analysis) {
	if a.needs.Has(action.Host) {
		return
	}
	for _, cmd := range a.commands {
		files, local := n.localSources(a, cmd)
		if !local {
			continue
		}
		a.files = append(a.files, files...)
		if cmd.Needs.Has(action.Host) {
			for _, f := range files {
				a.sources = append(a.sources, f.Path)
			}
		}
	}
}

package gate

import (
	"slices"

	"loopsh/gate/action"
	"loopsh/gate/effects"
	"loopsh/internal/paths"
)

func writesWithGit(cmd *effects.Command) bool { return cmd.Git != nil && cmd.Git.Writes }

// gitNeedsHost says why a git command needs the user's keys or credentials although its words do not
// show it, or returns "".
func (n *needFinder) gitNeedsHost(a *analysis, cmd *effects.Command) string {
	inTmp := a.places.InTmp(repositoryFolder(a.places, cmd))
	served := n.remotePart(a, cmd).replaces != 0
	switch {
	case !served && clonesToKeep(a, cmd):
		return "clones from a remote, which may take the user's credentials"
	case !served && cmd.Git.RelativeURL && len(n.git.remotes()) > 0 && !n.fetchesLocally(a, cmd):
		return "clones from the repository's remote, which may take the user's credentials"
	case a.hasSandbox && cmd.Git.Commits && !inTmp && n.git.signs(paths.Resolve(cmd.Dir)):
		return "signs with the user's key"
	}
	return ""
}

// clonesToKeep reports whether a command clones from the web to a place outside /tmp.
func clonesToKeep(a *analysis, cmd *effects.Command) bool {
	return cmd.Creates != nil && cmd.Needs.Has(action.Network) && !a.places.InTmp(repositoryFolder(a.places, cmd))
}

// repositoryFolder returns the folder whose repository a command creates or works in.
// If run time decides that, it is the workspace.
func repositoryFolder(places paths.Places, cmd *effects.Command) string {
	switch {
	case len(cmd.Repos) > 0:
		return cmd.Repos[0]
	case cmd.Dir == "":
		return places.Root
	}
	return paths.Resolve(cmd.Dir)
}

// writtenRepositories returns Reach.Repos.
func writtenRepositories(a *analysis) []string {
	var folders []string
	for _, cmd := range a.commands {
		if writesWithGit(cmd) || cmd.MayWriteRepository || (cmd.Needs | cmd.DeclaredNeeds).Has(action.Repo) {
			folders = append(append(folders, repositoryFolder(a.places, cmd)), cmd.Repos...)
		}
	}
	return sortedSet(folders)
}

// removedTrees returns Reach.RemovedTrees.
func removedTrees(a *analysis, git *gitCache) []string {
	var trees []string
	for _, cmd := range a.commands {
		if tree := cmd.RemovesTree; tree != nil && !tree.Unknown {
			trees = append(trees, tree.Path)
		}
		if cmd.Git != nil && cmd.Dir != "" {
			trees = append(trees, git.submodules(paths.Resolve(cmd.Dir), cmd.Git.RemovesSubmodules)...)
		}
	}
	return sortedSet(trees)
}

// visibleGitSettings returns Reach.GitSettings.
func visibleGitSettings(a *analysis) []action.GitSetting {
	var all []action.GitSetting
	for _, cmd := range a.commands {
		if cmd.Git == nil {
			continue
		}
		for _, s := range cmd.Git.Settings {
			setting := action.GitSetting{Repo: repositoryFolder(a.places, cmd), Key: s.Key, AnyValue: !s.Value.Known()}
			if s.Value.Known() {
				setting.Value = s.Value.Text
			}
			if !slices.Contains(all, setting) {
				all = append(all, setting)
			}
		}
	}
	return all
}

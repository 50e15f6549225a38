package gate

// This file finds git's part of a line's RemoteGrant.
//
// The person's credential goes only to an address that they have seen or set: one in the line's words, or in the
// settings of a repository whose addresses the agent cannot choose. Any other address is "planted": .gitmodules and
// nested repositories can have been written by an earlier line. It is read anonymously, or else the line asks.

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"loopsh/gate/action"
	"loopsh/gate/effects"
	"loopsh/internal/git"
	"loopsh/internal/paths"
	"loopsh/internal/secrets"
)

// gitPart returns the part of a git command that talks to a remote.
func (n *needFinder) gitPart(line *analysis, cmd *effects.Command) remotePart {
	if slices.ContainsFunc(cmd.Variables, redirectsGit) || n.fetchesLocally(line, cmd) {
		return remotePart{}
	}
	hasNetwork := n.sandbox.Network || proxyServes(cmd, n.sandbox.Domains)
	if hasNetwork && cmd.Needs.Has(action.Network) && !clonesToKeep(line, cmd) {
		return remotePart{} // the settings let it out already, with no credential
	}
	if cmd.Git.Merges && n.git.signs(repositoryFolder(line.places, cmd)) {
		if line.runsProjectCode() {
			return remotePart{noRule: "git signs outside the sandbox, and the project's code would run there too"}
		}
		return remotePart{}
	}
	return n.transferPart(line, cmd, *cmd.Git.Transfer)
}

// redirectsGit reports whether a variable changes which repository or settings git uses, or how it connects.
func redirectsGit(variable string) bool {
	hasPrefix := func(prefix string) bool { return strings.HasPrefix(variable, prefix) }
	return variable == "HOME" || strings.HasSuffix(strings.ToLower(variable), "_proxy") ||
		slices.ContainsFunc([]string{
			"GIT_DIR", "GIT_COMMON_DIR", "GIT_OBJECT_", "GIT_NAMESPACE", "GIT_CONFIG", "XDG_CONFIG_HOME",
			"GIT_SSH", "GIT_SSL_", "GIT_PROXY_", "GIT_ASKPASS", "SSH_",
		}, hasPrefix)
}

// transferPart returns the part of a command that has git carry out t. It replaces nothing if the proxy cannot serve t.
func (n *needFinder) transferPart(line *analysis, cmd *effects.Command, t git.Transfer) remotePart {
	state, ok := n.stateAt(line, cmd, t.Kind)
	if !ok && cmd.Dir != "" && n.git.source != nil {
		return remotePart{noRule: "the repository's settings cannot be read"}
	}
	if !ok {
		return remotePart{}
	}
	// Where the agent can choose the settings, it must not be able to choose the host for a line that a rule covers.
	planted := state.Top != "" && !state.Own && (line.places.AgentCanWrite(state.Top) || line.places.InTmp(state.Top))
	var unserved remotePart
	if planted {
		unserved.noRule = "the agent can choose the remotes of " + line.places.Display(state.Top)
	}
	if !planted && picksAmongServed(state, t) {
		unserved.noRule = "the default remote needs the host, and the agent can change the default; name the remote"
	}
	if t.Kind != git.Cloning && state.NamesLFSServer() && cmd.Git != nil && cmd.Git.Writes {
		return remotePart{noRule: "the agent can write .lfsconfig, which names a server"}
	}
	if t.Kind == git.Pushing {
		t.Refspecs = withBranchFilledIn(line, t.Refspecs, state.Branch)
	}

	part := remotePart{replaces: action.Host | action.Network, onlyReads: t.Kind == git.Fetching}
	targets := state.Targets(t)
	part.pushesElsewhere = t.Kind == git.Pushing && slices.ContainsFunc(targets, func(target git.Remote) bool {
		return target.Added && strings.Contains(target.URL, ":") && !n.isWorkspaceRemote(line, target.URL)
	})
	unserved.pushesElsewhere = part.pushesElsewhere
	for _, target := range targets {
		typedPassword := target.Added && len(secrets.InURL(target.URL)) > 0
		if !state.Serves(t, target) || typedPassword {
			return unserved
		}
		remote := action.GitRemote{URL: withoutPassword(target.URL), Dir: state.Top}
		if t.Kind == git.Pushing {
			part.addPushes(&remote, t, state.Push(t, target.Name))
		}
		isWorkspaces := (state.Own && !target.Added) || n.isWorkspaceRemote(line, target.URL)
		part.onlyReads = part.onlyReads && isWorkspaces
		if planted && !isWorkspaces && !n.showsAddress(line, t.Kind, target.URL) {
			part.addPlanted(remote, unserved.noRule)
		} else {
			part.grant.Git = append(part.grant.Git, remote)
		}
	}
	if t.Kind == git.UpdatingSubmodules {
		return part.withListedSubmodules(state, t)
	}
	switch {
	case len(targets) == 0 && slices.ContainsFunc(t.Remotes, func(name string) bool { return isPath(line, cmd, name) }):
		return remotePart{noRule: "the agent can choose what the remote's name leads to"}
	case len(targets) == 0:
		part.onlyReads = false // git will fail, and can as well do so in the sandbox
	case t.Submodules:
		part.addClonedSubmodules(state, targets[0])
	}
	return part
}

// picksAmongServed reports whether t goes to the default remote, in a repository where the proxy could serve
// some remote. Any line with the repo need can change the default, if only by a switch of branch.
func picksAmongServed(state git.RemoteState, t git.Transfer) bool {
	isServed := func(remote git.Remote) bool {
		named := t
		named.Remotes = []string{remote.Name}
		return !slices.ContainsFunc(state.Targets(named), func(r git.Remote) bool { return !state.Serves(t, r) })
	}
	byDefault := len(t.Remotes) == 0 && !t.AllRemotes && (t.Kind == git.Fetching || t.Kind == git.Pushing)
	return byDefault && slices.ContainsFunc(state.Remotes(), isServed)
}

// isPath reports whether git will find a file by a name that is no remote's.
func isPath(line *analysis, cmd *effects.Command, name string) bool {
	path := filepath.Join(cmp.Or(git.Top(paths.Resolve(cmd.Dir)), cmd.Dir), name)
	makes := func(f effects.File) bool { return f.Access.Changes() && f.Path == path }
	return name != "." && (exists(path) || exists(path+".git") || slices.ContainsFunc(line.files, makes))
}

func (p *remotePart) addPushes(remote *action.GitRemote, t git.Transfer, plan git.PushPlan) {
	remote.AskPushes = t.DryRun || plan.Unknown || len(plan.Updates) == 0
	if t.DryRun {
		return
	}
	for _, update := range plan.Updates {
		remote.Pushes = append(remote.Pushes, action.Push(update))
	}
	p.forcedBySettings = p.forcedBySettings || plan.ForcedBySettings
}

// addPlanted adds a remote whose address the agent may have chosen. why says so.
func (p *remotePart) addPlanted(remote action.GitRemote, why string) {
	address, _ := git.ParseAddress(remote.URL)
	if address.Scheme == "ssh" || remote.AskPushes || len(remote.Pushes) > 0 {
		p.noRule = why // none of these works without the credential
	} else {
		p.ifAsked = append(p.ifAsked, remote)
		remote.Anonymous = true
	}
	p.grant.Git = append(p.grant.Git, remote)
}

// withListedSubmodules is for git submodule update, which has to reach all the submodules.
func (p remotePart) withListedSubmodules(state git.RemoteState, t git.Transfer) remotePart {
	const why = "the agent can choose the addresses of submodules"
	cloned, notCloned := state.Submodules()
	all := slices.Concat(cloned, notCloned)
	if len(all) == 0 || (t.Recursive && len(notCloned) > 0) {
		return remotePart{noRule: why} // nothing tells yet where it will fetch from
	}
	for _, sub := range all {
		if !state.Serves(t, sub) {
			return remotePart{noRule: why}
		}
		p.addPlanted(action.GitRemote{URL: withoutPassword(sub.URL)}, why)
	}
	return p
}

// addClonedSubmodules is for a fetch, which goes on to a submodule if a new commit needs that.
// Most do not, so this adds no need. Unasked, it reaches no host that the fetch itself does not.
func (p *remotePart) addClonedSubmodules(state git.RemoteState, parent git.Remote) {
	server, _ := git.ParseAddress(parent.URL)
	cloned, _ := state.Submodules()
	for _, sub := range cloned {
		address, ok := git.ParseAddress(sub.URL)
		if !ok {
			continue
		}
		remote := action.GitRemote{URL: withoutPassword(sub.URL)}
		p.ifAsked = append(p.ifAsked, remote)
		if address.Scheme == "https" && address.HostPort() == server.HostPort() {
			remote.Anonymous = true
			p.grant.Git = append(p.grant.Git, remote)
		}
	}
}

// withBranchFilledIn takes a refspec that run time decides for the current branch, if the line looks that up.
func withBranchFilledIn(line *analysis, refspecs []string, branch string) []string {
	printsBranch := func(cmd *effects.Command) bool { return cmd.Git != nil && cmd.Git.PrintsBranch }
	if branch == "" || !slices.ContainsFunc(line.commands, printsBranch) {
		return refspecs
	}
	filled := slices.Clone(refspecs)
	for i, spec := range filled {
		if start, ok := strings.CutSuffix(spec, "\x00"); ok && (start == "" || start == "HEAD:") {
			filled[i] = start + branch
		}
	}
	return filled
}

package gate

// This file finds gh's part of a line's RemoteGrant.

import (
	"cmp"
	"slices"
	"strings"

	"loopsh/gate/action"
	"loopsh/gate/effects"
	"loopsh/gate/effects/program"
	"loopsh/internal/git"
	"loopsh/internal/githubapi"
)

// githubPart returns the part of a call of gh.
func (n *needFinder) githubPart(line *analysis, cmd *effects.Command) remotePart {
	target := n.githubTarget(line, cmd)
	part := remotePart{}
	redirected := cmd.GH.OtherToken || slices.ContainsFunc(cmd.Variables, redirectsGH)
	if !target.hostOnly && n.gh().Knows(target.Host) && !redirected {
		part = n.servedPart(line, cmd, target.GHRepo)
		usesGit := cmd.Git != nil || cmd.MayWriteRepository
		part.plainOnHost = part.replaces == 0 && !usesGit && target.Name != "" && !cmd.GH.MayLeaveTarget()
	}
	if target.planted && (part.replaces == 0 || !cmd.GH.Reads) {
		part.noRule = "the agent can choose the remotes from which gh takes its repository"
	}
	return part
}

// servedPart returns the part of a call on a server that the proxy serves. It is zero if the call itself is not served.
func (n *needFinder) servedPart(line *analysis, cmd *effects.Command, target program.GHRepo) remotePart {
	call := cmd.GH
	if call.NeedsHost() {
		return remotePart{}
	}
	reach := call.Reach(target.Name)
	part := remotePart{replaces: action.Host, onlyReads: call.Reads && !reach.Private}
	access := n.ownAccess(line, target.Host)
	if !call.Reads {
		changes, served := call.Changes(target.Name)
		if !served {
			return remotePart{}
		}
		access.Changes = countChanges(line, cmd, changes)
	}

	others := slices.DeleteFunc(reach.Repos, func(repo string) bool { return hasRepo(access.Repos, repo) })
	if n.readsAllGitHub() && (len(others) > 0 || reach.Unknown || !program.Join(cmd.Words).Known()) {
		part.onlyReads = false // the proxy could not hold it to what allowReads covers
	}
	if part.onlyReads && slices.Contains(n.sandbox.Reads, action.GitHubReads) {
		access.IfPublic = others
		part.githubIfAsked = []action.GitHubAccess{{Host: target.Host, Repos: others}}
	} else {
		// The command has the Remote need, so the person or their rule has approved what it names.
		access.Repos = sortedSet(append(access.Repos, others...))
		access.AnyRead = reach.Private
		if reach.Unknown {
			part.githubIfAsked = []action.GitHubAccess{{Host: target.Host, AnyRead: true}}
		}
	}
	part.grant.GitHub = []action.GitHubAccess{access}
	if call.Command == "auth status" && call.Target.Host == "" {
		for _, host := range n.gh().Hosts { // it tries each one
			part.grant = part.grant.With(action.RemoteGrant{GitHub: []action.GitHubAccess{{Host: host}}})
		}
	}
	if call.Fetches() {
		return n.withFetch(line, cmd, target, part)
	}
	return part
}

// namedReposByRule returns the repositories that the rules would let a line read if allowReads did not have GitHub.
// Those may be private ones, and switching allowReads on must not take them away.
func (j judge) namedReposByRule(a *analysis) action.RemoteGrant {
	namesOthers := func(access action.GitHubAccess) bool { return len(access.IfPublic) > 0 }
	if !slices.ContainsFunc(a.remote.GitHub, namesOthers) {
		return action.RemoteGrant{}
	}
	isGitHub := func(s action.ReadService) bool { return s == action.GitHubReads }
	j.needs.sandbox.Reads = slices.DeleteFunc(slices.Clone(j.needs.sandbox.Reads), isGitHub)
	j.needs.remoteParts = map[*effects.Command]remotePart{}
	without := j.withAllowRules(j.allow.rules, j.allow.eachCommand)
	line := without.needs.alone(a, a.fx)
	var grant action.RemoteGrant
	if without.decide(line).decision == action.Allow {
		for _, access := range line.remote.GitHub {
			grant.GitHub = append(grant.GitHub, action.GitHubAccess{Host: access.Host, Repos: access.Repos})
		}
	}
	return grant
}

// readsAllGitHub reports whether one of the line's commands gets AnyRead, which all of them then have.
func readsAllGitHub(line *analysis) bool {
	return slices.ContainsFunc(line.commands, func(cmd *effects.Command) bool {
		return cmd.DeclaredNeeds.Has(action.Remote) || (cmd.GH != nil && cmd.GH.Reach("").Private)
	})
}

// redirectsGH reports whether a variable gives gh other settings, or another way to its server.
func redirectsGH(variable string) bool {
	return variable == "GH_CONFIG_DIR" || variable == "SSL_CERT_FILE" ||
		strings.HasSuffix(strings.ToLower(variable), "_proxy")
}

func hasRepo(repos []string, repo string) bool {
	return slices.ContainsFunc(repos, func(other string) bool { return strings.EqualFold(other, repo) })
}

// withFetch adds to part that gh has git fetch from repo.
func (n *needFinder) withFetch(line *analysis, cmd *effects.Command, repo program.GHRepo, part remotePart) remotePart {
	state, _ := n.repoAt(line, cmd)
	remotes := n.githubRemotes(state)
	isTarget := func(r githubRemote) bool { return r.Host == repo.Host && strings.EqualFold(r.Name, repo.Name) }
	if !slices.ContainsFunc(remotes, isTarget) || slices.ContainsFunc(cmd.Variables, redirectsGit) {
		return remotePart{}
	}
	// The branch of a pull request is fetched from its fork, if that is a remote too.
	fetch := git.Transfer{Kind: git.Fetching}
	for _, r := range remotes {
		fetch.Remotes = append(fetch.Remotes, r.remote.Name)
	}
	fetching := n.transferPart(line, cmd, fetch)
	if fetching.replaces == 0 {
		return fetching
	}
	fetching.grant = fetching.grant.With(part.grant)
	fetching.onlyReads = fetching.onlyReads && part.onlyReads
	return fetching
}

// ownAccess returns the access to the workspace's repositories on a server. A remote that the line adds is not one.
func (n *needFinder) ownAccess(line *analysis, host string) action.GitHubAccess {
	access := action.GitHubAccess{Host: host}
	for _, r := range n.githubRemotes(n.workspaceRepo(line)) {
		if r.Host == host {
			access.Repos = sortedSet(append(access.Repos, r.Name))
		}
	}
	for alias, server := range n.gh().sshAliases {
		if server == host {
			access.SSHAliases = sortedSet(append(access.SSHAliases, alias))
		}
	}
	return access
}

// githubAnyRead returns what LOOPSH_NEEDS=remote grants: all reads on gh's default server and on the workspace's.
func (n *needFinder) githubAnyRead(line *analysis) (all []action.GitHubAccess) {
	state := n.workspaceRepo(line)
	hosts := []string{cmp.Or(n.gh().ChosenHost(), githubapi.DotCom)}
	for _, r := range n.githubRemotes(state) {
		hosts = append(hosts, r.Host)
	}
	for _, host := range sortedSet(hosts) {
		access := n.ownAccess(line, host)
		access.AnyRead = true
		all = append(all, access)
	}
	return all
}

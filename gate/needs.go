package gate

import (
	"cmp"
	"slices"
	"strings"

	"loopsh/gate/action"
	"loopsh/gate/effects"
	"loopsh/gate/settings"
)

// A needFinder works out what a line requires beyond the plain sandbox.
type needFinder struct {
	sandbox settings.Sandbox
	files   *fileChecker
	git     *gitCache
	// literal caches literalEffects for the whole line.
	literal func() literalEffects
	// gh returns the person's settings for gh.
	gh func() ghSettings
	// readsAllGitHub caches readsAllGitHub for the whole line.
	readsAllGitHub func() bool
	// remoteParts caches findRemotePart.
	remoteParts map[*effects.Command]remotePart
}

// A needCause is the reason for a need, as the two halves of a sentence.
type needCause struct {
	// subject is a command's name, or "the line".
	subject, predicate string
}

func (c needCause) String() string {
	if c.predicate == "" {
		return ""
	}
	return c.subject + " " + c.predicate
}

// fill sets the needs and grants of an analysis, and whether it runs confined.
func (n *needFinder) fill(a *analysis) {
	if a.Tool != action.Bash {
		return
	}
	remoteCauses := map[needCause]bool{}
	for _, cmd := range a.commands {
		needs, cause := n.commandNeeds(a, cmd)
		a.addNeeds(needs, cause)
		if needs.Has(action.Remote) {
			remoteCauses[cause] = true
		}
	}
	if len(remoteCauses) > 1 && !a.needs.Has(action.Host) && !a.remote.IsZero() {
		// A harmless first command must not speak for the rest.
		a.cause = needCause{"the line", "would " + a.remoteGrant(false).String()}
	}
	n.addSources(a)
	n.addClosedPaths(a)
	if a.needs.Has(action.Host) {
		a.needs, a.grants, a.remote = action.Host, nil, action.RemoteGrant{}
	}
	a.confined = a.hasSandbox && a.needs != action.Host
	if !a.confined {
		return
	}
	n.addReads(a)
	for _, f := range registryFiles(a) {
		a.grants = append(a.grants, action.Grant{Path: f.Path, Access: action.ReadAccess})
	}
	if !a.runsProjectCode() {
		a.grants = append(a.grants, foldersOfMany(a.places, narrowGrants(a.places, a.grants))...)
	}
	a.grants = narrowGrants(a.places, a.grants)
	a.cause = cmp.Or(a.cause, a.closedCause, a.readCause)
}

// addNeeds keeps the cause of the first need for the host, or else for a remote, or else of the first need.
func (a *analysis) addNeeds(needs action.Needs, cause needCause) {
	added := needs &^ a.needs
	outranks := added.Has(action.Remote) && !a.needs.Has(action.Host)
	if added.Has(action.Host) || outranks || (added != 0 && a.needs == 0) {
		a.cause = cause
	}
	a.needs |= needs
}

// alone returns the analysis of fx, as if it were the whole of a's line.
func (n *needFinder) alone(a *analysis, fx *effects.Effects) *analysis {
	other := a.withEffects(fx)
	n.fill(other)
	return other
}

// part returns the analysis of a part of a line. It has its own needs, but runs where the whole line does.
func (n *needFinder) part(line *analysis, fx *effects.Effects) *analysis {
	part := n.alone(line, fx)
	part.confined = line.confined
	return part
}

// commandNeeds returns the needs that a command has whatever files it is given, and adds its RemoteGrant to a's.
func (n *needFinder) commandNeeds(a *analysis, cmd *effects.Command) (action.Needs, needCause) {
	needs := cmd.Needs
	if n.fetchesLocally(a, cmd) {
		needs &^= action.Host
	}
	if n.sandbox.Network || (a.hasSandbox && proxyServes(cmd, n.sandbox.Domains)) {
		needs &^= action.Network
	}
	part := n.remotePart(a, cmd)
	needs = n.useProxy(a, part, needs)
	declared := cmd.DeclaredNeeds &^ (needs &^ action.Remote)
	if declared != 0 && (declared != action.Network || !n.sandbox.Network) {
		cause := needCause{"the line", "asks for LOOPSH_NEEDS=" + cmd.DeclaredNeeds.String()}
		if needs.Has(action.Remote) && part.replaces != 0 && !declared.Has(action.Host) {
			cause.predicate += ", and " + remoteCause(cmd, part).predicate
		}
		return needs | declared, cause
	}
	if rule, _ := n.sandbox.Excluded.Command(cmd); rule != nil {
		return action.Host, needCause{cmd.Name, "is excluded from the sandbox in " + rule.Source}
	}
	if cmd.Git != nil && needs.Has(action.Repo) && !needs.Has(action.Host) {
		if why := n.gitNeedsHost(a, cmd); why != "" {
			return action.Host, needCause{cmd.Name, why}
		}
	}
	switch {
	case needs.Has(action.Host):
		return needs, needCause{cmd.Name, "needs to run outside the sandbox"}
	case needs.Has(action.Network):
		return needs, needCause{cmd.Name, "needs the network"}
	case needs.Has(action.Remote):
		return needs, remoteCause(cmd, part)
	}
	return needs, needCause{cmd.Name, "writes to the repository"}
}

// alwaysNeedsHost reports whether a command needs the host, whatever its files and the state of the repository.
func (n *needFinder) alwaysNeedsHost(cmd *effects.Command) bool {
	excluded, _ := n.sandbox.Excluded.Command(cmd)
	return (cmd.Needs | cmd.DeclaredNeeds).Has(action.Host) || excluded != nil
}

// proxyServes reports whether a command can do its work through the sandbox's proxy, which lets it reach domains.
// A package manager names no hostname, so it is enough that a domain looks like its registry. A wrong guess
// opens nothing, since the proxy enforces the list.
func proxyServes(cmd *effects.Command, domains action.Domains) bool {
	if len(cmd.Hostnames) > 0 {
		usesProxy := cmd.Git != nil || slices.Contains([]string{"curl", "wget", "http", "https", "xh"}, cmd.Name)
		unlisted := func(hostname string) bool { return !domains.Covers(hostname) }
		return usesProxy && !slices.ContainsFunc(cmd.Hostnames, unlisted)
	}
	return cmd.Registry != "" && slices.ContainsFunc(domains, func(d action.Domain) bool {
		return d == "*" || strings.Contains(strings.ToLower(string(d)), cmd.Registry)
	})
}

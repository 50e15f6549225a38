package gate

// This file gathers a line's RemoteGrant. Each remote_*.go file finds the part of one kind of command.

import (
	"cmp"
	"slices"

	"loopsh/gate/action"
	"loopsh/gate/effects"
	"loopsh/internal/git"
)

// A remotePart is what one command does through the proxy. The zero value leaves the command's needs as they are.
type remotePart struct {
	grant action.RemoteGrant
	// replaces are the command's own needs, Host or Network, that the grant does away with.
	replaces action.Needs
	// onlyReads is set when allowReads can cover all of the grant. It then has to list each service that is in it.
	onlyReads bool
	// optional is set when the command keeps its own needs, and has no grant, unless allowReads covers it.
	// Any other command has the Remote need then.
	optional bool

	// ifAsked are further remotes, or credentials for anonymous ones, that the command gets only by a yes to its line.
	ifAsked []action.GitRemote
	// githubIfAsked is the like for GitHub.
	githubIfAsked []action.GitHubAccess
	// noRule says why no allow rule may cover the command, whether or not the proxy serves it.
	noRule string
	// forcedBySettings is set when git's settings make a push force or delete, although its words do not.
	forcedBySettings bool
	// pushesElsewhere is set for a push to an address that the line gives, and that is none of the workspace's remotes.
	pushesElsewhere bool
	// plainOnHost is set when a call of gh needs the host only for an option, such as --web. There it still goes to
	// the person's own GitHub and runs no hook, so a rule for its command covers it.
	plainOnHost bool
}

// byAYes returns what the command gets only by a yes to its line.
func (p remotePart) byAYes() action.RemoteGrant {
	return action.RemoteGrant{Git: p.ifAsked, GitHub: p.githubIfAsked}
}

// findRemotePart is called once for each command of a line that has a sandbox. line is the whole line.
func (n *needFinder) findRemotePart(line *analysis, cmd *effects.Command) remotePart {
	if cmd.GH != nil {
		return n.githubPart(line, cmd)
	}
	if cmd.Git != nil && cmd.Git.Transfer != nil {
		return n.gitPart(line, cmd)
	}
	return packagesPart(line, cmd)
}

// remotePart returns a command's part. The whole line is filled first, so that is what the answer comes from.
func (n *needFinder) remotePart(a *analysis, cmd *effects.Command) remotePart {
	part, known := n.remoteParts[cmd]
	if known || !a.hasSandbox {
		return part
	}
	if !outlivesLine(a, cmd) {
		part = n.findRemotePart(a, cmd)
	}
	if cmd.DeclaredNeeds.Has(action.Remote) {
		if part.optional && len(n.missingReads(part)) > 0 {
			part = remotePart{}
		}
		declared := n.declaredReads(a, cmd)
		part.grant, part.ifAsked = part.grant.With(declared.grant), slices.Concat(part.ifAsked, declared.ifAsked)
		part.onlyReads, part.optional = false, false
	}
	n.remoteParts[cmd] = part
	return part
}

// outlivesLine reports whether a command may still be at work when the line ends, and its grant with it.
func outlivesLine(line *analysis, cmd *effects.Command) bool {
	if !cmd.Background {
		return false
	}
	later := line.commands[slices.Index(line.commands, cmd)+1:]
	return !slices.ContainsFunc(later, func(other *effects.Command) bool { return other.Name == "wait" })
}

// useProxy adds a command's part to the line's grant, and returns what is left of the command's needs.
func (n *needFinder) useProxy(a *analysis, part remotePart, needs action.Needs) action.Needs {
	a.noRule = cmp.Or(a.noRule, part.noRule)
	if part.grant.IsZero() && (part.replaces == 0 || part.optional) {
		return needs
	}
	missing := n.missingReads(part)
	if part.onlyReads {
		a.missingReads = append(a.missingReads, missing...)
	}
	if !part.onlyReads || len(missing) > 0 {
		if part.optional {
			return needs
		}
		needs |= action.Remote
	}
	a.remote = a.remote.With(part.grant)
	a.remoteIfAsked = a.remoteIfAsked.With(part.byAYes())
	return needs &^ part.replaces
}

// missingReads returns the services that a part uses and allowReads does not list.
func (n *needFinder) missingReads(part remotePart) []action.ReadService {
	return slices.DeleteFunc(part.grant.Services(), func(s action.ReadService) bool {
		return slices.Contains(n.sandbox.Reads, s)
	})
}

// remoteCause says what a command with the Remote need does.
func remoteCause(cmd *effects.Command, part remotePart) needCause {
	if part.grant.IsZero() {
		return needCause{cmd.Name, "is for a remote that the repository does not have"}
	}
	return needCause{cmd.Name, "would " + part.grant.With(part.byAYes()).String()}
}

// remoteGrant returns the grant of a line that is allowed unasked, or else the one that a yes gives it.
func (a *analysis) remoteGrant(unasked bool) action.RemoteGrant {
	if unasked || a.needs.Has(action.Host) {
		return a.remote
	}
	return a.remote.With(a.remoteIfAsked)
}

// hostnames returns the machines that a line names, or that a yes would let it reach through the proxy.
func (a *analysis) hostnames() (names []string) {
	for _, cmd := range a.commands {
		names = append(names, cmd.Hostnames...)
	}
	grant := a.remoteGrant(false)
	for _, remote := range grant.Git {
		address, _ := git.ParseAddress(remote.URL)
		names = append(names, address.Host)
	}
	for _, access := range grant.GitHub {
		names = append(names, access.Host)
		if access.Host == "github.com" {
			names = append(names, "api.github.com")
		}
	}
	return names
}

// suggestReads returns the services that allowReads would have to gain for the line to be allowed, or nil.
func (j judge) suggestReads(a *analysis) []action.ReadService {
	if len(a.missingReads) == 0 || !a.confined || j.gate.Settings.LimitsForbidReads() {
		return nil
	}
	missing := slices.Compact(slices.Sorted(slices.Values(a.missingReads)))
	j.needs.sandbox.Reads = slices.Concat(j.needs.sandbox.Reads, missing)
	with := j.withAllowRules(j.allow.rules, j.allow.eachCommand)
	if with.decide(with.needs.alone(a, a.fx)).decision != action.Allow {
		return nil
	}
	return missing
}

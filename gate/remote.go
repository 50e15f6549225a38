package gate

// This file gathers a line's RemoteGrant. Each remote_*.go file finds the part of one kind of command.

import (
	"slices"

	"loopsh/gate/action"
	"loopsh/gate/effects"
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
}

// findRemotePart is called once for each command of a line that has a sandbox. line is the whole line.
func (n *needFinder) findRemotePart(line *analysis, cmd *effects.Command) remotePart {
	return remotePart{}
}

// remotePart returns a command's part. The whole line is filled first, so that is what the answer comes from.
func (n *needFinder) remotePart(a *analysis, cmd *effects.Command) remotePart {
	part, known := n.remoteParts[cmd]
	if !known && a.hasSandbox {
		part = n.findRemotePart(a, cmd)
		n.remoteParts[cmd] = part
	}
	return part
}

// useProxy adds a command's part to the line's grant, and returns what is left of the command's needs.
func (n *needFinder) useProxy(a *analysis, part remotePart, needs action.Needs) action.Needs {
	if part.grant.IsZero() {
		return needs
	}
	missing := slices.DeleteFunc(part.grant.Services(), func(s action.ReadService) bool {
		return slices.Contains(n.sandbox.Reads, s)
	})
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
	return needs &^ part.replaces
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

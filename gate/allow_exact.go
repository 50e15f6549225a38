package gate

// An exact rule fixes a line's words, but the agent controls much of what they mean: the current folder,
// the symlinks in the workspace, and what a glob finds. This file keeps those from widening the rule.

import (
	"slices"
	"strings"

	"loopsh/gate/action"
	"loopsh/gate/effects"
	"loopsh/internal/paths"
)

// spelledOut reports whether all that takes the line out of the sandbox, or to a secret, is in its text.
// Only then does an exact rule cover it.
func (m allowMatcher) spelledOut(a *analysis) bool {
	if len(a.Args) > 1 && strings.Contains(a.Input, "$") {
		return false
	}
	for _, f := range a.files {
		if !a.secrets.accessedBy(f) {
			continue
		}
		if !a.places.Sensitive(f.Name) && throughAgentsLink(a.places, f) {
			return false
		}
		if !a.places.InWorkspace(f.Path) && !m.needs.literal().files[accessOf(f)] {
			return false
		}
	}
	for _, f := range a.askedFiles {
		isSource := !f.Access.Changes() && slices.Contains(a.sources, f.Path) && m.needs.literal().needsHost
		if throughAgentsLink(a.places, f) || (!m.needs.literal().files[accessOf(f)] && !isSource) {
			return false
		}
	}
	for _, cmd := range a.commands {
		writesOutside := writesWithGit(cmd) && cmd.Dir != "" && !a.places.AgentCanWrite(paths.Resolve(cmd.Dir))
		if writesOutside && !m.needs.literal().dirs[cmd.Dir] {
			return false
		}
	}
	if !a.needs.Has(action.Host) || a.closedCause.predicate != "" {
		return true
	}
	if slices.ContainsFunc(a.commands, m.needs.alwaysNeedsHost) {
		return m.needs.literal().needsHost
	}
	// The need comes from the state of the repository. That lets git out, but not the project's code.
	return !a.runsProjectCode()
}

// throughAgentsLink reports whether the way to f has a symlink that a confined line could have made.
func throughAgentsLink(places paths.Places, f effects.File) bool {
	return f.Name != f.Path && places.ThroughAgentsLink(f.Name)
}

// literalEffects are the effects that a line's text has by itself: at the top of an empty workspace.
type literalEffects struct {
	files map[pathAccess]bool
	// dirs are the folders in which its commands run.
	dirs map[string]bool
	// needsHost is set when a command needs the host whatever files it is given.
	needsHost bool
}

type pathAccess struct {
	path    string
	changes bool
}

func accessOf(f effects.File) pathAccess { return pathAccess{f.Path, f.Access.Changes()} }

func (n *needFinder) literalEffects(a *analysis, environ []string) literalEffects {
	literal := literalEffects{files: map[pathAccess]bool{}, dirs: map[string]bool{}}
	start := effects.Start{Places: a.places, Dir: a.places.Root, Environ: environ}
	if a.places.Writable(start.Dir) {
		start.Dir += " (empty)" // a folder beside the workspace that does not exist
	}
	fx, err := effects.Of(a.Input, start)
	if err != nil {
		return literal
	}
	for _, f := range append(fx.Touched(), impliedReads(a.places, fx, a.places.Root)...) {
		literal.files[accessOf(f)] = true
	}
	for cmd := range fx.All() {
		literal.dirs[cmd.Dir] = true
		literal.needsHost = literal.needsHost || n.alwaysNeedsHost(cmd)
	}
	return literal
}

package gate

import (
	"slices"

	"loopsh/gate/action"
	"loopsh/gate/effects"
	"loopsh/gate/effects/program"
	"loopsh/internal/paths"
)

// policy has the checks of the fixed policy: what always asks, and what passes without a Bash rule.
type policy struct {
	mode  action.Mode
	files *fileChecker
	git   *gitCache
	undo  Undo
}

// writesProtected asks about a change to a protected path, or to git's settings.
func (p *policy) writesProtected(a *analysis) *outcome {
	for _, f := range a.files {
		if !f.Access.Changes() {
			continue
		}
		if path := p.files.protectedIn(f); path != "" {
			why := " is protected: a change there can widen permissions or make a program run code"
			if a.hasSandbox && a.needs.Has(action.Host) {
				why += "; the line would run outside the sandbox"
			}
			return askOnce(action.ByPolicy, a.places.Display(path)+why, "")
		}
	}
	for _, cmd := range a.commands {
		if cmd.Git != nil && cmd.Git.Configures {
			const why = " changes git's settings, which are protected: they can make git run any program"
			return askOnce(action.ByPolicy, cmd.Name+why, "")
		}
	}
	return nil
}

// writesRepository asks about a command that changes the repository.
func writesRepository(a *analysis) *outcome {
	for _, cmd := range a.commands {
		if !writesWithGit(cmd) && !cmd.DeclaredNeeds.Has(action.Repo) {
			continue
		}
		reason := cmd.Name + " writes to the repository"
		switch {
		case a.needs.Has(action.Host) && a.cause.subject == cmd.Name:
			reason += " and " + a.cause.predicate
		case a.needs.Has(action.Host):
			reason += ", and " + a.cause.String()
		case a.needs.Has(action.Remote) && a.cause.subject == cmd.Name:
			reason = a.cause.String()
		case a.needs.Has(action.Remote):
			reason += ", and " + a.cause.String()
		case a.needs.Has(action.Network):
			reason += ", and the line needs the network"
		}
		return ask(action.ByPolicy, reason)
	}
	return nil
}

// knownSafe allows an action that only reads ordinary files, with programs that the gate fully understands.
func (p *policy) knownSafe(a *analysis) *outcome {
	if doubt, _ := p.findDoubt(a, onlyReads); doubt != "" || a.Tool == action.WebFetch {
		return nil
	}
	return allow(action.ByPolicy, "only reads ordinary files in the workspace")
}

// confinable allows a line that the plain sandbox and undo make harmless.
func (p *policy) confinable(a *analysis) *outcome {
	if !a.hasSandbox || a.needs != 0 || a.pathNeed {
		return nil
	}
	if p.files.exposedSecret(a) != "" || sweepsWorkspace(a) != "" || unrestorable(a, p.undo, p.files.trees) != "" {
		return nil
	}
	return allow(action.BySandbox, "runs confined, and needs nothing beyond the sandbox")
}

// passesWithoutRule reports whether the policy, the sandbox or the mode lets a part of a line through.
func (p *policy) passesWithoutRule(part *analysis) bool {
	if writesRepository(part) != nil {
		return false
	}
	if doubt, _ := p.findDoubt(part, acceptedIn(p.mode)); doubt == "" {
		return true
	}
	if p.confinable(part) == nil {
		return false
	}
	if part.confined {
		return true
	}
	// Another part takes the line out of the sandbox. This one must then be fully understood, and
	// must do nothing that the sandbox would have stopped.
	notUnderstood := func(cmd *effects.Command) bool { return cmd.Kind != program.Reader && cmd.Kind != program.Editor }
	unbounded := func(f effects.File) bool { return f.Unknown || (f.Access.Changes() && f.WholeDir != "") }
	return len(part.fx.Doubts) == 0 &&
		!slices.ContainsFunc(part.commands, notUnderstood) &&
		!slices.ContainsFunc(part.files, unbounded)
}

// sweepsWorkspace says how the line may delete or chmod the whole workspace, or returns "".
func sweepsWorkspace(a *analysis) string {
	holdsWorkspace := func(path string) bool {
		return slices.ContainsFunc(a.places.Workspace(), func(folder string) bool { return paths.Within(path, folder) })
	}
	for _, f := range a.files {
		harmful := f.Access == program.Delete || (f.Access == program.Chmod && f.Tree)
		if !harmful || f.Filter.Narrowed {
			continue
		}
		if f.Unknown && (f.Tree || f.Many) && (f.Under == "" || holdsWorkspace(f.Path) || holdsWorkspace(f.WholeDir)) {
			return "the line deletes paths that are decided at run time, and could sweep the whole workspace"
		}
		if !f.Unknown && (holdsWorkspace(f.WholeDir) || (f.Tree && holdsWorkspace(f.Path))) {
			return "the line sweeps the whole workspace"
		}
	}
	return ""
}

package gate

import (
	"cmp"

	"loopsh/gate/action"
	"loopsh/gate/effects"
	"loopsh/gate/effects/program"
	"loopsh/gate/rules"
	"loopsh/internal/paths"
)

// A workLevel says which fully understood work passes, even with no sandbox. Each includes those before it.
type workLevel uint8

const (
	onlyReads workLevel = iota
	// editsByRule adds edits of the files that an Edit rule allows.
	editsByRule
	// workspaceEdits adds edits of any ordinary file in the workspace.
	workspaceEdits
	// editsAndChecks adds plain test, lint and type-check runs.
	editsAndChecks
)

func acceptedIn(mode action.Mode) workLevel {
	switch mode {
	case action.AcceptEdits:
		return workspaceEdits
	case action.Auto:
		return editsAndChecks
	}
	return editsByRule
}

// findDoubt says why the action is not made only of fully understood work of this level.
// If it is, findDoubt returns "", with the first Read or Edit rule that this relies on, if any.
func (p *policy) findDoubt(a *analysis, level workLevel) (doubt string, used *rules.Rule) {
	for _, cmd := range a.commands {
		if !level.accepts(a.places, cmd) || cmd.Unsure || cmd.Needs != 0 {
			return commandDoubt(cmd), nil
		}
		if len(cmd.Variables) > 0 {
			return variableDoubt(cmd), nil
		}
	}
	if len(a.fx.Doubts) > 0 {
		return a.fx.Doubts[0], nil
	}
	for _, f := range a.files {
		doubt, rule := p.fileDoubt(a.places, f, level)
		if doubt != "" {
			return doubt, nil
		}
		used = cmp.Or(used, rule)
	}
	if doubt := cmp.Or(p.files.exposedSecret(a), a.readCause.String()); doubt != "" {
		return doubt, nil
	}
	if doubt := sweepsWorkspace(a); doubt != "" {
		return doubt, nil
	}
	return gitSettingsDoubt(a, p.git), used
}

func (level workLevel) accepts(places paths.Places, cmd *effects.Command) bool {
	switch cmd.Kind {
	case program.Reader:
		return true
	case program.Editor:
		return level >= editsByRule
	case program.Checker:
		return level >= editsAndChecks && cmd.Dir != "" && places.InWorkspace(paths.Resolve(cmd.Dir))
	}
	return false
}

// fileDoubt is findDoubt for one access. It leaves the doubt about a secret to exposedSecret.
func (p *policy) fileDoubt(places paths.Places, f effects.File, level workLevel) (doubt string, used *rules.Rule) {
	inside := places.InWorkspace(f.Path)
	switch {
	case f.Unknown:
		return "the line opens " + describe(places, f), nil
	case f.Access.Changes():
		if level >= workspaceEdits && inside && places.Writable(f.Path) && p.files.escapingLink(f) == "" {
			return "", nil
		}
		if rule := p.files.allowed.edits.covering(f); rule != nil && level >= editsByRule {
			return "", rule
		}
		return "this writes to " + describe(places, f), nil
	case p.files.secrets.accessedBy(f):
		return "", p.files.ruleForSecret(f)
	case inside:
		return "", nil
	}
	if rule := p.files.allowed.reads.covering(f); rule != nil {
		return "", rule
	}
	return describe(places, f) + " is outside the workspace", nil
}

// commandDoubt says why a command is not a known-safe read.
func commandDoubt(cmd *effects.Command) string {
	switch {
	case cmd.NameUnknown():
		return "the line has " + cmd.Name
	case cmd.Doubt != "":
		return cmd.Name + " is not known to be safe with " + cmd.Doubt
	case cmd.ProjectCode || cmd.Kind == program.Checker:
		return cmd.Name + " runs the project's own code"
	case cmd.Kind == program.Inspector:
		return cmd.Name + " sees beyond the workspace"
	case cmd.Kind == program.Editor:
		return cmd.Name + " changes files"
	}
	return cmd.Name + " is not a known-safe read"
}

func variableDoubt(cmd *effects.Command) string {
	return cmd.Variables[0] + " can change what " + cmd.Name + " does"
}

package gate

import (
	"path/filepath"

	"loopsh/gate/effects"
	"loopsh/gate/effects/program"
	"loopsh/gate/rules"
	"loopsh/internal/paths"
)

// An acceptance is how much plain work passes without a sandbox to answer for it.
type acceptance uint8

const (
	readsOnly acceptance = iota
	// editsByRule adds plain edits of the files that an Edit rule allows.
	editsByRule
	// edits adds those of any ordinary file in the workspace.
	edits
	// editsAndChecks adds plain test, lint and type-check runs.
	editsAndChecks
)

// plain says why the action is not made only of work that is fully understood
// and accepted, or returns "". It also returns a Read or Edit rule that it relied on.
func (c *trial) plain(accepts acceptance) (used *rules.Rule, doubt string) {
	for _, cmd := range c.commands {
		accepted := cmd.Kind == program.Reader || (cmd.Kind == program.Editor && accepts >= editsByRule) ||
			(cmd.Kind == program.Checker && accepts == editsAndChecks && cmd.Dir != "" && c.places.InWorkspace(paths.Resolve(cmd.Dir)))
		switch {
		case !accepted || cmd.Unsure || cmd.Needs != 0:
			return nil, doubtOf(cmd)
		case len(cmd.Variables) > 0:
			return nil, variableDoubt(cmd)
		}
	}
	if len(c.fx.Doubts) > 0 {
		return nil, c.fx.Doubts[0]
	}
	for _, f := range c.files {
		rule, doubt := c.plainFile(f, accepts)
		if doubt != "" {
			return nil, doubt
		}
		if used == nil {
			used = rule
		}
	}
	if doubt := c.sensitive(); doubt != "" {
		return nil, doubt
	}
	if doubt := c.sweeps(); doubt != "" {
		return used, doubt
	}
	return used, c.gitConfigured()
}

func (c *trial) plainFile(f effects.File, accepts acceptance) (*rules.Rule, string) {
	inside := c.places.InWorkspace(f.Path)
	switch {
	case f.Unknown:
		return nil, "the line opens " + c.show(f)
	case f.Access.Changes():
		if accepts >= edits && inside && c.places.Writable(f.Path) && c.linkOut(f) == "" {
			return nil, ""
		}
		if rule := c.allow.edits.covering(f); rule != nil && accepts >= editsByRule {
			return rule, ""
		}
		return nil, "this writes to " + c.show(f)
	case c.secret(f):
		return c.madeOrdinary(f), ""
	case inside:
		return nil, ""
	}
	if rule := c.allow.reads.covering(f); rule != nil {
		return rule, ""
	}
	return nil, c.show(f) + " is outside the workspace"
}

// secret reports whether the access is to a sensitive path. Looking at names is not, outside the credential stores.
func (c *trial) secret(f effects.File) bool {
	if f.Access == program.Stat || f.Access == program.List {
		return c.credential(f)
	}
	if filepath.Base(f.Path) == ".env" && isFolder(f.Path) {
		return false // a Python environment
	}
	return c.places.Sensitive(f.Name) || c.places.Sensitive(f.Path)
}

// madeOrdinary returns the allow rule that takes a sensitive file for an ordinary one, or nil.
func (c *trial) madeOrdinary(f effects.File) *rules.Rule {
	switch {
	case paths.Within(c.places.State, f.Path):
		return nil
	case f.Access.Changes():
		return c.allow.secretEdits.covering(f)
	case c.credential(f):
		return c.allow.credentialReads.covering(f)
	}
	return c.allow.secretReads.covering(f)
}

// sensitive says which sensitive file the action names, or would reach with
// nothing to hide it, or returns "".
func (c *trial) sensitive() string {
	for _, f := range c.files {
		if c.secret(f) && c.madeOrdinary(f) == nil {
			return c.show(f) + " may hold secrets"
		}
	}
	return c.exposure()
}

func doubtOf(cmd *effects.Command) string {
	switch {
	case cmd.Hidden():
		return "the line has " + cmd.Name
	case cmd.Doubt != "":
		return cmd.Name + " is not known to be safe with " + cmd.Doubt
	case cmd.Project || cmd.Kind == program.Checker:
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

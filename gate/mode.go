package gate

// The steps that depend on the mode, and on the state of the sandbox.

import (
	"cmp"

	"loopsh/gate/action"
)

// forbidden denies what plan mode or the sandbox's settings rule out.
func (j judge) forbidden(a *analysis) *outcome {
	s := j.gate.Settings
	if s.Mode == action.Plan {
		if what := a.beyondReading(); what != "" {
			const hint = "finish the plan first; the user can then change the mode"
			return deny(action.ByMode, "plan mode only reads, and "+what, hint)
		}
	}
	if !s.Sandbox.AllowUnsandboxed && a.needs.Has(action.Host|action.Network) {
		reason := a.cause.String() + ", which allowUnsandboxedCommands: false forbids"
		return deny(action.BySandbox, reason, hintStayInSandbox)
	}
	if a.Tool == action.Bash && s.Sandbox.Enabled && s.Sandbox.FailIfUnavailable && !j.gate.Sandbox {
		const reason = "the sandbox is unavailable, and failIfUnavailable is set"
		return deny(action.BySandbox, reason, "the user has to make the sandbox work")
	}
	return nil
}

const hintStayInSandbox = "do the work inside the sandbox"

// lostSandbox asks once the sandbox has stopped working. Otherwise one line could break it, and the
// next would run without it.
func (j judge) lostSandbox(a *analysis) *outcome {
	if !j.gate.SandboxLost || a.Tool != action.Bash || j.policy.knownSafe(a) != nil {
		return nil
	}
	const reason = "the session's sandbox has stopped working, so this would run unconfined"
	return askOnce(action.BySandbox, reason, "the user can look into it with loopsh doctor, or start a new session")
}

// byMode decides what no other step has. It never returns nil.
func (j judge) byMode(a *analysis) *outcome {
	mode := j.gate.Settings.Mode
	if mode == action.BypassPermissions {
		return allow(action.ByMode, "bypassPermissions mode allows the rest")
	}
	rule := j.allow.rules.For(action.Bash).WithoutSpecifier()
	if rule != nil && a.Tool == action.Bash && mode != action.Plan {
		return allowedBy(rule)
	}
	if a.Tool == action.WebFetch {
		return ask(action.ByMode, "no rule covers fetching from "+a.hostname)
	}
	doubt, _ := j.policy.findDoubt(a, acceptedIn(mode))
	if doubt == "" {
		return allow(action.ByMode, string(mode)+" mode accepts this kind of work in the workspace")
	}
	// Of several reasons, give the one that the person is likeliest to care about.
	reason := cmp.Or(j.files.exposedSecret(a), a.cause.String(), sweepsWorkspace(a))
	if reason == "" && a.hasSandbox {
		reason = unrestorable(a, j.gate.Undo, j.files.trees)
	}
	return ask(action.ByMode, cmp.Or(reason, doubt))
}

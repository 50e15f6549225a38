package gate

// The steps of decide that need no rule and no knowledge of paths: those for input that cannot be
// checked, for the mode, for the state of the sandbox, and for the limits of the agent's own sandbox.

import (
	"cmp"

	"loopsh/gate/action"
)

// unreadable asks if the settings, or a part of the line, could not be read.
func (j judge) unreadable(a *analysis) *outcome {
	if err := j.gate.Settings.Broken; err != nil {
		const hint = "the user has to mend the settings; until then nothing is allowed unasked"
		return askOnce(action.ByInput, "the settings cannot be read: "+err.Error(), hint)
	}
	if err := a.fx.Unexamined; err != nil {
		return askOnce(action.ByInput, err.Error(), "correct or simplify the line, and send it again")
	}
	return nil
}

// runsUnjudgedCommands asks about a line that would run commands which neither the gate nor the log would see.
func runsUnjudgedCommands(a *analysis) *outcome {
	if a.fx.RunsInput {
		const reason = "the line may run what is typed into it as commands, which would be neither judged nor logged"
		const hint = `end the line with plain "bash", whose commands are judged one by one, or add "< /dev/null"`
		return askOnce(action.ByInput, reason, hint)
	}
	// A sourced script can define a function of any name, and a rule for that name was not meant for it.
	if name := a.fx.EarlierFunction; name != "" && (a.needs != 0 || a.pathNeed) {
		reason := name + " is a function from an earlier line, and " + a.cause.String()
		return askOnce(action.ByInput, reason, "send the function's commands as a line")
	}
	return nil
}

// forbidden denies what plan mode or the sandbox's settings rule out.
func (j judge) forbidden(a *analysis) *outcome {
	s := j.gate.Settings
	if s.Mode == action.Plan {
		if what := a.beyondReading(); what != "" {
			const hint = "finish the plan first; the user can then change the mode"
			return deny(action.ByMode, "plan mode only reads, and "+what, hint)
		}
	}
	if cause := a.causeOf(action.Host | action.Network); cause != "" && !s.Sandbox.AllowUnsandboxed {
		return deny(action.BySandbox, cause+", which allowUnsandboxedCommands: false forbids", hintStayInSandbox)
	}
	if a.Tool == action.Bash && s.Sandbox.Enabled && s.Sandbox.FailIfUnavailable && !j.gate.Sandbox {
		const reason = "the sandbox is unavailable, and failIfUnavailable is set"
		return deny(action.BySandbox, reason, "the user has to make the sandbox work")
	}
	return nil
}

// causeOf says why a line has one of the forbidden needs, or returns "". Whoever forbids the host means
// that no yes may let a line write outside the workspace or reach a credential, so those grants count as it.
func (a *analysis) causeOf(forbidden action.Needs) string {
	switch {
	case a.needs.Has(withRemote(forbidden)):
		return a.cause.String()
	case forbidden.Has(action.Host):
		return a.closedCause.String()
	}
	return ""
}

// withRemote adds Remote to needs that are restricted, if those have either of the two that it has a share of:
// the host's credentials, or the network.
func withRemote(restricted action.Needs) action.Needs {
	if restricted.Has(action.Host | action.Network) {
		return restricted | action.Remote
	}
	return restricted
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

// limitsDeny refuses a line that the agent's own sandbox would never have let out.
func (j judge) limitsDeny(a *analysis) *outcome {
	for _, limits := range j.gate.Settings.Limits {
		if limits.Sandbox == nil {
			continue
		}
		for _, hostname := range a.hostnames() {
			if limits.Sandbox.DeniedDomains.Covers(hostname) {
				return deny(action.BySandbox, hostname+" is a denied domain in "+limits.Source, hintStayInSandbox)
			}
		}
		if cause := a.causeOf(limits.Sandbox.Forbidden); cause != "" {
			return deny(action.BySandbox, cause+", which "+limits.Source+" forbids", hintStayInSandbox)
		}
	}
	return nil
}

// limitsAsk leaves it to the person, not to a rule, the mode or the reviewer, to lift the agent's network limits.
func (j judge) limitsAsk(a *analysis) *outcome {
	for _, limits := range j.gate.Settings.Limits {
		if limits.Sandbox != nil && a.needs.Has(withRemote(limits.Sandbox.Asked)) {
			reason := a.cause.String() + ", where the network limits of " + limits.Source + " do not hold"
			return askOnce(action.BySandbox, reason, "")
		}
	}
	return nil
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

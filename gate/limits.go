package gate

import "loopsh/gate/action"

// agentLimits are the limits of an agent's own sandbox, which loopsh enforces in its place.
type agentLimits []action.Limits

// denies refuses a line that the agent's own sandbox would never have let out.
func (all agentLimits) denies(a *analysis) *outcome {
	for _, limits := range all {
		if limits.Sandbox == nil {
			continue
		}
		for _, cmd := range a.commands {
			for _, hostname := range cmd.Hostnames {
				if limits.Sandbox.DeniedDomains.Covers(hostname) {
					return deny(action.BySandbox, hostname+" is a denied domain in "+limits.Source, hintStayInSandbox)
				}
			}
		}
		if a.needs.Has(limits.Sandbox.Forbidden) {
			return deny(action.BySandbox, a.cause.String()+", which "+limits.Source+" forbids", hintStayInSandbox)
		}
	}
	return nil
}

// asks leaves it to the person, not to a rule, the mode or the reviewer, to lift the agent's network limits.
func (all agentLimits) asks(a *analysis) *outcome {
	for _, limits := range all {
		if limits.Sandbox != nil && a.needs.Has(limits.Sandbox.Asked) {
			reason := a.cause.String() + ", where the network limits of " + limits.Source + " do not hold"
			return askOnce(action.BySandbox, reason, "")
		}
	}
	return nil
}

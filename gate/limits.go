package gate

import (
	"slices"

	"loopsh/gate/action"
)

// deniedByLimits denies a line that the agent's own sandbox would never have let out.
func (c *trial) deniedByLimits() *ruling {
	deny := func(reason string) *ruling {
		const hint = "do the work inside the sandbox"
		return &ruling{decision: action.Deny, stage: action.BySandbox, reason: reason, hint: hint}
	}
	for _, limits := range c.Settings.Limits {
		box := limits.Sandbox
		if box == nil {
			continue
		}
		for _, cmd := range c.commands {
			if at := slices.IndexFunc(cmd.Hostnames, box.DeniedDomains.Covers); at >= 0 {
				return deny(cmd.Hostnames[at] + " is a denied domain in " + limits.Source)
			}
		}
		if c.needs.Has(box.Forbidden) {
			return deny(c.need + ", which " + limits.Source + " forbids")
		}
	}
	return nil
}

// askedByLimits keeps rules, modes and the reviewer from letting a line past the agent's own list of hosts.
func (c *trial) askedByLimits() *ruling {
	for _, limits := range c.Settings.Limits {
		if limits.Sandbox != nil && c.needs.Has(limits.Sandbox.Asked) {
			reason := c.need + ", where the network limits of " + limits.Source + " do not hold"
			return &ruling{decision: action.Ask, stage: action.BySandbox, reason: reason, once: true}
		}
	}
	return nil
}

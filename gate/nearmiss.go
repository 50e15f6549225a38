package gate

import (
	"cmp"
	"slices"

	"loopsh/gate/action"
	"loopsh/gate/effects"
	"loopsh/gate/rules"
)

// nearMiss tells a person who expects a rule to cover the action why it does not, or returns "".
func (c *trial) nearMiss() string {
	if note := c.waitingRule(); note != "" {
		return note
	}
	own := c.allow.For(action.Bash)
	if c.Tool != action.Bash || len(own) == 0 {
		return ""
	}
	rule, obstacle := c.nearestRule(own)
	if rule == nil || obstacle == "" {
		return ""
	}
	return rule.Text + " does not cover it: " + obstacle
}

// waitingRule says which rule would let the action through once the project is trusted, or returns "".
func (c *trial) waitingRule() string {
	waiting := c.Settings.WaitingRules()
	if len(waiting) == 0 {
		return ""
	}
	trusting := *c
	trusting.allow = newAllowance(slices.Concat(c.allow.List, waiting), c.places)
	rule := trusting.allowingRule()
	if rule == nil {
		return ""
	}
	return rule.Text + " would allow it, but the project's rules wait for loopsh trust"
}

// nearestRule returns a Bash rule that matches the words of the line or of one of its commands, and its obstacle.
func (c *trial) nearestRule(own rules.List) (*rules.Rule, string) {
	if rule := c.lineRule(own); rule != nil {
		return rule, c.planted()
	}
	if rule := own.Exact(c.Input); rule != nil && !c.spelledOut() {
		return rule, "a link, a glob or the working folder makes the line reach more than it spells out"
	}
	if rule, obstacle := c.variableRule(own); rule != nil {
		return rule, obstacle
	}
	if rule, obstacle := c.chainRule(own); rule != nil {
		return rule, obstacle
	}
	const mostCommands = 200
	index := own.Index()
	for _, cmd := range c.fx.Commands[:min(len(c.fx.Commands), mostCommands)] {
		near := index.NearCommand(cmd)
		part := c.part(&effects.Effects{Commands: []*effects.Command{cmd}, Doubts: c.fx.Doubts, Simple: true})
		covering := part.commandRuleIn(near)
		rule, obstacle := near.Nearest(cmd)
		switch {
		case covering == nil && rule == nil, !c.fx.Simple && part.passesWithoutRule():
		case covering == nil:
			return rule, cmp.Or(obstacle, part.obstacle(rule))
		case !c.fx.Simple && !c.each:
			return covering, "the rule is for one command, and the line chains, substitutes or redirects"
		}
	}
	return nil, ""
}

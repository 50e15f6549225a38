package gate

import (
	"cmp"
	"slices"

	"loopsh/gate/action"
	"loopsh/gate/rules"
)

// nearMiss tells a person who expects a rule to cover the action why it does not, or returns "".
func (s ruleSuggester) nearMiss(a *analysis) string {
	if waiting := s.settings.WaitingRules(); len(waiting) > 0 {
		trusting := s.matcherFor(slices.Concat(s.current.rules, waiting), s.current.eachCommand)
		if rule := trusting.match(a); rule != nil {
			return rule.Text + " would allow it, but the project's rules wait for loopsh trust"
		}
	}
	if a.Tool != action.Bash || len(s.current.bashRules()) == 0 {
		return ""
	}
	rule, obstacle := nearestRule(s.current, a)
	if rule == nil || obstacle == "" {
		return ""
	}
	return rule.Text + " does not cover it: " + obstacle
}

// nearestRule returns a Bash rule that matches the words of the line or of one of its commands, and its obstacle.
func nearestRule(m allowMatcher, line *analysis) (rule *rules.Rule, obstacle string) {
	list := m.bashRules()
	if rule := m.lineRule(line); rule != nil {
		return rule, agentCode(line)
	}
	if rule := list.Exact(line.Input); rule != nil && !m.spelledOut(line) {
		return rule, "a link, a glob or the working folder makes the line reach more than it spells out"
	}
	if rule, obstacle := m.variableRule(line, list); rule != nil {
		return rule, obstacle
	}
	if rule, obstacle := m.chainRule(line, list); rule != nil {
		return rule, obstacle
	}
	index := list.Index()
	compound := !line.fx.Simple
	for _, cmd := range line.fx.Commands[:min(len(line.fx.Commands), maxCommandsTried)] {
		fx := commandAlone(cmd)
		fx.Doubts = line.fx.Doubts
		part := m.needs.part(line, fx)
		near := index.NearCommand(cmd)
		covering := m.commandRule(part, near)
		matching, obstacle := near.Nearest(cmd)
		switch {
		case covering == nil && matching == nil:
			continue
		case compound && m.policy.passesWithoutRule(part):
			continue // this is not the command that asks
		case covering == nil:
			return matching, cmp.Or(obstacle, m.obstacle(part, matching))
		case compound && !m.eachCommand:
			return covering, "the rule is for one command, and the line chains, substitutes or redirects"
		}
	}
	return nil, ""
}

package gate

import (
	"cmp"

	"loopsh/gate/effects"
	"loopsh/gate/rules"
)

// chainRule returns the rule that spells out a compound line, as Bash(docker logs * | grep *) does.
// If none covers the line, it returns the first whose words match, with its obstacle.
func (m allowMatcher) chainRule(line *analysis, list rules.List) (rule *rules.Rule, obstacle string) {
	for i := range list {
		links := list[i].Links(line.fx.Chain)
		if links == nil {
			continue
		}
		matches, why := m.matchChain(line, links)
		if matches && why == "" {
			return &list[i], ""
		}
		if matches && rule == nil {
			rule, obstacle = &list[i], why
		}
	}
	return rule, obstacle
}

// matchChain tries each command of the line on its own link of a rule.
// It reports whether all their words match, and the first obstacle.
func (m allowMatcher) matchChain(line *analysis, links rules.List) (matches bool, obstacle string) {
	for _, cmd := range line.fx.Commands {
		link, subject := links.LinkFor(cmd, line.fx.Chain)
		if link == nil {
			return false, "" // a redirection made this command, as one to /dev/tcp does
		}
		matches, why := m.matchLink(line, link, subject)
		if !matches {
			return false, ""
		}
		obstacle = cmp.Or(obstacle, why)
	}
	if obstacle == "" && !m.spelledOut(line) {
		obstacle = "what takes the line out of the sandbox is not in its text"
	}
	redirections := m.needs.part(line, withoutCommands(line.fx))
	return true, cmp.Or(obstacle, m.obstacle(redirections, &links[0]))
}

// matchLink is matchChain for one command. link is a list of one rule.
func (m allowMatcher) matchLink(line *analysis, link rules.List, cmd *effects.Command) (matches bool, obstacle string) {
	part := m.needs.part(line, commandAlone(cmd))
	// The star in Bash(* | head) is there for the pipe. It must not allow every command.
	if link[0].OnlyWildcard() && !m.policy.passesWithoutRule(part) && m.commandRule(part, m.bashRules()) == nil {
		return true, "a wildcard alone grants " + cmd.Name + " nothing"
	}
	if m.commandRule(part, link) == nil {
		rule, why := link.Nearest(cmd)
		if rule == nil {
			return false, ""
		}
		return true, cmp.Or(why, m.obstacle(part, rule))
	}
	// A wildcard must not choose the code that runs with another command's need.
	choosesCode := link[0].HasWildcard() && (cmd.ProjectCode || !link[0].NamesWhatRuns(cmd))
	if choosesCode && codeGainsNeeds(line, part) {
		return true, cmd.Name + " could run any code with the needs of the rest of the line"
	}
	return true, ""
}

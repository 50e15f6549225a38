package gate

import (
	"cmp"

	"loopsh/gate/action"
	"loopsh/gate/effects"
	"loopsh/gate/rules"
)

// chainRule returns the rule that spells out a compound line, as
// Bash(docker logs * | grep *) does. If none covers the line, it returns the
// first whose words match, and the obstacle.
func (c *trial) chainRule(own rules.List) (rule *rules.Rule, obstacle string) {
	for i := range own {
		links := own[i].Links(c.fx.Chain)
		if links == nil {
			continue
		}
		matches, why := c.coveredBy(links)
		if matches && why == "" {
			return &own[i], ""
		}
		if matches && rule == nil {
			rule, obstacle = &own[i], why
		}
	}
	return rule, obstacle
}

// coveredBy tries each command of the line on its own link of a rule. It
// reports whether all their words match, and the first obstacle.
func (c *trial) coveredBy(links rules.List) (matches bool, obstacle string) {
	for _, cmd := range c.fx.Commands {
		link, subject := links.LinkFor(cmd, c.fx.Chain)
		if link == nil {
			return false, "" // a redirection made this command, as one to /dev/tcp does
		}
		matches, why := c.coveredByLink(link, subject)
		if !matches {
			return false, ""
		}
		obstacle = cmp.Or(obstacle, why)
	}
	if obstacle == "" && !c.spelledOut() {
		obstacle = "what takes the line out of the sandbox is not in its text"
	}
	redirections := c.part(&effects.Effects{Files: c.fx.Files, Doubts: c.fx.Doubts})
	return true, cmp.Or(obstacle, redirections.obstacle(&links[0]))
}

func (c *trial) coveredByLink(link rules.List, cmd *effects.Command) (matches bool, obstacle string) {
	part := c.part(&effects.Effects{Commands: []*effects.Command{cmd}, Simple: true})
	// The star in Bash(* | head) is there for the pipe. It must not allow every command.
	if link[0].OnlyWildcard() && !part.passesWithoutRule() && part.commandRule() == nil {
		return true, "a wildcard alone grants " + cmd.Name + " nothing"
	}
	if part.commandRuleIn(link) == nil {
		rule, why := link.Nearest(cmd)
		if rule == nil {
			return false, ""
		}
		return true, cmp.Or(why, part.obstacle(rule))
	}
	// A wildcard must not choose the code that runs with a neighbour's need.
	choosesCode := link[0].HasWildcard() && (cmd.Project || !link[0].NamesWhatRuns(cmd))
	if choosesCode && c.lends(part) && part.runsProjectCode() {
		return true, cmd.Name + " could run any code with the needs of the rest of the line"
	}
	return true, ""
}

// part returns the trial of a part of the line, which runs where the whole line does.
func (c *trial) part(fx *effects.Effects) *trial {
	part := c.about(fx)
	part.confined = c.confined
	return part
}

// lends reports whether a part would run with a need that only the rest of the line has.
func (c *trial) lends(part *trial) bool {
	return c.sandbox && c.needs&^part.needs != 0 && !part.needs.Has(action.Host)
}

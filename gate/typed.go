package gate

import "loopsh/gate/action"

// runsUnjudged asks about a line that would run commands which neither the gate nor the log would see.
func (c *trial) runsUnjudged() *ruling {
	ask := func(reason, hint string) *ruling {
		return &ruling{decision: action.Ask, stage: action.ByInput, reason: reason, hint: hint, once: true}
	}
	if c.fx.RunsInput {
		return ask("the line may run what is typed into it as commands, which would be neither judged nor logged",
			`end the line with plain "bash", whose commands are judged one by one, or add "< /dev/null"`)
	}
	// A sourced script can define a function of any name, and a rule for that name did not mean it.
	if name := c.fx.EarlierFunction; name != "" && c.needs != 0 {
		return ask(name+" is a function from an earlier line, and "+c.need, "send the function's commands as a line")
	}
	return nil
}

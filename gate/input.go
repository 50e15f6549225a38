package gate

// The steps for input that the gate cannot see, and so cannot check against the rules.

import "loopsh/gate/action"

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
	if name := a.fx.EarlierFunction; name != "" && a.needs != 0 {
		reason := name + " is a function from an earlier line, and " + a.cause.String()
		return askOnce(action.ByInput, reason, "send the function's commands as a line")
	}
	return nil
}

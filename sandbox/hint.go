package sandbox

import (
	"cmp"

	"loopsh/sandbox/egress"
	"loopsh/sandbox/internal/plan"
)

// A hint says what the sandbox blocked, and the way forward. It is empty if the sandbox is not to blame.
type hint string

// withNeed is the way forward that asks for a need.
func withNeed(need string) string { return "put LOOPSH_NEEDS=" + need + " in front of the line" }

// The evidence is what is known of a confined line that has ended.
//
// The line's output only raises a suspicion, since it may quote an error or report one that has another cause.
// A hint is given when the plan, the host or the kernel bears that out.
type evidence struct {
	line plan.Line
	// command is bash's arguments, and so holds the text of the line.
	command string
	failed  bool
	// messages are the lines of output that may report an error, the last first.
	messages []message
	// notes are what the line is told anyway.
	notes []string
	// callerEnv is the environment before it was scrubbed, and withheld are the secret variables in it.
	callerEnv Env
	withheld  []string
	// refusal is the proxy's, if it made one while the line ran.
	refusal *egress.Refusal
	// mounts is false where the sandbox forbids a path instead of leaving it out.
	mounts bool

	// The rest is costly, and is fetched only when a message calls for it.
	plan    func() plan.Plan
	attempt func() attempt
	// hostPorts are the open ports of the host's loopback, and gpus its devices.
	hostPorts func() []uint16
	gpus      func() []string
}

// A cause is one way in which the sandbox makes a program fail.
type cause struct {
	// signs are parts of the error messages that it leads to, in lower case.
	signs []string
	// confirm returns the hint for a message with one of the signs, if this was the cause.
	confirm func(*evidence, message) hint
}

var causes = []cause{
	{socketSigns, (*evidence).socket},
	{serviceSigns(), (*evidence).service},
	{loginSigns, (*evidence).login},
	{gpuSigns, (*evidence).gpu},
	{unsavedSigns, (*evidence).unsaved},
	{writeSigns, (*evidence).write},
	{busySigns, (*evidence).busy},
	{crossDeviceSigns, (*evidence).moveOfRepository},
	{crossDeviceSigns, (*evidence).moveOfCopy},
	{crossDeviceSigns, (*evidence).crossDevice},
	{overwriteSigns, (*evidence).overwrite},
	{deniedSigns, (*evidence).denied},
	{missingSigns, (*evidence).missing},
	{moduleSigns, (*evidence).module},
	{refusedSigns, (*evidence).localPort},
	{proxySigns, (*evidence).proxy},
	{offlineSigns, (*evidence).offline},
	{unauthorizedSigns, (*evidence).registry},
}

// allSigns returns what makes a line of output worth a look.
func allSigns() (signs []string) {
	for _, c := range causes {
		signs = append(signs, c.signs...)
	}
	return signs
}

// hint returns the cause of the last error that the sandbox is to blame for, as that is the likeliest to be fatal.
func (e *evidence) hint() hint {
	for _, m := range e.messages {
		for _, c := range causes {
			if !m.has(c.signs...) {
				continue
			}
			if found := c.confirm(e, m); found != "" {
				return found
			}
		}
		if found := e.variable(m); found != "" {
			return found
		}
	}
	if e.failed && e.refusal != nil && !e.line.Reach.ReadOnly {
		return e.refused()
	}
	return cmp.Or(e.expandedVariable(), e.huskyNotInstalled())
}

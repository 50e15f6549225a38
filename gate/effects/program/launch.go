package program

import (
	"slices"
	"strings"
)

// launchScript records shell text that the call runs, with its $0, $1 and so on.
func (c *call) launchScript(text Word, args ...Word) {
	c.Launches = append(c.Launches, Launch{Script: &text, Args: args})
}

// launchUnknown records that the call runs a command that its words do not show.
func (c *call) launchUnknown() { c.launchScript(Unknown(Single)) }

// launch records that the call runs command, which is the end of its arguments.
func (c *call) launch(l Launch, command []operand) {
	l.Args = wordsOf(command)
	c.Launches = append(c.Launches, l)
	if len(command) == 0 {
		return
	}
	c.launchedAt = command[0].at
	// Which of the launched words are data is for that command's entry to say.
	c.Blanked = c.Blanked[:c.launchedAt+1]
	if c.Prefix > 0 {
		c.Prefix = c.launchedAt + 1
	}
}

// launchWithEnv is launch for env and sudo, which take NAME=value words in front of the command. To any other
// wrapper such a word is the program's name.
func (c *call) launchWithEnv(l Launch, command []operand) {
	for len(command) > 0 && strings.Contains(command[0].Start(), "=") && command[0].Shape != Spread {
		l.Env = append(l.Env, command[0].Word)
		command = command[1:]
	}
	c.launch(l, command)
}

// wrap launches the operands, after the first skip of them, as a command.
func (c *call) wrap(via Via, skip int) {
	if len(c.operands) > skip && c.operands[skip].Text == "--" {
		skip++
	}
	if len(c.operands) <= skip {
		c.Prefix = 0 // a rule for the bare wrapper would cover all that it can run
		return
	}
	for _, o := range c.operands[:skip] {
		if o.Shape == Spread {
			c.launchUnknown()
		}
	}
	if via == Elevator {
		c.launchWithEnv(Launch{Via: via}, c.operands[skip:])
	} else {
		c.launch(Launch{Via: via}, c.operands[skip:])
	}
}

// wrapAlternatives adds the commands that a wrapper runs if its unlisted options take values: "tool -x a b" runs
// "a b" or "b". For a Runner they become spellings only. Deny rules then see them, and an allow rule for the runner
// still covers the call.
func (c *call) wrapAlternatives(e *entry) {
	const maxAlternatives = 4
	reading := c
	for range maxAlternatives {
		if !reading.firstOperandMayBeValue(e) {
			return
		}
		reading = &call{args: c.args, next: reading.operands[0].at + 1}
		reading.Blanked = slices.Clone(c.args)
		reading.parse(e)
		reading.restAreOperands()
		reading.wrap(*e.wraps, e.skip)
		for _, l := range reading.Launches {
			if l.Via == Runner {
				c.Spellings = append(c.Spellings, l.Args)
			} else {
				c.Launches = append(c.Launches, l)
			}
		}
	}
}

func (c *call) firstOperandMayBeValue(e *entry) bool {
	if !c.ambiguous || len(c.operands) < 2 || c.dashes >= 0 {
		return false
	}
	last := c.options[len(c.options)-1]
	return e.role(last.name) == unlisted && last.value.Text == ""
}

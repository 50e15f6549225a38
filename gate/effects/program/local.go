package program

import "slices"

// wantsHelp reports whether the call only asks for its usage or version.
func (c *call) wantsHelp(e *entry) bool {
	last := c.args[len(c.args)-1].Text
	if len(c.args) == 2 && listed("--version -version", last) {
		return true
	}
	if c.Git != nil && c.printsUsage(last) && c.has(last) {
		return true
	}
	if len(c.options) != 1 || c.options[0].name != last || !c.named(last).Is("--help") {
		return false
	}
	// For git, --help after further words may be a path or a value.
	if c.Acts || len(c.Launches) > 0 || (c.entries[0].names == "git" && len(c.args) > 3) {
		return false
	}
	return !c.passesOptionsOn(e)
}

// passesOptionsOn reports whether an option at the end may be meant for another program, as in "docker run tool --help".
func (c *call) passesOptionsOn(e *entry) bool {
	if e.exact {
		return len(c.operands) > e.verbs
	}
	beforeLastOperand := c.args[:len(c.args)-2]
	return slices.ContainsFunc(beforeLastOperand, func(word Word) bool { return listed("run exec ssh", word.Text) })
}

// isLocal reports whether the call begins with words under which the program has no need.
func (c *call) isLocal() bool {
	local := c.entries[0].local
	if local == "" || len(c.args) < 2 {
		return false
	}
	first := c.args[1].Text
	return listed(local, first) || (len(c.args) > 2 && listed(local, first+":"+c.args[2].Text))
}

// localWith returns a refinement under which any of the options takes the call's needs away.
func localWith(options string) func(*call) {
	return func(c *call) {
		if c.has(options) {
			c.Needs = 0
		}
		c.assign(c.operands, Named)
	}
}

// localWithoutOperands is for a command that prints a setting when it is given no new value.
func localWithoutOperands(c *call) {
	if len(c.operands) == 0 {
		c.Needs = 0
	}
}

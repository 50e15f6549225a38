package program

// onlyAsksForHelp reports whether the call only prints its usage or version, and so has no needs.
func (c *call) onlyAsksForHelp(e *entry) bool {
	last := c.args[len(c.args)-1].Text
	if len(c.args) == 2 && listed("--version -version", last) {
		return true
	}
	if c.Git != nil && c.printsUsage(last) && c.has(last) {
		return true
	}
	if len(c.options) != 1 || c.options[0].name != last || !c.optionNamed(last).Is("--help") {
		return false
	}
	// For git, --help after further words may be a path or a value.
	if c.RunsAnything || len(c.Launches) > 0 || (c.entries[0].names == "git" && len(c.args) > 3) {
		return false
	}
	return !c.passesOptionsOn(e)
}

// passesOptionsOn reports whether a final option may be meant for another program, as in "docker run tool --help".
func (c *call) passesOptionsOn(e *entry) bool {
	if e.exactRule {
		return len(c.operands) > e.ruleOperands
	}
	beforeLastOperand := c.args[:len(c.args)-2]
	return containsAny(beforeLastOperand, "run exec ssh")
}

// printsUsage reports whether an option only makes the program describe itself. A git command's --help starts man or
// a browser, and its -h may mean something else beside other arguments.
func (c *call) printsUsage(name string) bool {
	if c.Git != nil {
		return name == "-h" && len(c.args) == 3
	}
	return name == "--help" || name == "--version"
}

// startsWithNoNeeds reports whether the first argument, or the first two, are in the program's noNeeds list.
func (c *call) startsWithNoNeeds() bool {
	list := c.entries[0].noNeeds
	return listed(list, c.argText(1)) || listed(list, c.argText(1)+":"+c.argText(2))
}

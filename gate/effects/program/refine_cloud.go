package program

import "slices"

// clearNeeds is for a subcommand that works locally, and so does not inherit its program's needs.
func clearNeeds(c *call) { c.Needs = 0 }

// aws needs nothing to show its manual, which it does when the last word is "help".
func aws(c *call) {
	count := len(c.operands)
	if count > 0 && count <= 3 && len(c.options) == 0 && c.operands[count-1].Text == "help" {
		c.Needs = 0
	}
	c.addOperands(c.operands, Named)
}

// helm needs nothing to render or show a chart that is given as a path.
func helm(c *call) {
	renders := listed("template show inspect", c.subcommand)
	localChart := slices.ContainsFunc(c.operands, func(o operand) bool { return looksLikePath(o.Text) })
	if renders && localChart && !c.has("--validate --dependency-update --dry-run --repo") {
		c.Needs = 0
	}
	c.addOperands(c.operands, Named)
}

// compose deletes the data of containers if it is told to take their volumes down with them.
func compose(c *call) {
	if c.hasOperand("down") {
		c.guard("--volumes")
	}
	c.addOperands(c.operands, Named)
}

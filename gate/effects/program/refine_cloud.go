package program

import (
	"slices"
	"strings"
)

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

// ghAPI reads the files that gh api sends for -F name=@file.
func ghAPI(c *call) {
	if method := c.lastValue("-X --method", ""); strings.EqualFold(method, "DELETE") {
		c.Irreversible = method
	}
	for _, field := range c.valuesOf("-F --field") {
		if _, file, ok := strings.Cut(field.Text, "=@"); ok {
			c.addFile(field.withText(file), Read)
		}
	}
}

// gh marks the commands of gh and glab that change the local repository.
func gh(c *call) {
	switch c.subcommand {
	case "pr checkout", "mr checkout", "repo sync":
		c.Git = &GitUse{Writes: true}
		c.guard("--force")
	case "pr create", "pr merge", "pr close", "mr create", "mr merge", "issue develop",
		"repo create", "repo fork", "repo rename", "repo set-default":
		c.MayWriteRepository = true
	}
	if len(c.operands) > 1 {
		c.addOperands(c.operands[1:], Named)
	}
}

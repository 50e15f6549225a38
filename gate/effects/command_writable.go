package effects

// This file recognises the commands that test whether a file is writable.

import (
	"slices"

	"loopsh/gate/effects/program"
)

// comparisons are the operators of test that stand between two operands.
var comparisons = []string{"=", "==", "!=", "<", ">", "-eq", "-ne", "-lt", "-le", "-gt", "-ge", "-nt", "-ot", "-ef"}

// testsWritable reports whether c may be "test -w" or "find -writable".
func testsWritable(c *Command) bool {
	args := c.Words[1:]
	switch c.Name {
	case "test":
		return c.Unsure || hasWritableOperator(args)
	case "[":
		return c.Unsure || hasWritableOperator(args[:max(0, len(args)-1)])
	case "find", "gfind":
		return c.Unsure || slices.Contains(args, program.Lit("-writable"))
	}
	return false
}

// hasWritableOperator reports whether -w may be an operator among the arguments of test.
func hasWritableOperator(args []program.Word) bool {
	for len(args) > 1 { // the last argument is never an operator
		first := args[0]
		mayBecomeIt := !first.Known() && slices.Contains([]string{"", "-", "-w"}, first.Start())
		switch {
		case len(args) > 2 && slices.Contains(comparisons, args[1].Text) && args[2].Text != ")":
			args = args[3:]
		case first.Text == "-w" || mayBecomeIt:
			return true
		default:
			args = args[1:]
		}
	}
	return false
}

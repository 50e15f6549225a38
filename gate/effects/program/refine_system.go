package program

import (
	"slices"
	"strings"

	"loopsh/gate/action"
)

// sysctl needs the host only to change a value.
func sysctl(c *call) {
	mayAssign := func(o operand) bool { return !o.Known() || strings.Contains(o.Text, "=") }
	if !slices.ContainsFunc(c.operands, mayAssign) && !c.has("-w -p -f --write --load --system") {
		c.Needs = 0
	}
}

// maySaveRules reports whether a word may be the option --save of "loopsh audit stats".
func maySaveRules(word Word) bool {
	name, _, _ := strings.Cut(word.Text, "=")
	return !word.Known() || listed("-save --save", name)
}

// loopsh sets ControlsLoopsh for every call of loopsh or loopcode, except those that only report.
func loopsh(c *call) {
	first, second := c.argText(1), c.argText(2)
	subcommandHelp := len(c.args) == 3 && second == "--help"
	switch {
	case listed("--help -h --version", first) && second == "", first == "auto-review" && second == "defaults":
	case c.Name == "loopcode":
		// Any other word is the start of a prompt.
		c.ControlsLoopsh = !subcommandHelp || !listed("app auto-review", first)
	case first == "help", subcommandHelp && c.args[1].Known() && !strings.ContainsAny(first, "/.-"):
	case listed("check permissions", first):
		c.markAllData()
		c.Prefix = 2
	case first == "audit" && !listed("tail sessions", second) && slices.ContainsFunc(c.args[2:], maySaveRules):
		c.ControlsLoopsh = true
	case listed("audit diff doctor", first), listed("mode approve", first) && second == "":
		c.Needs = action.Host // what they report on is hidden from the sandbox
		c.Prefix = 2
	default:
		c.ControlsLoopsh = true
	}
}

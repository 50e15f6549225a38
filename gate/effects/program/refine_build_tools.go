package program

import (
	"path"
	"slices"
	"strings"
)

// isCheckName reports whether a script or target has a name that projects give their checks, such as "test:unit".
func isCheckName(name string) bool {
	first, rest, _ := strings.Cut(name, ":")
	return listed("test tests lint check typecheck type-check vet", first) &&
		(rest == "" || listed("unit integration ci all types coverage check", rest))
}

// classifyTask makes the call a Checker if the task that it runs is named like a check.
func (c *call) classifyTask(name string) {
	if isCheckName(name) && !c.Unsure && c.Doubt == "" {
		c.Kind = Checker
	}
}

// runTask is for "npm run NAME" and the like.
func runTask(c *call) {
	if len(c.operands) == 0 {
		return
	}
	name := c.firstOperand()
	isSourceFile := strings.Contains(name, ".") && strings.HasSuffix(name, "s") // .js, .ts, .mjs and so on
	if isSourceFile || strings.Contains(name, "/") {
		c.Prefix = 0 // "bun run main.ts" is an interpreter
	} else {
		c.classifyTask(name)
	}
	taskArguments(c)
}

// taskArguments records the arguments that a task passes on to its tool. It doubts those with which a check would
// change files or run other code.
func taskArguments(c *call) {
	const unsafe = "--fix --write -u --update --updateSnapshot --script-shell --node-options :::"
	for _, arg := range c.args[1:] {
		if name, _, _ := strings.Cut(arg.Text, "="); listed(unsafe, name) {
			c.doubt(name)
		}
	}
	if c.dashes < 0 || c.dashes == len(c.operands) {
		c.addOperands(c.operands, Named)
		return
	}
	// What follows "--" holds the tool's own options.
	c.addOperands(c.operands[:c.dashes], Named)
	c.next = c.operands[c.dashes].at
	c.parseScriptArguments()
}

// buildTargets is for make and the like, whose operands are targets and variables.
func buildTargets(c *call) {
	const maxSpellings = 32
	if c.buildsOnlyChecks() {
		c.Kind = Checker
	}
	c.RunsAnything = c.has("-E --eval")
	program := Lit(path.Base(c.args[0].Text))
	for _, o := range c.operands {
		if strings.ContainsAny(o.Text, "=/.") || !o.Known() {
			c.addFile(o.Word, Named)
		}
		if name, _, assigns := strings.Cut(o.Text, "="); assigns {
			c.ControlsLoopsh = c.ControlsLoopsh || IsControlVariable(name)
			changesShell := listed("SHELL .SHELLFLAGS MAKE MAKEFLAGS", strings.TrimRight(name, ":+?"))
			runsCommand := strings.HasSuffix(name, "!") || strings.Contains(o.Text, "$(shell")
			c.RunsAnything = c.RunsAnything || changesShell || runsCommand
		}
		// To a rule, each target is a command of its own: "make lint deploy" does "make deploy".
		if len(c.Spellings) < maxSpellings {
			c.Spellings = append(c.Spellings, append([]Word{program}, c.args[o.at:]...))
		}
	}
}

// buildsOnlyChecks reports whether every target is named like a check, and no option or variable changes what it does.
func (c *call) buildsOnlyChecks() bool {
	const harmless = "-j -k -s -q -B -C -o --offline --quiet --silent --tests -pl"
	otherOption := slices.ContainsFunc(c.options, func(o option) bool {
		return !listed(harmless, o.name) && !strings.HasPrefix(o.name, "-Dtest")
	})
	otherOperand := slices.ContainsFunc(c.operands, func(o operand) bool {
		return !isCheckName(o.Text) && !allDigits(o.Text) && !listed("V=1 VERBOSE=1", o.Text)
	})
	return len(c.operands) > 0 && !otherOption && !otherOperand && !c.Unsure
}

// IsControlVariable reports whether setting the environment variable would change how loopsh itself behaves.
func IsControlVariable(name string) bool {
	return strings.HasPrefix(name, "LOOPSH_") && name != "LOOPSH_NEEDS"
}

// pytest empties the directory that --basetemp names.
func pytest(c *call) {
	for _, dir := range c.valuesOf("--basetemp") {
		c.addTree(dir, Delete, Filter{})
	}
	c.addOperands(c.operands, Named)
}

// formatter describes a tool that rewrites its operands under one of writeOptions. Otherwise it is a Checker under
// one of checkOptions, unless that has a value, as in --check=false.
func (c *call) formatter(checkOptions, writeOptions string) {
	if c.has(writeOptions) {
		c.addOperands(c.operands, Write)
		return
	}
	hasNoValue := func(value Word) bool { return value.Text == "" }
	if !c.Unsure && slices.ContainsFunc(c.valuesOf(checkOptions), hasNoValue) {
		c.Kind = Checker
	}
	c.addOperands(c.operands, Named)
}

func prettier(c *call)   { c.formatter("--check -c --check-only --diff --list-different", "--write -w") }
func gofmt(c *call)      { c.formatter("-l -d", "-w") }
func ruffFormat(c *call) { c.formatter("--check --diff", "") }

// tsc is a Checker under --noEmit, unless the next word may switch that off again.
func tsc(c *call) {
	c.formatter("--noEmit", "")
	if c.hasOperand("false null") {
		c.Kind = Other
	}
}

// installsHooks needs the host to install the hooks' tools too, since the user's git looks for them in the real home.
func installsHooks(c *call) {
	c.needsHostWith("--install-hooks")
	c.addOperands(c.operands, Named)
}

package program

import (
	"slices"
	"strings"
	"unicode"
)

// env is also for cross-env. With no command it prints the environment.
func env(c *call) {
	l := Launch{Via: Wrapper, Env: c.valuesOf("-u --unset")}
	for _, dir := range c.valuesOf("-C --chdir") {
		l.Dir = dir
	}
	if c.firstOperand() == "-" {
		c.operands = c.operands[1:]
		c.doubt("-i")
	}
	if split := c.valuesOf("-S --split-string"); len(split) > 0 {
		// To env, \_ is a space.
		text := Join(slices.Concat([]Word{Lit("env")}, split, wordsOf(c.operands)))
		c.launchScript(text.withText(strings.ReplaceAll(text.Text, `\_`, " ")))
		return
	}
	c.launchWithEnv(l, c.operands)
	if len(c.Launches[0].Args) == 0 && c.Kind == Reader {
		c.Kind = Inspector
	}
}

// arch prints the name of the processor. On macOS it also runs the command after its options.
func arch(c *call) {
	c.Prefix = 1
	if len(c.args) == 1 {
		return
	}
	c.doubt("arguments")
	for strings.HasPrefix(c.argText(c.next), "-") {
		option := c.shift()
		if listed("-arch -d -e", option.Text) {
			c.shift()
		}
	}
	c.restAreOperands()
	c.wrap(Launcher, 0)
}

// scriptCommand is for script(1). On the BSDs it runs the words after its file.
func scriptCommand(c *call) {
	if len(c.operands) == 0 {
		return
	}
	c.addFile(c.operands[0].Word, Write)
	if len(c.operands) > 1 {
		c.Launches = append(c.Launches, Launch{Args: c.args[c.operands[1].at:]})
	}
}

func watch(c *call) {
	if c.has("-x --exec") {
		c.wrap(Launcher, 0)
	} else {
		runsJoinedOperands(c)
	}
}

func sudo(c *call) {
	switch {
	case c.has("-e --edit"):
		c.Launches = nil
		c.addOperands(c.operands, Write)
	case len(c.operands) == 0 && c.has("-s -i --shell --login"):
		c.launchScript(c.takeInput())
	}
}

func su(c *call) {
	switch {
	case c.has("-u --user"):
		c.launch(Launch{Via: Elevator}, c.operands)
	case c.dashes >= 0 && c.hasOperand("-c"):
		runsEachOperand(c) // what follows "--" goes to the shell
	case len(c.Launches) == 0:
		c.launchScript(c.takeInput())
	}
}

func flock(c *call) {
	if len(c.operands) < 2 {
		return
	}
	c.addFile(c.operands[0].Word, Write)
	if len(c.operands) > 2 && listed("-c --command", c.operands[1].Text) {
		c.launchScript(c.operands[2].Word)
	} else {
		c.wrap(Launcher, 1)
	}
}

// runsJoinedOperands is for a program that joins its operands into one shell command.
func runsJoinedOperands(c *call) { c.launchScript(Join(wordsOf(c.operands))) }

// runsEachOperand is for a program that takes each operand as a shell command.
func runsEachOperand(c *call) {
	for _, o := range c.operands {
		c.launchScript(o.Word)
	}
}

// parallel appends an item to the command in front of ":::". With no command, the items are the commands.
func parallel(c *call) {
	end := slices.IndexFunc(c.operands, func(o operand) bool { return strings.HasPrefix(o.Text, ":::") })
	switch {
	case end == 0:
		c.operands = c.operands[1:]
		runsEachOperand(c)
	case len(c.operands) == 0:
		c.launchScript(c.takeInput())
	default:
		if end > 0 {
			c.operands = c.operands[:end]
		}
		c.launchScript(Join(wordsOf(c.operands)).Plus(Lit(` $1`)), Lit("parallel"), Unknown(Single))
	}
}

// rtk runs the command after it and shortens the output. It also has subcommands of its own.
func rtk(c *call) {
	switch {
	case listed("read smart", c.firstOperand()):
		c.addOperands(c.operands, Value, Read)
	case len(c.operands) > 1 && listed("test err proxy summary", c.firstOperand()):
		c.wrap(Runner, 1)
	default:
		c.wrap(Runner, 0)
	}
}

// xargs launches its command with the items from its input, as far as they are known.
func xargs(c *call) {
	command := wordsOf(c.operands)
	if len(command) == 0 {
		command = []Word{Lit("echo")}
	}
	input := c.takeInput()
	item := Unknown(Single)
	if input.Found != nil && !c.has("-a --arg-file") {
		item.Found = &Found{Roots: input.Found.Roots, Filter: input.Found.Filter, Split: true}
	}
	splitsAtSpaces := !c.has("-a --arg-file -0 --null -d --delimiter") && !strings.ContainsFunc(input.Text, splitsOddly)
	placeholders := c.valuesOf("-I -J -i --replace")
	switch {
	case len(placeholders) > 0:
		command = c.xargsReplace(command, placeholders[len(placeholders)-1], item)
	case input.Known() && splitsAtSpaces:
		if !c.hasOnly("-r -t --no-run-if-empty --verbose") {
			command = append(command, Unknown(Spread)) // it may divide the items among several calls
		}
		command = append(command, Lits(strings.Fields(input.Text))...)
	default:
		item.Shape = Spread
		command = append(command, item)
	}
	c.Launches = append(c.Launches, Launch{Args: command})
}

// xargsReplace returns command with item in the place of the placeholder that -I or -J gives.
func (c *call) xargsReplace(command []Word, placeholder, item Word) []Word {
	if !placeholder.Known() {
		c.launchUnknown()
	} else if placeholder.Text == "" {
		placeholder.Text = "{}"
	}
	if c.has("-J") {
		item.Shape = Spread
	}
	appends := c.xargsCancelsReplace() || (c.has("-J") && !slices.Contains(command[1:], placeholder))
	for i, word := range command {
		command[i] = word.replace(placeholder.Text, item)
	}
	if appends {
		command = append(command, Unknown(Spread))
	}
	return command
}

// xargsCancelsReplace reports whether xargs is given a count after -I, and so goes back to appending its items.
func (c *call) xargsCancelsReplace() (cancels bool) {
	for _, o := range c.options {
		if listed("-I -i --replace", o.name) {
			cancels = false
		} else if listed("-L -l --max-lines", o.name) || (listed("-n --max-args", o.name) && o.value.Text != "1") {
			cancels = true
		}
	}
	return cancels
}

// splitsOddly reports whether xargs and strings.Fields could differ over a character.
func splitsOddly(r rune) bool {
	return strings.ContainsRune(`'"\`, r) || (unicode.IsSpace(r) && !strings.ContainsRune(" \t\n", r))
}

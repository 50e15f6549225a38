package program

import (
	"slices"
	"strings"
	"unicode"
)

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
			c.script(Unknown(Single))
		}
	}
	if via == Elevator {
		c.launchAssigning(Launch{Via: via}, c.operands[skip:])
	} else {
		c.launch(Launch{Via: via}, c.operands[skip:])
	}
}

// wrapOtherwise adds the commands that a wrapper runs if the options that we do
// not list take values. A runner's are only spelled out for the deny rules, so
// that a rule which allows the runner still covers the call.
func (c *call) wrapOtherwise(e *entry) {
	const most = 4
	for reading, n := c, 0; n < most && reading.endsLoosely(e); n++ {
		reading = &call{args: c.args, next: reading.operands[0].at + 1}
		reading.Blanked = slices.Clone(c.args)
		reading.parse(e, true)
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

// endsLoosely reports whether the first operand may be the value of the option before it.
func (c *call) endsLoosely(e *entry) bool {
	if !c.unsettled || len(c.operands) < 2 || c.dashes >= 0 {
		return false
	}
	last := c.options[len(c.options)-1]
	return e.role(last.name) == unlisted && last.value.Text == ""
}

// launchAssigning is for env and sudo, which take NAME=value words in front of
// the command. To any other wrapper such a word is the program's name.
func (c *call) launchAssigning(l Launch, command []operand) {
	for ; len(command) > 0 && strings.Contains(command[0].Start(), "=") && command[0].Shape != Spread; command = command[1:] {
		l.Env = append(l.Env, command[0].Word)
	}
	c.launch(l, command)
}

func (c *call) launch(l Launch, command []operand) {
	l.Args = words(command)
	c.Launches = append(c.Launches, l)
	if len(command) > 0 {
		// What is data among the launched words is for that command's entry to say.
		c.Blanked = c.Blanked[:command[0].at+1]
		c.launchedAt = command[0].at
		if c.Prefix > 0 {
			c.Prefix = command[0].at + 1
		}
	}
}

func env(c *call) {
	l := Launch{Via: Wrapper, Env: c.valuesOf("-u --unset")}
	for _, dir := range c.valuesOf("-C --chdir") {
		l.Dir = dir
	}
	if len(c.operands) > 0 && c.operands[0].Text == "-" {
		c.operands = c.operands[1:]
		c.doubt("-i")
	}
	if split := c.valuesOf("-S --split-string"); len(split) > 0 {
		// To env, \_ is a space.
		text := Join(slices.Concat([]Word{Lit("env")}, split, words(c.operands)))
		c.script(Word{Text: strings.ReplaceAll(text.Text, `\_`, " "), Shape: text.Shape})
		return
	}
	c.launchAssigning(l, c.operands)
	if len(c.Launches[0].Args) == 0 && c.Kind == Reader {
		c.Kind = Inspector
	}
}

// arch names the processor, except that macOS's runs the command after its options.
func arch(c *call) {
	if c.Prefix = 1; len(c.args) == 1 {
		return
	}
	c.doubt("arguments")
	for c.next < len(c.args) && strings.HasPrefix(c.args[c.next].Text, "-") {
		if option := c.shift(); listed("-arch -d -e", option.Text) {
			c.shift()
		}
	}
	c.restAreOperands()
	c.wrap(Launcher, 0)
}

// typescript is script, which on the BSDs runs the words after its file.
func typescript(c *call) {
	if len(c.operands) == 0 {
		return
	}
	c.file(c.operands[0].Word, Write)
	if len(c.operands) > 1 {
		c.Launches = append(c.Launches, Launch{Args: c.args[c.operands[1].at:]})
	}
}

func watch(c *call) {
	if c.has("-x --exec") {
		c.wrap(Launcher, 0)
	} else {
		joinedScript(c)
	}
}

func sudo(c *call) {
	switch {
	case c.has("-e --edit"):
		c.Launches = nil
		c.assign(c.operands, Write)
	case len(c.operands) == 0 && c.has("-s -i --shell --login"):
		c.script(c.input())
	}
}

func su(c *call) {
	switch {
	case c.has("-u --user"):
		c.launch(Launch{Via: Elevator}, c.operands)
	case c.dashes >= 0 && slices.ContainsFunc(c.operands, func(o operand) bool { return o.Text == "-c" }):
		eachScript(c) // what follows "--" goes to the shell
	case len(c.Launches) == 0:
		c.script(c.input())
	}
}

// input returns what the call's standard input holds.
func (c *call) input() Word {
	c.TakesInput = true
	if c.stdin.Fed {
		return c.stdin.Text
	}
	return Unknown(Single)
}

func flock(c *call) {
	if len(c.operands) < 2 {
		return
	}
	c.file(c.operands[0].Word, Write)
	if len(c.operands) > 2 && listed("-c --command", c.operands[1].Text) {
		c.script(c.operands[2].Word)
	} else {
		c.wrap(Launcher, 1)
	}
}

func joinedScript(c *call) { c.script(Join(words(c.operands))) }

func eachScript(c *call) {
	for _, o := range c.operands {
		c.script(o.Word)
	}
}

func parallel(c *call) {
	end := slices.IndexFunc(c.operands, func(o operand) bool { return strings.HasPrefix(o.Text, ":::") })
	switch {
	case end == 0:
		c.operands = c.operands[1:]
		eachScript(c)
	case len(c.operands) == 0:
		c.script(c.input())
	default:
		if end > 0 {
			c.operands = c.operands[:end]
		}
		c.script(Join(words(c.operands)).Plus(Lit(` $1`)), Lit("parallel"), Unknown(Single))
	}
}

// outputFilter is rtk, which runs the command after it and shortens the output.
func outputFilter(c *call) {
	switch {
	case len(c.operands) > 0 && listed("read smart", c.operands[0].Text):
		c.assign(c.operands, Value, Read)
	case len(c.operands) > 1 && listed("test err proxy summary", c.operands[0].Text):
		c.wrap(Runner, 1)
	default:
		c.wrap(Runner, 0)
	}
}

func xargs(c *call) {
	command := words(c.operands)
	if len(command) == 0 {
		command = []Word{Lit("echo")}
	}
	item := Unknown(Single)
	if found := c.input().Found; found != nil && !c.has("-a --arg-file") {
		item.Found = &Found{Roots: found.Roots, Filter: found.Filter, Split: true}
	}
	if marks := c.valuesOf("-I -J -i --replace"); len(marks) > 0 {
		mark := marks[len(marks)-1]
		if !mark.Known() {
			c.script(Unknown(Single))
		} else if mark.Text == "" {
			mark.Text = "{}"
		}
		if c.has("-J") {
			item.Shape = Spread
		}
		appends := c.cancelsMark() || (c.has("-J") && !slices.Contains(command[1:], mark))
		for i, word := range command {
			command[i] = replaced(word, mark.Text, item)
		}
		if appends {
			command = append(command, Unknown(Spread))
		}
	} else if input := c.input(); input.Known() && !c.has("-a --arg-file -0 --null -d --delimiter") && !strings.ContainsFunc(input.Text, splitsOddly) {
		if slices.ContainsFunc(c.options, func(o option) bool { return !listed("-r -t --no-run-if-empty --verbose", o.name) }) {
			command = append(command, Unknown(Spread)) // it may divide them among several calls
		}
		for field := range strings.FieldsSeq(input.Text) {
			command = append(command, Lit(field))
		}
	} else {
		item.Shape = Spread
		command = append(command, item)
	}
	c.Launches = append(c.Launches, Launch{Args: command})
}

// cancelsMark reports whether xargs is given a count after -I, and so goes back to appending its items.
func (c *call) cancelsMark() (cancels bool) {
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

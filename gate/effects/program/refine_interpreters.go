package program

import "strings"

// shell records the script that a shell is given: the text after -c, its standard input, or a file. The gate parses
// the text as bash would, so the entries of other shells are of kind Other.
func shell(c *call) {
	options, letters, ok := c.shellOptions()
	if !ok {
		return
	}
	rest := c.args[c.next:]
	switch {
	case strings.Contains(letters, "c") && len(rest) > 0:
		c.Blanked = c.Blanked[:c.next]
		c.launchScript(rest[0], rest[1:]...)
	case len(rest) == 0 || strings.Contains(letters, "s") || listed("/dev/stdin /dev/fd/0", rest[0].Text):
		// A command in the script could read the same input, and so change what the shell runs next.
		c.doubt("a script on its standard input")
		c.launchScript(c.takeInput(), append([]Word{c.args[0]}, rest...)...)
	case !rest[0].Known() || strings.HasPrefix(rest[0].Text, "/dev/fd/"):
		c.TakesInput = rest[0].Shape == Spread // there may be no script at all
		c.launchUnknown()
	default:
		c.Kind = Other
		c.addFile(rest[0], Read)
		c.addFiles(rest[1:], Named)
		c.Script = rest
		return
	}
	c.Launches[0].Options = options
}

// shellOptions takes a shell's options. It returns them with their values, and the letters of the short ones. It
// reports false if the shell would only print its version or usage.
func (c *call) shellOptions() (options []string, letters string, ok bool) {
	for c.next < len(c.args) {
		arg := c.args[c.next]
		if arg.Text == "--" || arg.Text == "-" {
			c.next++
			break
		}
		if !arg.Known() || !hasAnyPrefix(arg.Text, "-", "+") {
			break
		}
		values := 0
		switch {
		case listed("--version --help", arg.Text):
			return nil, "", false
		case listed("--rcfile --init-file", arg.Text):
			values = 1
		case !strings.HasPrefix(arg.Text, "--"):
			values = strings.Count(strings.ToLower(arg.Text), "o") // as in "-eo pipefail" and "-O extglob"
			letters += arg.Text[1:]
		}
		for end := min(c.next+1+values, len(c.args)); c.next < end; c.next++ {
			options = append(options, c.args[c.next].Text)
		}
	}
	return options, letters, true
}

var pythonOptions = entry{flags: "*", values: "-W -X -m --check-hash-based-pycs", code: "-c"}

// python treats "python -m pip install" as a Runner of "pip install".
func python(c *call) {
	// Its own options end with the first -c or -m.
	for !c.has("-c -m") && isOption(c.argText(c.next)) {
		c.parseOption(&pythonOptions, *c.shift())
	}
	if module := c.valuesOf("-m"); len(module) > 0 && module[0].Text != "" {
		c.operands = []operand{{module[0], c.next - 1}}
		c.restAreOperands()
		c.Prefix = 0
		if !c.Unsure && !c.has("-i -W -X") { // these can run code of their own
			c.Kind = Checker // as far as python goes: the module is judged by its own entry
		}
		c.wrap(Runner, 0)
		return
	}
	if c.next < len(c.args) && c.args[c.next].mayBeOption() {
		c.unsure()
	}
	if !c.has("-c") {
		c.Script = c.args[c.next:]
		c.Interprets = c.lacksScript()
	}
	c.parseScriptArguments()
}

// lacksScript reports whether an interpreter is given no file to run.
func (c *call) lacksScript() bool { return len(c.Script) == 0 || c.Script[0].Text == "-" }

// parseScriptArguments parses the remaining arguments as those of an unknown program.
func (c *call) parseScriptArguments() {
	c.parse(&entry{})
	c.addOperands(c.operands, Named)
}

func node(c *call) {
	c.Script = wordsOf(c.operands)
	c.addOperands(c.operands, Named)
}

// perlOrRuby rewrites the files after the program when it has -i.
func perlOrRuby(c *call) {
	switch {
	case !c.has("-i"):
		c.addOperands(c.operands, Named)
	case c.has("-e -E"):
		c.addOperands(c.operands, Write)
	default:
		c.addOperands(c.operands, Named, Write)
	}
}

package program

import (
	"strings"
)

// shell follows a shell into the text that it is given. Only bash reads that
// text as we do, so the other shells' entries vouch for nothing.
func shell(c *call) {
	var options []string
	command, fromStdin := false, false
	for ; c.next < len(c.args); c.next++ {
		arg := c.args[c.next]
		if arg.Text == "--" || arg.Text == "-" {
			c.next++
			break
		}
		if !arg.Known() || !strings.HasPrefix(arg.Text, "-") && !strings.HasPrefix(arg.Text, "+") {
			break
		}
		if listed("--version --help", arg.Text) {
			return
		}
		values := strings.Count(strings.ToLower(arg.Text), "o")
		if strings.HasPrefix(arg.Text, "--") {
			if values = 0; listed("--rcfile --init-file", arg.Text) {
				values = 1
			}
		} else {
			command = command || strings.Contains(arg.Text, "c")
			fromStdin = fromStdin || strings.Contains(arg.Text, "s")
		}
		values = min(values, len(c.args)-1-c.next)
		for _, word := range c.args[c.next : c.next+1+values] {
			options = append(options, word.Text)
		}
		c.next += values
	}
	rest := c.args[c.next:]
	switch {
	case command && len(rest) > 0:
		c.Blanked = c.Blanked[:c.next]
		c.script(rest[0], rest[1:]...)
	case len(rest) == 0 || fromStdin || listed("/dev/stdin /dev/fd/0", rest[0].Text):
		// Commands that read the same input would take part of the script away.
		c.doubt("a script on its standard input")
		c.script(c.input(), append([]Word{c.args[0]}, rest...)...)
	case !rest[0].Known() || strings.HasPrefix(rest[0].Text, "/dev/fd/"):
		c.TakesInput = rest[0].Shape == Spread // there may be no script at all
		c.script(Unknown(Single))
	default:
		c.Kind = Other
		c.file(rest[0], Read)
		for _, arg := range rest[1:] {
			c.file(arg, Named)
		}
		c.Script = rest
		return
	}
	c.Launches[0].Options = options
}

var pythonOptions = entry{flags: "*", values: "-W -X -m --check-hash-based-pycs", code: "-c"}

// python treats "python -m pip install" as a runner of "pip install".
func python(c *call) {
	// Its own options end with the first -c or -m.
	for c.next < len(c.args) && !c.has("-c -m") && len(c.args[c.next].Text) > 1 && c.args[c.next].Text[0] == '-' {
		c.option(&pythonOptions, *c.shift())
	}
	if module := c.valuesOf("-m"); len(module) > 0 && module[0].Text != "" {
		c.operands = []operand{{module[0], c.next - 1}}
		c.restAreOperands()
		if c.Prefix = 0; !c.Unsure && !c.has("-i -W -X") { // these can run code of their own
			c.Kind = Checker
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
	script(c)
}

// lacksScript reports whether an interpreter is given no file to run.
func (c *call) lacksScript() bool { return len(c.Script) == 0 || c.Script[0].Text == "-" }

// script treats the arguments left as a script's, whose options we cannot know.
func script(c *call) {
	c.parse(&entry{}, false)
	c.assign(c.operands, Named)
}

func interpreted(c *call) {
	c.Script = words(c.operands)
	c.assign(c.operands, Named)
}

// inPlaceScript is perl and ruby, whose -i rewrites the files after the program.
func inPlaceScript(c *call) {
	switch {
	case !c.has("-i"):
		c.assign(c.operands, Named)
	case c.has("-e -E"):
		c.assign(c.operands, Write)
	default:
		c.assign(c.operands, Named, Write)
	}
}

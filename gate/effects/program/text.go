package program

import (
	"path"
	"slices"
	"strings"
)

// allData marks every argument as only data.
func (c *call) allData() {
	c.Prefix = 1
	for i := 1; i < len(c.args); i++ {
		c.blank(i, c.args[i])
	}
}

func echo(c *call) {
	c.allData()
	if text := Join(c.args[1:]); !strings.HasPrefix(text.Text, "-") && !strings.Contains(text.Text, `\`) {
		c.Output = text
	}
}

func printf(c *call) {
	c.allData()
	switch args := c.args[1:]; {
	case len(args) == 0:
	case args[0].mayBeOption():
		// It could be -v with a name whose subscript runs a command.
		c.unsure()
	case len(args) == 1 && !strings.ContainsAny(strings.ReplaceAll(args[0].Text, `\n`, ""), `%\`):
		c.Output = Word{Text: strings.ReplaceAll(args[0].Text, `\n`, "\n"), Shape: args[0].Shape}
	case len(args) == 2 && (args[0].Text == "%s" || args[0].Text == `%s\n`) && args[1].Shape != Spread:
		c.Output = args[1]
	}
}

func pathPart(c *call) {
	if len(c.args) != 2 || len(c.operands) != 1 || !c.args[1].Known() || c.args[1].Text != path.Clean(c.args[1].Text) {
		return
	}
	if c.Name == "basename" {
		c.Output = Lit(path.Base(c.args[1].Text))
	} else {
		c.Output = Lit(path.Dir(c.args[1].Text))
	}
}

// FileTest reports whether op, such as "-f", tests the file named after it.
func FileTest(op string) bool {
	return listed("-a -b -c -d -e -f -g -h -k -p -r -s -u -w -x -G -L -N -O -S -nt -ot -ef", op)
}

// test looks at the files after its operators. Its -v takes a name whose
// subscript bash evaluates, so any word that could be -v in front of another is doubted.
func test(c *call) {
	c.allData()
	args := c.args[1:]
	if c.Name == "[" && len(args) > 0 {
		args = args[:len(args)-1]
	}
	for i, arg := range args {
		last := i == len(args)-1
		switch {
		case arg.Shape == Spread:
			c.unsure()
		case last:
		case arg.Text == "-v" || arg.Text == "-R" || arg.mayBeOption():
			if next := args[i+1]; strings.Contains(next.Text, "[") || next.Shape > Token {
				c.script(Unknown(Single))
			}
		case FileTest(arg.Text) && (arg.Text != "-a" || i == 0):
			c.file(args[i+1], Stat)
		}
	}
}

func jq(c *call) {
	if len(c.operands) == 0 {
		return
	}
	filter, rest := c.operands[0], c.operands[1:]
	if c.has("-f --from-file") {
		c.assign(c.operands, Read)
		return
	}
	if c.assign(c.operands[:1], Data); c.unsettled {
		c.file(filter.Word, Named) // a word such as -1 is the filter
	}
	if !filter.Known() {
		c.unsure()
	}
	if c.Kind == Reader && mentions(withoutNames(filter.Text), "env", "ENV", "import", "include", "modulemeta") {
		c.Kind, c.Doubt = Inspector, "a filter that reads the environment or other files"
	}
	// After --args the operands are text, but those before it are still files.
	if first := slices.IndexFunc(c.options, func(o option) bool { return listed("--args --jsonargs", o.name) }); first >= 0 {
		rest = slices.DeleteFunc(rest, func(o operand) bool { return o.at > c.options[first].at })
	}
	c.assign(rest, Read)
}

// withoutNames takes out of a filter the spellings in which "env" is only a key.
func withoutNames(filter string) string {
	return strings.NewReplacer(`"env"`, `""`, "{env:", "{:", "{ env:", "{:").Replace(filter)
}

// mentions reports whether code has one of the names as a whole word, other than as a .field.
func mentions(code string, names ...string) bool {
	for word := range strings.FieldsFuncSeq(code, func(r rune) bool {
		return r != '_' && r != '.' && (r < '0' || r > '9') && (r|0x20 < 'a' || r|0x20 > 'z')
	}) {
		if first, _, _ := strings.Cut(word, "."); slices.Contains(names, first) {
			return true
		}
	}
	return false
}

func yq(c *call) {
	if c.has("-i --inplace --in-place") && len(c.operands) > 1 {
		c.assign(c.operands[len(c.operands)-1:], Write)
	}
	operands := c.operands
	if len(operands) > 1 && listed("e eval ea eval-all", operands[0].Text) {
		operands = operands[1:]
	}
	if len(operands) > 1 || c.stdin.Fed {
		c.assign(operands, Data, Read)
	} else {
		c.assign(operands, Named)
	}
}

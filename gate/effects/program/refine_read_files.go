package program

import (
	"path"
	"slices"
	"strings"
)

// cat with no arguments prints its input, as in "$(cat <<EOF …)".
func cat(c *call) {
	if len(c.args) == 1 && c.stdin.Redirected {
		c.Output = c.stdin.Text
	}
}

// wc prints only numbers when it has no file's name to print.
func wc(c *call) {
	if len(c.operands) == 0 && c.Kind == Reader && !c.has("--help --version") {
		c.Output = Unknown(Number)
	}
}

// seq prints only digits when it is given nothing else.
func seq(c *call) {
	allNumbers := !slices.ContainsFunc(c.operands, func(o operand) bool { return !o.isNumber() })
	if len(c.options) == 0 && len(c.operands) > 0 && allNumbers {
		c.Output = Unknown(Number)
	}
}

// stringsCommand doubts @FILE, from which the binutils read further arguments. It may stand anywhere, in the place of
// an option's value too.
func stringsCommand(c *call) {
	for _, arg := range c.args[1:] {
		if strings.HasPrefix(arg.Text, "@") {
			c.addFile(arg.from(1), Read)
			c.doubt("arguments from a file")
		}
	}
}

// base64 reads the file in -iFILE on macOS. Elsewhere that word is a bundle of flags.
func base64(c *call) { c.addFiles(c.valuesOf("-i"), Read) }

// zcat tries a name with each of its suffixes when there is no such file.
func zcat(c *call) {
	for _, o := range c.operands {
		if c.Name == "zcat" && o.Known() && !strings.HasSuffix(o.Text, ".gz") {
			for suffix := range strings.FieldsSeq(".gz .z -z .Z") {
				c.addFile(o.Plus(Lit(suffix)), Read)
			}
		}
	}
}

// uniq writes its second operand, so a word that may become several can hide a write.
func uniq(c *call) {
	for _, o := range c.operands {
		if o.Shape == Spread || o.Found != nil {
			c.unsure()
		}
	}
}

// xxd has operands like uniq's. It goes by an option's first letter and takes no bundles, so -bits is -b.
func xxd(c *call) {
	uniq(c)
	for _, arg := range c.args[1:] {
		severalLetters := strings.HasPrefix(arg.Text, "-") && len(strings.TrimRight(arg.Text, digits)) > 2
		if severalLetters && !listed("-ps -plain", arg.Text) {
			c.doubt("the option " + arg.Text)
		}
	}
	if c.Doubt != "" {
		c.addFiles(c.args[1:], Named)
	}
}

// hostname sets the name when it is given one.
func hostname(c *call) {
	if len(c.operands) > 0 {
		c.doubt("the operand " + c.operands[0].String())
	}
}

// date sets the clock when it is given anything but one format, unless it has the BSD option -j.
func date(c *call) {
	neverSets := c.has("-j") && len(c.lateOptions) == 0
	for i, o := range c.operands {
		isFormat := i == 0 && strings.HasPrefix(o.Text, "+")
		if !isFormat && !neverSets {
			c.doubt("the operand " + o.String())
		}
	}
	if len(c.operands) == 1 && c.firstOperand() == "+%s" && c.Kind == Reader && !c.has("-f --file --help --version") {
		c.Output = Unknown(Number)
	}
}

// listOperands records that the call lists its operands, or "." if it has none.
func (c *call) listOperands() {
	switch {
	case len(c.operands) == 0:
		c.addFile(Lit("."), List)
	case c.Name == "ls" && c.has("-d --directory"):
		c.addOperands(c.operands, Stat)
	default:
		c.addOperands(c.operands, List)
	}
}

// ls is also for du.
func ls(c *call) {
	c.listOperands()
	c.addLateOptions(List)
	// For GNU these take the next word, which may leave ls with no operand.
	if c.Name == "ls" && len(c.operands) > 0 && c.has("-I -T -w") {
		c.addFile(Lit("."), List)
	}
}

// tree takes each value from the next word, even in the middle of a bundle: -Po is -P and -o.
func tree(c *call) {
	c.listOperands()
	for _, arg := range c.args[1:] {
		at := strings.IndexAny(arg.Text, "LPIo")
		if hasOneDash(arg.Text) && at > 0 && !allDigits(arg.Text[at+1:]) {
			c.doubt("the option " + arg.String())
		}
	}
}

// diff is taken as recursive. Even without -r, it compares the files directly inside two directories.
func diff(c *call) {
	for _, o := range c.operands {
		c.addTree(o.Word, Read, Filter{Follows: true})
	}
}

// echo's output is known unless an option or an escape could change it.
func echo(c *call) {
	c.markAllData()
	if text := Join(c.args[1:]); !strings.HasPrefix(text.Text, "-") && !strings.Contains(text.Text, `\`) {
		c.Output = text
	}
}

// printf's output is known for plain text, and for a lone %s.
func printf(c *call) {
	c.markAllData()
	if len(c.args) == 1 {
		return
	}
	format, values := c.args[1], c.args[2:]
	switch {
	case format.mayBeOption():
		c.unsure() // it could be -v, with a name whose subscript runs a command
	case len(values) == 0 && !strings.ContainsAny(strings.ReplaceAll(format.Text, `\n`, ""), `%\`):
		c.Output = format.withText(strings.ReplaceAll(format.Text, `\n`, "\n"))
	case len(values) == 1 && listed(`%s %s\n`, format.Text) && values[0].Shape != Spread:
		c.Output = values[0]
	}
}

// basenameOrDirname works out the output for one clean path.
func basenameOrDirname(c *call) {
	name := c.firstOperand()
	if len(c.args) != 2 || !c.args[1].Known() || name != path.Clean(name) {
		return
	}
	if c.Name == "basename" {
		c.Output = Lit(path.Base(name))
	} else {
		c.Output = Lit(path.Dir(name))
	}
}

// IsFileTest reports whether op, such as "-f", tests the file named after it.
func IsFileTest(op string) bool {
	return listed("-a -b -c -d -e -f -g -h -k -p -r -s -u -w -x -G -L -N -O -S -nt -ot -ef", op)
}

// testCommand records the files after the operators of test and [. Its -v takes a name whose subscript bash evaluates,
// so any word that could be -v in front of such a name may run a command.
func testCommand(c *call) {
	c.markAllData()
	args := c.args[1:]
	if c.Name == "[" && len(args) > 0 {
		args = args[:len(args)-1]
	}
	for i, arg := range args {
		switch {
		case arg.Shape == Spread:
			c.unsure()
		case i == len(args)-1: // not an operator, since nothing follows it
		case arg.Text == "-v" || arg.Text == "-R" || arg.mayBeOption():
			if next := args[i+1]; strings.Contains(next.Text, "[") || next.Shape > Token {
				c.launchUnknown()
			}
		case IsFileTest(arg.Text) && (arg.Text != "-a" || i == 0): // a later -a is "and"
			c.addFile(args[i+1], Stat)
		}
	}
}

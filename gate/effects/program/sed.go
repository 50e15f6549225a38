package program

import (
	"slices"
	"strings"
)

func sed(c *call) {
	operands := c.operands
	inPlace := c.has("-i -I --in-place")
	suffixes := c.valuesOf("-i -I --in-place")
	// BSD sed takes the backup suffix as the next word, and it is nearly always
	// empty. To GNU sed that word is an empty script, or a file it cannot open.
	suffixFollows := inPlace && len(operands) > 0 && slices.ContainsFunc(c.options, func(o option) bool {
		return listed("-i -I", o.name) && o.value.Text == "" && o.at == operands[0].at-1
	})
	noBackup := suffixFollows && operands[0].Text == ""
	if noBackup {
		operands = operands[1:]
		c.late = slices.DeleteFunc(c.late, func(o operand) bool { return len(operands) == 0 || o.at < operands[0].at })
	}
	scripts := c.valuesOf("-e --expression")
	for _, file := range c.valuesOf("-f --file") {
		c.file(file, Read)
	}
	if !c.has("-e --expression -f --file") && len(operands) > 0 {
		c.assign(operands[:1], Data, Read)
		if noBackup && c.has("-n --quiet --silent") {
			c.file(operands[0].Word, Write) // which GNU's empty script would empty
		}
		scripts, operands = []Word{operands[0].Word}, operands[1:]
	}
	if inPlace && c.Kind == Reader {
		c.Kind = Editor
	}
	var lines []string
	for _, script := range scripts {
		if script.Shape > Number {
			c.unsure()
		}
		lines = append(lines, strings.ReplaceAll(script.Text, Hole, "1"))
	}
	if !(&sedScript{call: c, rest: strings.Join(lines, "\n")}).scan() {
		c.doubt("a script that could not be read")
	}
	c.assign(operands, Read)
	c.assignLate(Read)
	if !inPlace {
		return
	}
	c.assign(operands, Write)
	if bsd {
		c.assignLate(Write)
	}
	if bsd && suffixFollows && !noBackup && len(operands) > 0 && !c.has("-e") {
		// What GNU takes for the script is a suffix, and the first file is the script.
		other := &call{}
		(&sedScript{call: other, rest: operands[0].Text}).scan()
		c.Files = append(c.Files, other.Files...)
	}
	for _, suffix := range suffixes {
		if !suffix.Known() || strings.ContainsAny(suffix.Text, "*/") {
			c.file(Unknown(Single), Write) // the backup can then be anywhere
		} else if suffix.Text != "" {
			for _, o := range operands {
				c.file(o.Plus(suffix), Write)
			}
		}
	}
}

// longestSedLine bounds the look ahead from a label, which keeps a scan linear.
const longestSedLine = 2048

// A sedScript is scanned for the commands that open files or run programs.
type sedScript struct {
	*call
	rest string
}

// scan reports whether it understood the whole script.
func (s *sedScript) scan() bool {
	for {
		if s.skip(" \t\n;"); s.rest == "" {
			return true
		}
		if !s.address() {
			return false
		}
		if s.skip(" \t"); s.eat(",") && !s.address() {
			return false
		}
		if s.skip(" \t!"); s.rest == "" || !s.command() {
			return false
		}
	}
}

func (s *sedScript) address() bool {
	s.skip(" \t")
	if s.eat(`\`) || strings.HasPrefix(s.rest, "/") {
		ok := s.delimited(1, true)
		s.skip("IM")
		return ok
	}
	s.skip("0123456789$~+")
	return true
}

func (s *sedScript) command() bool {
	name := s.rest[:1]
	s.rest = s.rest[1:]
	switch name {
	case "{", "}", "=", "d", "D", "g", "G", "h", "H", "n", "N", "p", "P", "x", "z", "F":
	case "l", "q", "Q":
		s.skip(" \t0123456789")
	case "#":
		s.until("\n")
	case ":", "b", "t", "T":
		s.skip(" \t")
		s.until("\n; \t}#")
		// Versions differ over where a label ends, and so over whether a comment
		// begins in it, or the next line continues a command after it.
		line, _, _ := strings.Cut(s.rest[:min(len(s.rest), longestSedLine)], "\n")
		return !strings.HasPrefix(line, "#") && !strings.HasSuffix(line, `\`) && len(line) < longestSedLine
	case "a", "i", "c":
		// The text runs to the first newline that no backslash escapes.
		for s.until("\n\\"); s.eat(`\`); s.until("\n\\") {
			s.rest = s.rest[min(1, len(s.rest)):]
		}
	case "r", "R":
		s.file(Lit(s.fileName()), Read)
	case "w", "W":
		s.output()
	case "e":
		s.run(strings.TrimSpace(s.until("\n")))
	case "y":
		return s.delimited(2, false)
	case "s":
		return s.delimited(2, true) && s.substituteFlags()
	default:
		return false
	}
	return true
}

func (s *sedScript) substituteFlags() bool {
	for {
		switch s.skip("gpiImM0123456789 \t"); {
		case s.eat("e"):
			s.run("")
		case s.eat("w"):
			s.output()
			return true
		default:
			return s.rest == "" || strings.ContainsAny(s.rest[:1], ";\n}#")
		}
	}
}

// fileName takes the rest of the line, with any blanks at its end.
func (s *sedScript) fileName() string {
	s.skip(" \t\r\v\f")
	return s.until("\n")
}

func (s *sedScript) output() {
	if name := s.fileName(); name != "/dev/stdout" && name != "/dev/stderr" {
		s.doubt("a script that writes " + name)
		s.file(Lit(name), Write)
	}
}

// run records the e command. With no text of its own it runs the line that sed holds.
func (s *sedScript) run(command string) {
	s.doubt("a script that runs a command")
	if command == "" {
		s.script(Unknown(Single))
	} else {
		s.script(Lit(command))
	}
}

// delimited passes over a delimiter and the given number of parts that it ends.
// In a regular expression, a delimiter inside brackets ends nothing.
func (s *sedScript) delimited(parts int, regexp bool) bool {
	if s.rest == "" || s.rest[0] >= 0x80 || strings.ContainsAny(s.rest[:1], "\n\\[]") {
		return false
	}
	delimiter := s.rest[0]
	for i := 1; i < len(s.rest); i++ {
		switch char := s.rest[i]; {
		case char == '\\':
			i++
		case char == '[' && regexp:
			length := bracketLength(s.rest[i:])
			if length == 0 {
				return false
			}
			i += length - 1
		case char == delimiter:
			if parts, regexp = parts-1, false; parts == 0 {
				s.rest = s.rest[i+1:]
				return true
			}
		}
	}
	return false
}

// bracketLength returns the length of the bracket expression that text starts with, or 0.
func bracketLength(text string) int {
	i := len(text) - len(strings.TrimPrefix(strings.TrimPrefix(text[1:], "^"), "]"))
	for ; i < len(text) && text[i] != '\n'; i++ {
		if text[i] == ']' {
			return i + 1
		}
		if text[i] == '[' && i+1 < len(text) && strings.ContainsAny(text[i+1:i+2], ":.=") {
			end := strings.Index(text[i+2:], text[i+1:i+2]+"]")
			if end < 0 {
				return 0
			}
			i += end + 3
		}
	}
	return 0
}

func (s *sedScript) skip(chars string) { s.rest = strings.TrimLeft(s.rest, chars) }

func (s *sedScript) eat(text string) (ok bool) {
	s.rest, ok = strings.CutPrefix(s.rest, text)
	return ok
}

// until takes the text up to the first of chars.
func (s *sedScript) until(chars string) string {
	end := strings.IndexAny(s.rest, chars)
	if end < 0 {
		end = len(s.rest)
	}
	text := s.rest[:end]
	s.rest = s.rest[end:]
	return text
}

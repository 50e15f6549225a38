package program

import (
	"slices"
	"strings"
)

// sed is a Reader, or an Editor with -i, unless its script writes another file or runs a command.
func sed(c *call) {
	operands := c.operands
	inPlace := c.has("-i -I --in-place")
	// BSD sed takes the backup suffix from the word after -i, and it is nearly always empty. To GNU sed that word is
	// an empty script, or a file that it cannot open.
	suffixFollows := len(operands) > 0 && slices.ContainsFunc(c.options, func(o option) bool {
		return listed("-i -I", o.name) && o.value.Text == "" && o.at == operands[0].at-1
	})
	emptySuffix := suffixFollows && operands[0].Text == ""
	if emptySuffix {
		operands = operands[1:]
		notLate := func(o operand) bool { return len(operands) == 0 || o.at < operands[0].at }
		c.lateOptions = slices.DeleteFunc(c.lateOptions, notLate)
	}
	scripts := c.valuesOf("-e --expression")
	c.addFiles(c.valuesOf("-f --file"), Read)
	if !c.has("-e --expression -f --file") && len(operands) > 0 {
		c.addOperands(operands[:1], Data, Read)
		if emptySuffix && c.has("-n --quiet --silent") {
			c.addFile(operands[0].Word, Write) // GNU sed takes this for a file, and its empty script would empty it
		}
		scripts = []Word{operands[0].Word}
		operands = operands[1:]
	}
	if inPlace && c.Kind == Reader {
		c.Kind = Editor
	}
	c.sedScripts(scripts)
	c.addOperands(operands, Read)
	c.addLateOptions(Read)
	if !inPlace {
		return
	}
	c.addOperands(operands, Write)
	if bsd {
		c.addLateOptions(Write)
	}
	if bsd && suffixFollows && !emptySuffix && len(operands) > 0 && !c.has("-e") {
		// What GNU takes for the script is a suffix, and the first file is the script.
		asBSD := &sedScanner{call: &call{}, rest: operands[0].Text}
		asBSD.scan()
		c.Files = append(c.Files, asBSD.Files...)
	}
	c.sedBackups(operands)
}

// sedScripts records what the scripts do. sed joins them into one.
func (c *call) sedScripts(scripts []Word) {
	var lines []string
	for _, script := range scripts {
		if script.Shape > Number {
			c.unsure()
		}
		lines = append(lines, strings.ReplaceAll(script.Text, Hole, "1"))
	}
	scanner := &sedScanner{call: c, rest: strings.Join(lines, "\n")}
	if !scanner.scan() {
		c.doubt("a script that could not be read")
	}
}

// sedBackups records the copies that -iSUFFIX makes of the files.
func (c *call) sedBackups(files []operand) {
	for _, suffix := range c.valuesOf("-i -I --in-place") {
		if !suffix.Known() || strings.ContainsAny(suffix.Text, "*/") {
			c.addFile(Unknown(Single), Write) // the backup can then be anywhere
		} else if suffix.Text != "" {
			for _, file := range files {
				c.addFile(file.Plus(suffix), Write)
			}
		}
	}
}

// longestSedLine bounds the look ahead from a label, which keeps a scan linear.
const longestSedLine = 2048

// A sedScanner goes through a script, and adds the files that it opens and the commands that it runs to the call.
// Its methods that return a bool report whether they understood the text.
type sedScanner struct {
	*call
	rest string
}

func (s *sedScanner) scan() bool {
	for {
		s.skip(" \t\n;")
		if s.rest == "" {
			return true
		}
		if !s.addressRange() || !s.command() {
			return false
		}
	}
}

// addressRange skips what may stand in front of a command, such as "1,/end/!".
func (s *sedScanner) addressRange() bool {
	if !s.address() {
		return false
	}
	s.skip(" \t")
	if s.accept(",") && !s.address() {
		return false
	}
	s.skip(" \t!")
	return s.rest != ""
}

func (s *sedScanner) address() bool {
	s.skip(" \t")
	if s.accept(`\`) || strings.HasPrefix(s.rest, "/") {
		ok := s.skipDelimited(1, true)
		s.skip("IM")
		return ok
	}
	s.skip("0123456789$~+")
	return true
}

func (s *sedScanner) command() bool {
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
		s.until("\n\\")
		for s.accept(`\`) {
			s.rest = s.rest[min(1, len(s.rest)):]
			s.until("\n\\")
		}
	case "r", "R":
		s.addFile(Lit(s.fileName()), Read)
	case "w", "W":
		s.writeCommand()
	case "e":
		s.runCommand(strings.TrimSpace(s.until("\n")))
	case "y":
		return s.skipDelimited(2, false)
	case "s":
		return s.skipDelimited(2, true) && s.substituteFlags()
	default:
		return false
	}
	return true
}

func (s *sedScanner) substituteFlags() bool {
	for {
		s.skip("gpiImM0123456789 \t")
		switch {
		case s.accept("e"):
			s.runCommand("")
		case s.accept("w"):
			s.writeCommand()
			return true
		default:
			return s.rest == "" || strings.ContainsAny(s.rest[:1], ";\n}#")
		}
	}
}

// fileName takes the rest of the line, with any blanks at its end.
func (s *sedScanner) fileName() string {
	s.skip(" \t\r\v\f")
	return s.until("\n")
}

func (s *sedScanner) writeCommand() {
	if name := s.fileName(); name != "/dev/stdout" && name != "/dev/stderr" {
		s.doubt("a script that writes " + name)
		s.addFile(Lit(name), Write)
	}
}

// runCommand records the e command. With no text of its own it runs the current line of input.
func (s *sedScanner) runCommand(command string) {
	s.doubt("a script that runs a command")
	if command == "" {
		s.launchUnknown()
	} else {
		s.launchScript(Lit(command))
	}
}

// skipDelimited skips a delimiter and the given number of parts that it ends.
// In a regular expression, a delimiter inside brackets ends nothing.
func (s *sedScanner) skipDelimited(parts int, regexp bool) bool {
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
			regexp = false // only the first part is one
			parts--
			if parts == 0 {
				s.rest = s.rest[i+1:]
				return true
			}
		}
	}
	return false
}

// bracketLength returns the length of the bracket expression that text starts with, or 0.
func bracketLength(text string) int {
	// A "]" at the start is an ordinary character.
	body := strings.TrimPrefix(strings.TrimPrefix(text[1:], "^"), "]")
	for i := len(text) - len(body); i < len(text) && text[i] != '\n'; i++ {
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

func (s *sedScanner) skip(chars string) { s.rest = strings.TrimLeft(s.rest, chars) }

// accept skips text if it comes next, and reports whether it did.
func (s *sedScanner) accept(text string) (ok bool) {
	s.rest, ok = strings.CutPrefix(s.rest, text)
	return ok
}

// until takes the text up to the first of chars.
func (s *sedScanner) until(chars string) string {
	end := strings.IndexAny(s.rest, chars)
	if end < 0 {
		end = len(s.rest)
	}
	text := s.rest[:end]
	s.rest = s.rest[end:]
	return text
}

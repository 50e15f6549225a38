package program

import (
	"strconv"
	"strings"
)

// awk is a Reader only if its program does nothing but print to standard output. Telling a regular expression from
// a division takes a full parser, so the checks are made on the raw text. They may object to a word inside a string.
func awk(c *call) {
	operands := c.operands
	c.addFiles(c.valuesOf("-f --file"), Read)
	if !c.has("-f --file -e --source") && len(operands) > 0 {
		c.addOperands(operands[:1], Data, Read)
		c.awkProgram(operands[0].Word)
		operands = operands[1:]
	}
	for _, source := range c.valuesOf("-e --source") {
		c.awkProgram(source)
	}
	for _, o := range operands {
		if name, _, assigns := strings.Cut(o.Text, "="); assigns && isIdentifier(name) && o.Shape != Spread {
			continue
		}
		if strings.HasPrefix(o.Text, "/inet") {
			c.doubt("a network address")
		}
		c.addFile(o.Word, Read)
		if c.has("-i --include") {
			c.addFile(o.Word, Write)
		}
	}
}

func isIdentifier(name string) bool {
	return strings.IndexAny(name, identifierStart) == 0 && strings.Trim(name, identifierStart+digits) == ""
}

// awkProgram looks for everything with which a program can open a file, run a command or read the environment.
func (c *call) awkProgram(program Word) {
	if !program.Known() {
		c.unsure()
	}
	code := strings.ReplaceAll(program.Text, "\\\n", "")
	for _, word := range []string{"getline", "ENVIRON", "ARGV", "SYMTAB"} {
		if strings.Contains(code, word) {
			c.doubt(word + " in its program")
		}
	}
	// To gawk, @load and @include bring in code, and @name() calls a function that a variable names.
	for _, after := range strings.Split(code, "@")[1:] {
		end := strings.IndexAny(after, `("/`)
		isCall := end >= 0 && after[end] == '('
		if isCall || hasAnyPrefix(strings.TrimSpace(after), "load", "include") {
			c.doubt("@ in its program")
		}
	}
	if strings.Contains(code, "getline") && strings.Contains(code, "|") {
		c.launchUnknown()
	}
	for _, after := range strings.Split(code, "system")[1:] {
		if argument, ok := strings.CutPrefix(strings.TrimSpace(after), "("); ok {
			c.doubt("system() in its program")
			c.launchScript(awkString(argument, ")"))
		}
	}
	c.awkPrints(code)
}

// awkPrints records where print statements send their output. Each is scanned only as far as the next, which keeps
// this linear. One that has not ended by then is doubted if any ">" or "|" comes after it.
func (c *call) awkPrints(code string) {
	const statementEnds = "};\n"
	lastRedirection := strings.LastIndexAny(code, ">|")
	at := strings.Index(code, "print")
	for _, statement := range strings.Split(code, "print")[1:] {
		at += len("print")
		op, target, ended := awkRedirection(statement)
		switch {
		case op == '|':
			c.doubt("a pipe in its program")
			c.launchScript(awkString(target, statementEnds))
		case op == '>':
			file := awkString(strings.TrimPrefix(target, ">"), statementEnds)
			if !listed("/dev/stdout /dev/stderr", file.Text) {
				c.doubt("a redirection in its program")
				c.addFile(file, Write)
			}
		case !ended && lastRedirection >= at:
			c.doubt("what may be a redirection in its program")
		}
		at += len(statement)
	}
}

// awkRedirection finds the redirection in the arguments of a print statement. If
// there is none, ended reports whether the statement's end was seen for certain.
func awkRedirection(text string) (op byte, target string, ended bool) {
	depth := 0
	for i := 0; i < len(text); i++ {
		switch char := text[i]; char {
		case '"':
			for i++; i < len(text) && text[i] != '"'; i++ {
				if text[i] == '\\' {
					i++
				}
			}
		case '(', '[':
			depth++
		case ')', ']':
			depth--
		case '/', '#':
			return 0, "", false // a regular expression or a comment could hide the end
		case '>', '|':
			if strings.HasPrefix(text[i:], "||") {
				i++
			} else if depth <= 0 {
				return char, text[i+1:], true
			}
		case ';', '}':
			return 0, "", true
		case '\n':
			before := strings.TrimRight(text[:i], " \t\r\n")
			continued := before != "" && strings.ContainsAny(before[len(before)-1:], `,&|?:\`)
			if depth == 0 && !continued {
				return 0, "", true
			}
		}
	}
	return 0, "", false
}

// awkString returns the string literal that is all of text up to one of the characters in ends, or an unknown word.
func awkString(text, ends string) Word {
	text = strings.TrimSpace(text)
	quoted, err := strconv.QuotedPrefix(text)
	if err != nil || text[0] != '"' {
		return Unknown(Single)
	}
	rest := strings.TrimLeft(text[len(quoted):], " \t")
	standsAlone := rest == "" || strings.Contains(ends, rest[:1])
	value, err := strconv.Unquote(quoted)
	if err != nil || !standsAlone || strings.Contains(value, Hole) {
		return Unknown(Single)
	}
	return Lit(value)
}

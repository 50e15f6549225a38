package program

import (
	"strconv"
	"strings"
)

// awk vouches only for a program that prints to its standard output. Telling a
// regular expression from a division takes a full parser, so the checks are made
// on the raw text and may object to a word inside a string.
func awk(c *call) {
	operands := c.operands
	for _, file := range c.valuesOf("-f --file") {
		c.file(file, Read)
	}
	if !c.has("-f --file -e --source") && len(operands) > 0 {
		c.assign(operands[:1], Data, Read)
		c.awkProgram(operands[0].Word)
		operands = operands[1:]
	}
	for _, source := range c.valuesOf("-e --source") {
		c.awkProgram(source)
	}
	for _, o := range operands {
		if name, _, assigns := strings.Cut(o.Text, "="); assigns && identifier(name) && o.Shape != Spread {
			continue
		}
		if strings.HasPrefix(o.Text, "/inet") {
			c.doubt("a network address")
		}
		c.file(o.Word, Read)
		if c.has("-i --include") {
			c.file(o.Word, Write)
		}
	}
}

func identifier(name string) bool {
	const letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_"
	return strings.IndexAny(name, letters) == 0 && strings.Trim(name, letters+"0123456789") == ""
}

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
		after = strings.TrimSpace(after)
		if end := strings.IndexAny(after, `("/`); strings.HasPrefix(after, "load") || strings.HasPrefix(after, "include") || (end >= 0 && after[end] == '(') {
			c.doubt("@ in its program")
		}
	}
	if strings.Contains(code, "getline") && strings.Contains(code, "|") {
		c.script(Unknown(Single))
	}
	for _, after := range strings.Split(code, "system")[1:] {
		if call, ok := strings.CutPrefix(strings.TrimSpace(after), "("); ok {
			c.doubt("system() in its program")
			c.script(awkString(call, ")"))
		}
	}
	// Each print is followed only as far as the next, which keeps this linear. A
	// statement that is still open there is judged by all that comes after.
	lastRedirect := strings.LastIndexAny(code, ">|")
	at := strings.Index(code, "print")
	for _, statement := range strings.Split(code, "print")[1:] {
		at += len("print")
		switch op, target, ended := printTarget(statement); {
		case op == '|':
			c.doubt("a pipe in its program")
			c.script(awkString(target, "};\n"))
		case op == '>':
			if file := awkString(strings.TrimPrefix(target, ">"), "};\n"); file.Text != "/dev/stderr" && file.Text != "/dev/stdout" {
				c.doubt("a redirection in its program")
				c.file(file, Write)
			}
		case !ended && lastRedirect >= at:
			c.doubt("what may be a redirection in its program")
		}
		at += len(statement)
	}
}

// printTarget finds the redirection in the arguments of a print statement. If
// there is none, ended reports whether the statement's end was seen for certain.
func printTarget(text string) (op byte, target string, ended bool) {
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
			return 0, "", false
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
			if depth == 0 && (before == "" || !strings.ContainsAny(before[len(before)-1:], `,&|?:\`)) {
				return 0, "", true
			}
		}
	}
	return 0, "", false
}

// awkString returns the string literal that is all of text up to one of the
// characters in ends, or an unknown word.
func awkString(text, ends string) Word {
	text = strings.TrimSpace(text)
	if quoted, err := strconv.QuotedPrefix(text); err == nil && text[0] == '"' {
		rest := strings.TrimLeft(text[len(quoted):], " \t")
		if value, err := strconv.Unquote(quoted); err == nil && !strings.Contains(value, Hole) && (rest == "" || strings.Contains(ends, rest[:1])) {
			return Lit(value)
		}
	}
	return Unknown(Single)
}

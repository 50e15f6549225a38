package rules

import (
	"slices"
	"strings"
)

const (
	blanks = " \t\n"
	// escapable are the characters that a backslash makes literal.
	escapable = `*()\`
)

// A commandPattern is the inside of a Bash rule.
type commandPattern struct {
	// literals are the texts between the stars.
	literals []string
	// prefix is set when more words may follow, as a final ":*" or " *" says.
	prefix bool
}

func parseCommand(spec string) commandPattern {
	var p commandPattern
	var literal strings.Builder
	for i := 0; i < len(spec); i++ {
		switch {
		case spec[i] == '\\' && i+1 < len(spec) && strings.Contains(escapable, spec[i+1:i+2]):
			i++
			literal.WriteByte(spec[i])
		case spec[i:] == ":*" || spec[i:] == " *":
			p.prefix, i = true, len(spec)
		case spec[i] == '*':
			p.literals = append(p.literals, literal.String())
			literal.Reset()
		default:
			literal.WriteByte(spec[i])
		}
	}
	p.literals = append(p.literals, literal.String())
	if last := len(p.literals) - 1; p.prefix {
		p.literals[last] = strings.TrimRight(p.literals[last], " ")
	}
	if !p.exact() && !p.contains(`'"\`) {
		// Between words, any run of spaces is one.
		for i := range p.literals {
			for strings.Contains(p.literals[i], "  ") {
				p.literals[i] = strings.ReplaceAll(p.literals[i], "  ", " ")
			}
		}
	}
	return p
}

func (p commandPattern) exact() bool { return len(p.literals) == 1 && !p.prefix }

// everything reports whether the pattern has nothing but stars.
func (p commandPattern) everything() bool {
	return !p.exact() && strings.TrimSpace(strings.Join(p.literals, "")) == ""
}

// anchored reports whether all of the pattern's text comes before its first star.
func (p commandPattern) anchored() bool {
	return !slices.ContainsFunc(p.literals[1:], func(literal string) bool { return literal != "" })
}

func (p commandPattern) contains(chars string) bool {
	return slices.ContainsFunc(p.literals, func(literal string) bool { return strings.ContainsAny(literal, chars) })
}

func (p commandPattern) matches(text string) bool {
	text, ok := strings.CutPrefix(text, p.literals[0])
	if !ok || len(p.literals) == 1 {
		return ok && (text == "" || (p.prefix && text[0] == ' '))
	}
	last := len(p.literals) - 1
	for _, literal := range p.literals[1:last] {
		if _, text, ok = strings.Cut(text, literal); !ok {
			return false
		}
	}
	return strings.HasSuffix(text, p.literals[last]) || (p.prefix && strings.Contains(text, p.literals[last]+" "))
}

// mayMatch reports whether a text that begins with start could match.
func (p commandPattern) mayMatch(start string) bool {
	first := p.literals[0]
	return strings.HasPrefix(first, start) || strings.TrimSuffix(start, " ") == first || (len(p.literals) > 1 && strings.HasPrefix(start, first))
}

// escape returns the pattern that matches only text.
func escape(text string) string {
	var out strings.Builder
	for i := range len(text) {
		if text[i] == '*' || (text[i] == '\\' && (i+1 == len(text) || strings.Contains(escapable, text[i+1:i+2]))) {
			out.WriteByte('\\')
		}
		out.WriteByte(text[i])
	}
	return out.String()
}

package rules

import (
	"slices"
	"strings"
)

const (
	whiteSpace = " \t\n"
	// escapable are the characters that a backslash makes literal.
	escapable = `*()\`
	// star stands for a wildcard where a pattern is handled as one text, in which "*" is an ordinary character.
	star = "\x03"
)

// A commandPattern is the specifier of a Bash rule. Each "*" in it matches any text.
type commandPattern struct {
	// literals are the texts between the wildcards. There is always at least one.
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
			p.prefix = true
			i = len(spec)
		case spec[i] == '*':
			p.literals = append(p.literals, literal.String())
			literal.Reset()
		default:
			literal.WriteByte(spec[i])
		}
	}
	p.literals = append(p.literals, literal.String())
	if p.prefix {
		last := len(p.literals) - 1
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

// fromStarred returns the pattern for a text that has star for each wildcard.
func fromStarred(text string) commandPattern {
	return commandPattern{literals: strings.Split(text, star)}
}

// starred is the inverse of fromStarred.
func (p commandPattern) starred() string { return strings.Join(p.literals, star) }

// exact reports whether the pattern matches only one text.
func (p commandPattern) exact() bool { return len(p.literals) == 1 && !p.prefix }

// everything reports whether the pattern has nothing but wildcards.
func (p commandPattern) everything() bool {
	return !p.exact() && strings.TrimSpace(strings.Join(p.literals, "")) == ""
}

// anchored reports whether all of the pattern's text comes before its first wildcard.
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
		_, text, ok = strings.Cut(text, literal)
		if !ok {
			return false
		}
	}
	return strings.HasSuffix(text, p.literals[last]) || (p.prefix && strings.Contains(text, p.literals[last]+" "))
}

// starredMatches reports whether text matches a pattern that has star for each wildcard.
func starredMatches(pattern, text string) bool {
	if !strings.Contains(pattern, star) {
		return pattern == text
	}
	return fromStarred(pattern).matches(text)
}

// mayMatch reports whether a text that begins with start could match.
func (p commandPattern) mayMatch(start string) bool {
	first := p.literals[0]
	reachesWildcard := len(p.literals) > 1 && strings.HasPrefix(start, first)
	return reachesWildcard || strings.HasPrefix(first, start) || strings.TrimSuffix(start, " ") == first
}

// escape returns the pattern that matches only text.
func escape(text string) string {
	var out strings.Builder
	for i := range len(text) {
		wouldEscape := text[i] == '\\' && (i+1 == len(text) || strings.Contains(escapable, text[i+1:i+2]))
		if text[i] == '*' || wouldEscape {
			out.WriteByte('\\')
		}
		out.WriteByte(text[i])
	}
	return out.String()
}

package secrets

import (
	"iter"
	"strings"
)

// An entry is one line of a settings file, with the lines that continue it. The same reading
// serves for dotenv, shell, INI, TOML, YAML, HCL and Java's properties, which agree on enough.
type entry struct {
	// raw is the text as it stands in the file, with its line ending.
	raw string
	// name is empty unless the entry is "name=value", "name: value" or "name value".
	name string
	// value has no quotes around it, but its escapes are as written.
	value string
	// indent is the column at which the name, or else the value, starts.
	indent int
	// assigns is set if "=" or ":" follows the name.
	assigns bool
	// comment is set for a comment. Its text is read too, since people comment out their old secrets.
	comment bool
	// item is set if the entry starts with YAML's "- ".
	item bool
	// unclosed is set if a quote is never closed.
	unclosed bool
}

// A quoting says how far a string in single or double quotes can reach.
type quoting int

const (
	withinLine quoting = iota
	acrossLines
)

func entries(text string, quotes quoting) iter.Seq[entry] {
	return func(yield func(entry) bool) {
		for text != "" {
			e := firstEntry(text, quotes)
			text = text[len(e.raw):]
			if !yield(e) {
				return
			}
		}
	}
}

func firstEntry(text string, quotes quoting) entry {
	end := lineEnd(text, 0)
	line := strings.TrimLeft(text[:end], " \t")
	e := entry{comment: hasAnyPrefix(line, "#", ";", "// ")}
	if e.comment {
		line = strings.TrimLeft(strings.TrimPrefix(line, "// "), "#; \t")
	}
	line, e.item = strings.CutPrefix(line, "- ")
	e.indent = end - len(line)
	for _, keyword := range []string{"export ", "declare -x ", "readonly ", "local "} {
		line = strings.TrimPrefix(line, keyword)
	}
	e.name, line, e.assigns = cutName(strings.TrimLeft(line, " \t"))
	start := end - len(line)
	for !e.comment && end < len(text) && continues(text[start:end]) {
		end = lineEnd(text, end)
	}

	if opening, closing := quotesOf(line); opening != "" {
		scope := text
		if e.comment || (quotes == withinLine && len(opening) == 1) {
			scope = text[:end]
		}
		start += len(opening)
		if length := closingQuote(scope[start:], closing); length >= 0 {
			e.value = text[start : start+length]
			e.raw = text[:max(end, lineEnd(text, start+length+len(closing)))]
			return e
		}
		e.unclosed = !e.comment
	}
	value, _, _ := strings.Cut(text[start:end], " #")
	if strings.HasPrefix(value, "# ") { // a comment in place of the value
		value = ""
	}
	e.raw, e.value = text[:end], strings.TrimSpace(value)
	return e
}

// lineEnd returns the index after the line that has text[from] in it.
func lineEnd(text string, from int) int {
	if length := strings.IndexByte(text[from:], '\n'); length >= 0 {
		return from + length + 1
	}
	return len(text)
}

// continues reports whether a line ends in a backslash that is not itself escaped.
func continues(line string) bool {
	line = strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r")
	return (len(line)-len(strings.TrimRight(line, `\`)))%2 == 1
}

// cutName splits a line into a name and what follows the separator. A line of one word has no name.
func cutName(line string) (name, rest string, assigns bool) {
	name = upTo(line, "= \t\r\n")
	if hasAnyPrefix(line, `"`, `'`) {
		name = line[:closingQuote(line[1:], line[:1])+2]
	} else if word := leading(name, "_-."); strings.HasPrefix(name[len(word):], ":") && Name(word) {
		name = word // Java's properties need no space after the colon
	}
	rest = strings.TrimLeft(line[len(name):], " \t")
	switch {
	case hasAnyPrefix(rest, "=", ":"):
		rest, assigns = strings.TrimLeft(rest[1:], " \t"), true
	case strings.HasSuffix(name, ":"):
		name, assigns = strings.TrimSuffix(name, ":"), true
	case strings.TrimSpace(rest) == "" || hasAnyPrefix(rest, ",", "#") || strings.HasPrefix(line, "["):
		return "", line, false
	}
	return strings.Trim(name, `"'`), rest, assigns
}

// quotesOf returns the quote or here-document marker that a value starts with, and the one that will end it.
func quotesOf(value string) (opening, closing string) {
	for _, quote := range []string{`"""`, `'''`, `"`, `'`, "`"} {
		if strings.HasPrefix(value, quote) {
			return quote, quote
		}
	}
	if marker, ok := strings.CutPrefix(value, "<<"); ok {
		marker = strings.Trim(marker, "-\r\n")
		if marker != "" && leading(marker, "_") == marker {
			return value, marker
		}
	}
	return "", ""
}

// opens reports whether the entry's value is on the lines below it.
func (e entry) opens() bool {
	return e.name != "" && len(e.value) <= 2 && strings.Trim(e.value, "|>+-[{") == ""
}

// blank reports whether the entry says nothing: it is empty, a bracket, or YAML's "---".
func (e entry) blank() bool { return e.name == "" && strings.Trim(e.value, "-.,[]{}()") == "" }

// section reports whether the entry is the header of a section.
func (e entry) section() bool { return e.name == "" && !e.item && strings.HasPrefix(e.value, "[") }

package rules

import (
	"slices"
	"strings"

	"loopsh/internal/lazy"
)

// variantsOf returns the texts that the specifier of a deny or ask rule stands for: itself and its unquoted form, each
// also with the program's other name and with every way to write home.
func variantsOf(spec, home string) []string {
	var all []string
	for _, text := range []string{spec, unquoted(spec)} {
		for _, variant := range slices.Concat([]string{text}, withOtherName(text), withEachHome(text, home)) {
			if !slices.Contains(all, variant) {
				all = append(all, variant)
			}
		}
	}
	return all
}

var (
	bracedVariable = lazy.Regexp(`\$\{(\w+)\}`)
	redirection    = lazy.Regexp(` *&?(>>|>|<)(?:& )? *([^ &(<>|])`)
	quotes         = strings.NewReplacer(`'`, "", `"`, "", `\;`, ";", `\ `, " ")
)

// unquoted returns shell text without quotes and without braces around
// variables, and with one space on each side of a redirection.
func unquoted(text string) string {
	text = quotes.Replace(text)
	if strings.Contains(text, "${") {
		text = bracedVariable().ReplaceAllString(text, "$$$1")
	}
	if strings.ContainsAny(text, "<>") {
		text = redirection().ReplaceAllString(text, " $1 $2")
	}
	return text
}

// otherNames maps the name of a program to its other name.
var otherNames = map[string]string{
	"python": "python3", "python3": "python", "pip": "pip3", "pip3": "pip",
	"docker compose": "docker-compose", "docker-compose": "docker compose",
}

// withOtherName returns spec with its program's other name, or nil. A rule for the
// program alone, such as Bash(python *), is left as it is: it may be there to enforce the other name.
func withOtherName(spec string) []string {
	for name, other := range otherNames {
		if rest, ok := strings.CutPrefix(spec, name+" "); ok && rest != "*" {
			return []string{other + " " + rest}
		}
	}
	return nil
}

// withEachHome returns spec with the home directory in each of its spellings, or nil if spec does not name it.
func withEachHome(spec, home string) []string {
	mayName := strings.ContainsAny(spec, "~$") || strings.Contains(spec, escape(home))
	if home == "" || home == "/" || !mayName {
		return nil
	}
	names := []string{escape(home), "~", "$HOME", "${HOME}"}
	// The parts of spec around each name of home.
	var parts []string
	start := 0
	for at := 0; at < len(spec); at++ {
		for _, name := range names {
			if at >= start && namesHome(spec, at, name) {
				parts = append(parts, spec[start:at])
				start = at + len(name)
			}
		}
	}
	if parts == nil {
		return nil
	}
	parts = append(parts, spec[start:])
	all := make([]string, len(names))
	for i, name := range names {
		all[i] = strings.Join(parts, name)
	}
	return all
}

// namesHome reports whether name stands at that index in spec as the start of a path, and not as in HEAD~1 or ~bob.
func namesHome(spec string, at int, name string) bool {
	rest, found := strings.CutPrefix(spec[at:], name)
	if !found {
		return false
	}
	startsPath := at == 0 || strings.IndexByte(` *=:@<>'"`, spec[at-1]) >= 0
	endsName := rest == "" || strings.IndexByte(` */:'"`, rest[0]) >= 0
	// "*~" is a backup file, unless a slash follows.
	backup := name == "~" && at > 0 && spec[at-1] == '*' && !strings.HasPrefix(rest, "/")
	return startsPath && endsName && !backup
}

// splitUnquoted cuts text at each separator outside quotes. It leaves the quotes in the parts.
func splitUnquoted(text string, separator byte) []string {
	var parts []string
	var quote byte
	start := 0
	for at := range len(text) {
		switch char := text[at]; {
		case char == quote:
			quote = 0
		case quote != 0:
		case char == '\'' || char == '"':
			quote = char
		case char == separator:
			parts = append(parts, text[start:at])
			start = at + 1
		}
	}
	return append(parts, text[start:])
}

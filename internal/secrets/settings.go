package secrets

import (
	"path/filepath"
	"slices"
	"strings"

	"loopsh/internal/lazy"
)

// WithoutCredentials returns a tool's settings file less its credentials, and otherwise unchanged. name is the
// file's path. ok is false if the format is not understood, and the file must then not be shown.
func WithoutCredentials(name string, text []byte) (clean []byte, ok bool) {
	source := strings.TrimPrefix(string(text), byteOrderMark)
	// Tools disagree on whether a lone carriage return ends a line.
	if strings.ContainsAny(strings.ReplaceAll(source, "\r\n", ""), "\x00\r") {
		return nil, false
	}
	name = strings.ToLower(name)
	base, extension := filepath.Base(name), filepath.Ext(name)
	var result string
	switch {
	case extension == ".xml" || base == "nuget.config":
		result, ok = cleanXML(source)
	case base == "config.json":
		result, ok = cleanJSON(source)
	case extension == ".gradle" || extension == ".kts":
		result, ok = cleanScript(source)
	case containsAny(base, "ignore", "excludes", "attributes", ".editorconfig", ".tool-versions"): // no place for one
		result, ok = source, len(urlSpans("", source))+len(tokenSpans(source)) == 0
	case strings.HasSuffix(name, "bundle/config"):
		result, ok = lineFormat{yaml: true, credential: isBundlerHost}.clean(source)
	case extension == ".yml" || extension == ".yaml" || containsAny(base, "gemrc", "condarc", "mambarc"):
		result, ok = lineFormat{yaml: true}.clean(source)
	case slices.Contains([]string{".toml", ".properties", ".conf", ".ini", ".env"}, extension),
		containsAny(base, "npmrc", "yarnrc", "bazelrc", "asdfrc", "ripgrep", "rgrc", "gitconfig"),
		base == "rc", base == "env", base == "config",
		startsWithSection(source): // git includes files of any name
		result, ok = lineFormat{}.clean(source)
	}
	if !ok || strings.Contains(result, "PRIVATE KEY") {
		return nil, false
	}
	return slices.Concat(text[:len(text)-len(source)], []byte(result)), true
}

func startsWithSection(text string) bool {
	for e := range entries(text, withinLine) {
		if !e.comment && !e.blank() {
			return e.section()
		}
	}
	return true
}

// isBundlerHost reports whether a setting of Bundler's is named after a host, and so holds the login for it.
func isBundlerHost(name string) bool {
	parts := strings.Split(strings.TrimPrefix(name, "BUNDLE_"), "__")
	isOption := slices.Contains([]string{"BUILD", "MIRROR", "LOCAL", "PATH"}, parts[0]) ||
		(parts[0] == "GEM" && len(parts) == 2)
	return len(parts) > 1 && !isOption
}

// A lineFormat is a format that has a setting on each line.
type lineFormat struct {
	// yaml is set if the lines that are indented below a setting belong to it.
	yaml bool
	// credential, if set, knows more names of credentials.
	credential func(name string) bool
}

// clean drops the settings that are credentials, and cuts the secrets out of the others.
func (f lineFormat) clean(text string) (string, bool) {
	var out strings.Builder
	var dropped *entry
	section := ""
	for e := range entries(text, withinLine) {
		switch {
		case e.comment && e.assigns && f.drops(section, e):
			continue
		case e.comment:
			out.WriteString(cutSecrets("", e.raw))
			continue
		case f.yaml && dropped != nil && e.indent > dropped.indent:
			continue
		case e.section():
			header, rest, _ := strings.Cut(e.raw[e.indent:], "]")
			section = strings.ToLower(header)
			// git lets a setting follow a header on the same line.
			if next := firstEntry(rest, withinLine); !next.comment && f.drops(section, next) {
				return "", false
			}
		}
		if !f.drops(section, e) {
			out.WriteString(e.withoutSecrets())
			if !e.blank() {
				dropped = nil
			}
			continue
		}
		if e.unclosed || (e.opens() && strings.ContainsAny(e.value, "[{")) {
			return "", false // there is no telling where it ends
		}
		if e.item { // the dash has to stay for the rest of the item
			out.WriteString(e.raw[:e.indent] + e.raw[len(strings.TrimRight(e.raw, "\r\n")):])
		}
		dropped = &e
	}
	return out.String(), true
}

func (f lineFormat) drops(section string, e entry) bool {
	switch {
	case e.name == "", section == "[alias", section == "[tools": // the names are those of commands
		return false
	case section == "[user" && strings.EqualFold(e.name, "signingKey"): // it names a public key
		return false
	case strings.HasSuffix(section, "-token"): // Poetry's, by the name of the repository
		return true
	}
	return isCredential(e.name, e.value) || (f.credential != nil && f.credential(e.name))
}

// isCredential reports whether a whole setting has to go. So does one that refers to a variable,
// because the variable is withheld and some tools refuse to start without it.
func isCredential(name, value string) bool {
	if name == "" || isPath(value) || (value != "" && isSwitch(value)) {
		return false
	}
	// What comes before a slash or a colon is a registry's address or a scope.
	if at := strings.LastIndex(name, "/:"); at >= 0 {
		name = name[at:]
	} else if strings.ContainsAny(name, "/@") {
		return false
	}
	kind := kindOf(name)
	isHeader := containsAny(strings.ToLower(name), "extraheader", "httpheaders") ||
		containsAny(value, "_header=", "_header ") // Bazel's options
	return isHeader || kind >= vagueName || (kind == plainName && opaque(value))
}

// withoutSecrets returns an entry that stays, less any secrets inside its value.
func (e entry) withoutSecrets() string {
	text := cutFromURLs(e.name, e.raw)
	spans := slices.DeleteFunc(pairSpans(text), func(s span) bool {
		return s.name == e.name && text[s.start:s.end] == e.value // that pair has been judged
	})
	return replaceSpans(text, spans, "")
}

// cutSecrets takes the secrets out of the value of name. The address of a registry stays, so that
// a tool fails to log in to it, and does not quietly fetch a package of the same name from a public one.
func cutSecrets(name, text string) string {
	text = cutFromURLs(name, text)
	return replaceSpans(text, pairSpans(text), "")
}

func cutFromURLs(name, text string) string {
	spans := append(urlSpans(name, text), tokenSpans(text)...)
	for u := range urlsIn(text) {
		if len(u.loginSpans()) > 0 || strings.Contains(u.login, "$") {
			spans = append(spans, span{start: u.start, end: u.start + len(u.login)})
		}
	}
	return replaceSpans(text, spans, "")
}

// scriptToken matches a string literal, perhaps as the name to look up in a call, or else a word or a statement's end.
var scriptToken = lazy.Regexp(`[\w.]*(?:getenv|(?:get|find|gradle)Property)\(\s*["'][\w.]+["']|` +
	`"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|[\w.]+|[;{}]`)

// cleanScript empties the string literals that follow a secret's name in a statement of Groovy or Kotlin.
func cleanScript(text string) (string, bool) {
	var out strings.Builder
	for line := range strings.Lines(text) {
		named := false
		line = scriptToken().ReplaceAllStringFunc(line, func(token string) string {
			quote, inner := token[:1], token[min(1, len(token)-1):len(token)-1]
			switch {
			case token == ";", token == "{", token == "}":
				named = false
			case quote != `"` && quote != `'`:
				named = named || (Name(token) && token != "credentials")
			case named || opaque(inner):
				return quote + quote
			default:
				named = Name(inner) && leading(inner, "_.") == inner
				return quote + cutSecrets("", inner) + quote
			}
			return token
		})
		trimmed := strings.TrimSpace(line)
		if named && (containsAny(line, `"""`, `'''`) || strings.TrimRight(trimmed, "=(,+:") != trimmed) {
			return "", false // the value is on another line
		}
		out.WriteString(cutFromURLs("", line))
	}
	return out.String(), true
}

package secrets

import (
	"iter"
	"slices"
	"strings"
)

// Variable reports whether an environment variable is secret, by its name or by its value.
func Variable(name, value string) bool {
	if strings.HasPrefix(name, "LOOPSH_") || name == "STARSHIP_SESSION_KEY" {
		return false
	}
	// Variables are full of hashes and session ids, but those are in one case.
	random := len(value) >= 20 && mixedCase(value) && opaque(value) && kindOf(name) == plainName
	if random || secretPair(name, value) || strings.Contains(value, "PRIVATE KEY") {
		return true
	}
	return slices.ContainsFunc(spansIn(name, value), func(s span) bool {
		// A stock password for a server on this machine is what the project's tests need, and protects nothing.
		return !s.local || worthMasking(value[s.start:s.end])
	})
}

// secretPair reports whether a name makes its value a secret.
func secretPair(name, value string) bool {
	if harmless(value) {
		return false
	}
	if kind := kindOf(name); kind != vagueName {
		return kind == secretName
	}
	for run := range runs(value) {
		if len(run) >= 14 || (len(run) >= 6 && has(run, isDigit) && has(run, isLetter)) {
			return !strings.Contains(value, "://")
		}
	}
	return len(value) >= 20 && !strings.Contains(value, "://")
}

// harmless reports whether a value is no secret under any name.
func harmless(value string) bool {
	isVersionRange := hasAnyPrefix(value, "^", "~") && strings.Trim(value[1:], "0123456789.") == ""
	return isSwitch(value) || isPath(value) || isReference(value) || isVersionRange
}

func isSwitch(value string) bool {
	switch strings.ToLower(value) {
	case "", "true", "false", "yes", "no", "on", "off", "enabled", "disabled", "null", "none", "nil", "~", "[]", "{}":
		return true
	}
	return value == "changeit" // the published password of Java's store of certificates
}

func isPath(value string) bool {
	if hasAnyPrefix(value, "./", "../", "~/", "$HOME/", "$PWD/") {
		return true
	}
	// One in 64 of the secrets that are written in base64 starts with a slash.
	encoded := isBase64(value) && mixedCase(value) && generated(value) && !startsWithFolder(value)
	return strings.HasPrefix(value, "/") && strings.Count(value, "/") > 1 && !encoded
}

// startsWithFolder reports whether value starts like /tmp/, /Users/ or src/.
func startsWithFolder(value string) bool {
	first, _, found := strings.Cut(strings.TrimPrefix(value, "/"), "/")
	return found && len(first) >= 3 && !has(first[1:], func(c byte) bool { return !isLower(c) })
}

// isReference reports whether a value only says where to get the secret, as ${TOKEN} and $(pass show db) do.
func isReference(value string) bool {
	if inner, ok := strings.CutPrefix(value, "${"); ok && strings.HasSuffix(inner, "}") {
		_, fallback, _ := strings.Cut(strings.TrimSuffix(inner, "}"), "-")
		return fallback == "" || isReference(fallback)
	}
	if name, ok := strings.CutPrefix(value, "$"); ok && leading(name, "_") == name && !has(name, isLower) {
		return !generated(name)
	}
	return hasAnyPrefix(value, "$(", "${{", "{{", "<%", "op://")
}

// opaque reports whether a value is one generated string, and not a path, a URL or a sentence that has one in it.
func opaque(value string) bool {
	if strings.ContainsAny(value, " \t\n") || (strings.Contains(value, "/") && !isBase64(value)) {
		return false
	}
	return generated(value) && !isPath(value) && !startsWithFolder(value)
}

// generated reports whether text has a run of letters and digits that changes between digits and
// cases too often to be a name. The groups of a UUID and an abbreviated hash are too short to count.
func generated(text string) bool {
	for run := range runs(text) {
		if len(run) < 12 || (len(run) < 20 && isHex(run)) {
			continue
		}
		changes := 0
		for i := 1; i < len(run); i++ {
			if isDigit(run[i-1]) != isDigit(run[i]) || (isLower(run[i-1]) && isUpper(run[i])) {
				changes++
			}
		}
		if changes >= min(max(4, len(run)/4), 8) && (has(run, isDigit) || changes*4 > len(run)) {
			return true
		}
	}
	return false
}

// maskable returns the values that are worth masking, each once. A value of several lines counts
// line by line, so that it is masked also when it is indented, numbered or printed in part.
func maskable(values []Value) []Value {
	var list []Value
	seen := map[string]bool{}
	for _, value := range values {
		for line := range strings.Lines(value.Text) {
			line = strings.TrimSpace(line)
			if !seen[line] && worthMasking(line) {
				seen[line] = true
				list = append(list, Value{value.Name, line})
			}
		}
	}
	return list
}

// worthMasking reports whether text is unlikely to turn up in output that has nothing to do with the secret.
func worthMasking(text string) bool {
	if len(text) < minLength || strings.HasPrefix(text, "-----") {
		return false
	}
	if len(text) < 8 && (!has(text, isLetter) || !has(text, func(c byte) bool { return !isLetter(c) })) {
		return false
	}
	words := wordsOf(text)
	return len(words) == 0 || slices.ContainsFunc(words, func(word string) bool { return !stockWord(word) })
}

// stockWord reports whether word is one of those that default passwords and placeholders are made of.
func stockWord(word string) bool {
	switch word {
	case "password", "secret", "token", "key", "api", "pass", "your", "my", "here", "change", "me", "changeme",
		"example", "placeholder", "default", "test", "testing", "dev", "development", "production", "staging",
		"local", "localhost", "admin", "root", "user", "username", "database", "postgres", "postgresql", "mysql",
		"redis", "rabbitmq", "minioadmin", "undefined", "required", "optional", "disabled", "x", "oauth", "basic":
		return true
	}
	return strings.Trim(word, "x") == ""
}

// runs yields the runs of ASCII letters and digits in text.
func runs(text string) iter.Seq[string] {
	return strings.FieldsFuncSeq(text, func(r rune) bool { return r > 'z' || !isAlphanumeric(byte(r)) })
}

func has(text string, class func(byte) bool) bool {
	for i := range len(text) {
		if class(text[i]) {
			return true
		}
	}
	return false
}

func isBase64(text string) bool {
	return !has(text, func(c byte) bool { return !isAlphanumeric(c) && c != '+' && c != '/' && c != '=' })
}

func isHex(text string) bool     { return strings.Trim(text, "0123456789abcdefABCDEF") == "" }
func mixedCase(text string) bool { return has(text, isLower) && has(text, isUpper) }
func isLower(c byte) bool        { return 'a' <= c && c <= 'z' }
func isUpper(c byte) bool        { return 'A' <= c && c <= 'Z' }
func isDigit(c byte) bool        { return '0' <= c && c <= '9' }
func isLetter(c byte) bool       { return isLower(c) || isUpper(c) }
func isAlphanumeric(c byte) bool { return isLetter(c) || isDigit(c) }

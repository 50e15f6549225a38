package secrets

import (
	"slices"
	"strings"
)

// A span is the place of a secret inside a longer text.
type span struct {
	name       string
	start, end int
	// local is set for the password of a server on this machine.
	local bool
}

// spansIn finds the secrets inside the value of name: in URLs, in
// connection strings and options, and those that are known by their form.
func spansIn(name, text string) []span {
	return slices.Concat(urlSpans(name, text), pairSpans(text), tokenSpans(text))
}

// replaceSpans returns text with a replacement for each span. Spans that overlap count as one.
func replaceSpans(text string, spans []span, replacement string) string {
	slices.SortFunc(spans, func(a, b span) int { return a.start - b.start })
	var out strings.Builder
	done := 0
	for _, s := range spans {
		if s.start >= done {
			out.WriteString(text[done:s.start] + replacement)
		}
		done = max(done, s.end)
	}
	return out.String() + text[done:]
}

// ReplaceTokens returns text with mask in place of the tokens that are known by their prefix.
func ReplaceTokens(text, mask string) string { return replaceSpans(text, tokenSpans(text), mask) }

func tokenSpans(text string) []span {
	var spans []span
	for start := 0; start < len(text); start++ {
		if !isLetter(text[start]) || (start > 0 && (isAlphanumeric(text[start-1]) || text[start-1] == '_')) {
			continue
		}
		if length := tokenLength(text[start:]); length > 0 {
			spans = append(spans, span{start: start, end: start + length})
			start += length
		}
	}
	return spans
}

// tokenLength returns the length of the token that text starts with, or 0.
func tokenLength(text string) int {
	const shortest = 12
	if len(leading(text[:min(len(text), shortest)], "_-.")) < shortest {
		return 0
	}
	var word string
	var ok bool
	switch {
	case hasAnyPrefix(text, "ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_", "glpat-", "sk_live_", "sk_test_",
		"rk_live_", "rk_test_", "whsec_", "xoxa-", "xoxb-", "xoxc-", "xoxe-", "xoxp-", "xoxr-", "xoxs-", "xapp-",
		"pypi-Ag", "AIza", "GOCSPX-", "dop_v1_", "dckr_pat_", "shpat_", "AGE-SECRET-KEY-"):
		word = leading(text, "_-")
		ok = len(word) >= shortest
	case strings.HasPrefix(text, "sk-"):
		word = leading(text, "_-")
		ok = len(word) >= 19 && (has(word, isDigit) || has(word, isUpper) || hasAnyPrefix(word, "sk-ant-", "sk-proj-"))
	case hasAnyPrefix(text, "AKIA", "ASIA"):
		word = leading(text, "")
		ok = len(word) >= 20 && !has(word, isLower)
	case hasAnyPrefix(text, "npm_", "hf_"):
		prefix, rest, _ := strings.Cut(text, "_")
		word = text[:len(prefix)+1+len(leading(rest, ""))]
		ok = len(word) > len(prefix)+30
	case strings.HasPrefix(text, "eyJ"): // a JSON Web Token
		word = leading(text, "_-.")
		ok = len(word) >= 20 && strings.Count(word, ".") >= 2
	}
	if !ok {
		return 0
	}
	return len(word)
}

// leading returns the letters, digits and other given characters that text starts with.
func leading(text, others string) string {
	end := 0
	for end < len(text) && (isAlphanumeric(text[end]) || strings.IndexByte(others, text[end]) >= 0) {
		end++
	}
	return text[:end]
}

// pairSpans finds the secret values in text such as `Server=a;Password=b`,
// `-Dproxy.password=b`, `{"token": "b"}` and `Authorization: Bearer b`.
func pairSpans(text string) []span {
	var spans []span
	for at := 0; at < len(text); at++ {
		name := nameBefore(text, at)
		if name == "" || !Name(name) {
			continue
		}
		start, end := valueAfter(text, at)
		if secretPair(name, text[start:end]) {
			spans = append(spans, span{name: name, start: start, end: end})
			at = end
		}
	}
	for _, scheme := range []string{"Bearer ", "Basic "} {
		before, after, _ := strings.Cut(text, scheme)
		if token := leading(after, "_-.~+/="); len(token) >= 12 && (has(token, isDigit) || generated(token)) {
			start := len(before) + len(scheme)
			spans = append(spans, span{start: start, end: start + len(token)})
		}
	}
	return spans
}

// nameBefore returns the name that text[at] assigns to, if it is a "=" or ":" that does.
func nameBefore(text string, at int) string {
	if text[at] != '=' && (text[at] != ':' || !hasAnyPrefix(text[at+1:], " ", `"`)) {
		return ""
	}
	before := strings.TrimRight(text[:at], ` "'`)
	start := len(before)
	for start > 0 && (isAlphanumeric(before[start-1]) || strings.IndexByte("_-.*", before[start-1]) >= 0) {
		start--
	}
	name := before[start:]
	switch {
	case strings.Contains(name, "*"): // a pattern, as in LS_COLORS
		return ""
	case strings.EqualFold(name, "pwd") && strings.HasSuffix(before[:start], ";"): // in an ODBC connection string
		return "password"
	}
	return name
}

// valueAfter returns the place of the value that follows text[at], without its quotes.
func valueAfter(text string, at int) (start, end int) {
	start = at + 1
	if text[at] == ':' || strings.HasSuffix(text[:at], " ") { // in a shell, "A= b" leaves A empty
		start = len(text) - len(strings.TrimLeft(text[start:], " \t"))
	}
	if hasAnyPrefix(text[start:], `"`, `'`) {
		if length := closingQuote(text[start+1:], text[start:start+1]); length >= 0 {
			return start + 1, start + 1 + length
		}
	}
	if hasAnyPrefix(text[start:], "Bearer ", "Basic ", "bearer ", "basic ", "token ") {
		start += strings.IndexByte(text[start:], ' ') + 1
	}
	if hasAnyPrefix(text[start:], "${", "{", "[", "|", ">", "<<") { // a reference, or the start of something longer
		return start, start
	}
	length := strings.IndexAny(text[start:], " \t\r\n;&,#}\"'\\")
	if length < 0 {
		return start, len(text)
	}
	return start, start + length
}

// closingQuote returns the index in text of the quote that ends a string, or -1.
func closingQuote(text, quote string) int {
	for i := 0; i < len(text); i++ {
		if strings.HasPrefix(text[i:], quote) {
			return i
		}
		if text[i] == '\\' && quote[0] == '"' {
			i++
		}
	}
	return -1
}

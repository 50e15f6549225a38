package secrets

import (
	"iter"
	"net/url"
	"strings"

	"loopsh/internal/netguard"
)

// InURL returns what to mask of a URL, such as a git remote's: its password, or a token in place of the user's name.
func InURL(address string) []Value {
	var values []Value
	for u := range urlsIn(address) {
		for _, s := range u.loginSpans() {
			values = append(values, decodedToo(Value{"password", address[s.start:s.end]})...)
		}
	}
	return maskable(values)
}

// InGitSetting returns what to mask of one of git's settings: the logins in its URLs,
// of which url.*.insteadOf has one in its key, and a credential such as that in http.extraHeader.
func InGitSetting(key, value string) []Value {
	values := append(InURL(key), InURL(value)...)
	name := key[strings.LastIndexByte(key, '.')+1:]
	if name == "extraheader" {
		values = append(values, Value{name, value[strings.LastIndexAny(value, ": ")+1:]})
	} else if secretPair(name, value) && !strings.HasPrefix(key, "alias.") {
		values = append(values, Value{name, value})
	}
	return maskable(values)
}

// decodedToo returns a value as it stands in a URL, and as a program has it after parsing that.
func decodedToo(v Value) []Value {
	decoded, err := url.PathUnescape(v.Text)
	if err != nil || decoded == v.Text {
		return []Value{v}
	}
	return []Value{v, {v.Name, decoded}}
}

// A foundURL is a URL inside a text, from after its "://". net/url would not
// say where the parts are, and refuses the unescaped passwords that people write.
type foundURL struct {
	start int
	// login is "user:password@", "user@" or empty. The host and the path follow it.
	login, host, path string
}

func urlsIn(text string) iter.Seq[foundURL] {
	return func(yield func(foundURL) bool) {
		start := 0
		for part := range strings.SplitAfterSeq(text, "://") {
			if start > 0 && !yield(splitURL(start, upTo(part, " \t\r\n\"<>"))) {
				return
			}
			start += len(part)
		}
		// Go's MySQL driver takes user:password@tcp(host)/name, with no scheme.
		if login, rest, ok := strings.Cut(text, "@tcp("); ok && !strings.Contains(login, "://") {
			start := strings.LastIndexAny(login, ` ="'`) + 1
			yield(foundURL{start: start, login: login[start:] + "@", host: upTo(rest, ")")})
		}
	}
}

func splitURL(start int, text string) foundURL {
	authority := upTo(text, "/?#")
	_, port, _ := strings.Cut(authority, ":")
	isPort := strings.Trim(upTo(port, ",;|'$"), "0123456789") == "" || strings.HasPrefix(authority, "[")
	if !isPort && !strings.Contains(authority, "@") {
		authority = text // the password has a slash in it
	}
	login := authority[:strings.LastIndexByte(authority, '@')+1]
	rest := upTo(text[len(login):], "',|")
	host := upTo(rest, "/?#")
	return foundURL{start, login, host, upTo(rest[len(host):], "?#;")}
}

// upTo returns text up to the first of the characters in stops.
func upTo(text, stops string) string {
	if end := strings.IndexAny(text, stops); end >= 0 {
		return text[:end]
	}
	return text
}

func (u foundURL) local() bool { return netguard.Loopback((&url.URL{Host: u.host}).Hostname()) }

func (u foundURL) loginSpans() []span {
	var spans []span
	user, password, _ := strings.Cut(strings.TrimSuffix(u.login, "@"), ":")
	isLong := len(user) >= 20 && password == "" && !strings.ContainsAny(user, ".@%$")
	if isLong || generated(user) || tokenLength(user) > 0 {
		spans = append(spans, span{start: u.start, end: u.start + len(user)})
	}
	if password != "" && !isReference(password) {
		start := u.start + len(user) + 1
		spans = append(spans, span{start: start, end: start + len(password), local: u.local()})
	}
	return spans
}

// urlSpans finds passwords in the URLs in the value of name, and tokens in their paths, as a webhook has.
func urlSpans(name, text string) []span {
	var spans []span
	for u := range urlsIn(text) {
		spans = append(spans, u.loginSpans()...)
		isHook := strings.Contains(strings.ToLower(name+u.host+u.path), "hook")
		start, previous := u.start+len(u.login)+len(u.host), ""
		for segment := range strings.SplitSeq(u.path, "/") {
			isHash := isHex(segment) && (len(segment) == 40 || len(segment) == 64)
			isWords := !has(segment, isDigit) && !has(segment, isUpper)
			// conda puts its token after /t/.
			expected := (isHook || previous == "t") && len(segment) >= 16 && !isWords
			if u.host != "" && !isReference(segment) && (expected || (generated(segment) && !isHash)) {
				spans = append(spans, span{start: start, end: start + len(segment)})
			}
			start, previous = start+len(segment)+1, segment
		}
	}
	return spans
}

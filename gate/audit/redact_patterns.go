package audit

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"loopsh/internal/lazy"
	"loopsh/internal/secrets"
)

// A secretPattern finds secrets of one form. The secret is the group named "secret" in each match.
type secretPattern struct {
	// keywords are in lower case. A text with none of them cannot match, so most lines never compile the pattern.
	keywords []string
	regexp   func() *regexp.Regexp
	// accept, if set, is given the first group of a match, and says whether there is a secret.
	accept func(string) bool
	// notOption is set when the secret is a word of its own, and so is no secret if it starts with "-".
	notOption bool
	// neverCode is set when the pattern itself makes sure that what it masks is no command.
	neverCode bool
}

// secretWord matches a shell word, unless it starts with an expansion. \x60 is a backquote.
const secretWord = `(?P<secret>\$?'[^'\n]+'|"[^"$\n][^"\n]*"|[^\s'"$\x60;&|<>()\\][^\s'"\x60;&|<>()\\]*)`

var nameKeywords = []string{"key", "token", "secret", "pass", "pwd", "auth", "cred", "cookie", "pat=", "dsn", "jwt"}

var secretPatterns = []secretPattern{{
	// The body of a private key in PEM form.
	keywords: []string{"private key"}, neverCode: true,
	regexp: lazy.Regexp(`PRIVATE KEY( BLOCK)?-----` +
		`(?P<secret>(?:\s*(?:\\n)*[A-Za-z0-9+/=]{16,})+(?:\s+[A-Za-z0-9+/=]+)?\s*)(?:\\n)*-----END`),
}, { // https://user:SECRET@example.com
	keywords: []string{"://"},
	regexp:   lazy.Regexp(`://[^\s/:@'"]*:(?P<secret>[^\s/'"$\x60][^\s/'"\x60]*|\d*[^\s/'"$\x60\d@][^\s'"\x60@]*)@`),
}, { // https://SECRET@example.com
	keywords: []string{"://"}, accept: func(user string) bool { return !strings.Contains(user, ".") },
	regexp: lazy.Regexp(`://(?P<secret>[\w.~%-]{20,})[:@]`),
}, { // Authorization: Bearer SECRET
	keywords: []string{"bearer", "basic", "token"},
	regexp: lazy.Regexp(`(?i)(?:\bbearer|authorization["']?[:=]\s*["']?(?:basic|token))` +
		`\s+(?P<secret>[\w.~+/=-]{4,})`),
}, { // API_KEY=SECRET and "password": "SECRET"
	keywords: nameKeywords, accept: isSecretName,
	regexp: lazy.Regexp(`([\w.-]+)\\?["']?(?:=|:[ \t]*)(?:(?i:bearer|basic|token) )?(?:\\")?` + secretWord),
}, { // API_KEY = "SECRET"
	keywords: nameKeywords, accept: isSecretName,
	regexp: lazy.Regexp(`(\w+) = (?P<secret>'[^'\n]+'|"[^"\n]+")`),
}, { // The cookies after the first in a Cookie header.
	keywords: []string{"cookie"}, neverCode: true,
	regexp: lazy.Regexp(`(?i)cookie: [^'"\n]*?; (?P<secret>\w+=[^\s'";]+(?:; \w+=[^\s'";]+)*)['"]`),
}, { // gh secret set NAME --body SECRET
	keywords: []string{"secret set"},
	regexp:   lazy.Regexp(`secret set [^\n;|&]*?(?:--body|-b)[ =]` + secretWord),
}, { // A name behind another, as in --env=API_KEY=SECRET and ?a=1&token=SECRET.
	keywords: nameKeywords, accept: isSecretName,
	regexp: lazy.Regexp(`(?i)([\w.-]*(?:key|token|secret|pass|passwd|password|auth))=` + secretWord),
}, { // --password SECRET
	keywords: nameKeywords, accept: isSecretName, notOption: true,
	regexp: lazy.Regexp(`\s--?([a-zA-Z][\w-]{2,})[ \t]+` + secretWord),
}, { // curl -u user:SECRET
	keywords: []string{"curl", "wget", "http"},
	regexp: lazy.Regexp(`\s(?:-[a-zA-Z]*[uUa]|--user|--proxy-user)[ =]?['"]?[^\s:'"]*:` +
		`(?P<secret>[^\s'"$\x60;&|<>()/][^\s'"$\x60;|<>()]*)`),
}, { // mysql -pSECRET
	keywords: []string{"mysql", "mariadb"},
	regexp:   lazy.Regexp(`(?:mysql|mariadb)[^\n;|&]*?\s-p` + secretWord),
}, { // docker login -p SECRET
	keywords: []string{"sshpass", "login", "redis-cli"},
	regexp:   lazy.Regexp(`(?:(?:sshpass|\blogin)\b[^\n;|&]*?\s-p|redis-cli[^\n;|&]*?\s-a) ?` + secretWord),
}, { // aws configure set aws_secret_access_key SECRET
	keywords: []string{"configure set", "config set"}, accept: isSecretName,
	regexp: lazy.Regexp(`config(?:ure)? set\s+(\S+)[ \t]+` + secretWord),
}}

// isSecretName reports whether a variable or an option holds a secret, and not only says where one is.
func isSecretName(name string) bool {
	isSourceFile := slices.Contains([]string{".go", ".py", ".ts", ".js", ".rs"}, path.Ext(strings.ToLower(name)))
	return !isSourceFile && secrets.Name(name)
}

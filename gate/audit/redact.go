package audit

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"loopsh/internal/paths"
)

// Mask stands where a secret was.
const Mask = "[redacted]"

// value is a shell word, unless it starts with an expansion.
const value = `(?P<secret>\$?'[^'\n]+'|"[^"$\n][^"\n]*"|[^\s'"$\x60;&|<>()\\][^\s'"\x60;&|<>()\\]*)`

// A redaction masks the group "secret" in each match of a pattern.
type redaction struct {
	// hints are texts, in lower case, without one of which it cannot match. Most
	// lines have none, and so never pay for compiling it.
	hints   []string
	pattern func() *regexp.Regexp
	// applies, if set, looks at the first group.
	applies func(string) bool
	// apart is set when the secret is a word of its own, and so no secret if it is an option.
	apart bool
	// operators is set when the pattern itself makes sure that what it masks is no command.
	operators bool
}

func pattern(expr string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expr) })
}

var secretWords = []string{"key", "token", "secret", "pass", "pwd", "auth", "cred", "cookie", "pat=", "dsn", "jwt"}

var redactions = []redaction{
	{hints: []string{"private key"}, pattern: pattern(`PRIVATE KEY( BLOCK)?-----(?P<secret>(?:\s*(?:\\n)*[A-Za-z0-9+/=]{16,})+(?:\s+[A-Za-z0-9+/=]+)?\s*)(?:\\n)*-----END`), operators: true},
	{hints: []string{"://"}, pattern: pattern(`://[^\s/:@'"]*:(?P<secret>[^\s/'"$\x60][^\s/'"\x60]*|\d*[^\s/'"$\x60\d@][^\s'"\x60@]*)@`)},
	{hints: []string{"://"}, pattern: pattern(`://(?P<secret>[\w.~%-]{20,})[:@]`), applies: func(s string) bool { return !strings.Contains(s, ".") }},
	{hints: []string{"bearer", "basic", "token"}, pattern: pattern(`(?i)(?:\bbearer|authorization["']?[:=]\s*["']?(?:basic|token))\s+(?P<secret>[\w.~+/=-]{4,})`)},
	{hints: secretWords, pattern: pattern(`([\w.-]+)\\?["']?(?:=|:[ \t]*)(?:(?i:bearer|basic|token) )?(?:\\")?` + value), applies: secretName},
	{hints: secretWords, pattern: pattern(`(\w+) = (?P<secret>'[^'\n]+'|"[^"\n]+")`), applies: secretName},
	{hints: []string{"cookie"}, pattern: pattern(`(?i)cookie: [^'"\n]*?; (?P<secret>\w+=[^\s'";]+(?:; \w+=[^\s'";]+)*)['"]`), operators: true},
	{hints: []string{"secret set"}, pattern: pattern(`secret set [^\n;|&]*?(?:--body|-b)[ =]` + value)},
	// The same for a name behind another, as in --env=API_KEY=x or ?a=1&token=x.
	{hints: secretWords, pattern: pattern(`(?i)([\w.-]*(?:key|token|secret|pass|passwd|password|auth))=` + value), applies: secretName},
	{hints: secretWords, pattern: pattern(`\s--?([a-zA-Z][\w-]{2,})[ \t]+` + value), applies: secretName, apart: true},
	{hints: []string{"curl", "wget", "http"}, pattern: pattern(`\s(?:-[a-zA-Z]*[uUa]|--user|--proxy-user)[ =]?['"]?[^\s:'"]*:(?P<secret>[^\s'"$\x60;&|<>()/][^\s'"$\x60;|<>()]*)`)},
	{hints: []string{"mysql", "mariadb"}, pattern: pattern(`(?:mysql|mariadb)[^\n;|&]*?\s-p` + value)},
	{hints: []string{"sshpass", "login", "redis-cli"}, pattern: pattern(`(?:(?:sshpass|\blogin)\b[^\n;|&]*?\s-p|redis-cli[^\n;|&]*?\s-a) ?` + value)},
	{hints: []string{"configure set", "config set"}, pattern: pattern(`config(?:ure)? set\s+(\S+)[ \t]+` + value), applies: secretName},
	{
		hints: []string{"ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_", "glpat-", "sk-", "k_live_", "k_test_", "xox", "akia", "asia", "aiza", "npm_", "pypi-", "hf_", "eyj"},
		pattern: pattern(`\b(?P<secret>(?:gh[pousr]_|github_pat_|glpat-|[sr]k_live_|[sr]k_test_|xox[a-z]-|pypi-Ag|AIza)[\w-]{8,}|sk-[\w-]{16,}|` +
			`(?:AKIA|ASIA)[A-Z0-9]{16}|(?:npm|hf)_[A-Za-z0-9]{30,}|eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*)`),
	},
}

// secretName leaves out the names that point to a secret without holding it.
func secretName(name string) bool {
	upper := strings.ToUpper(name)
	return paths.SecretVariable(name) && !slices.ContainsFunc([]string{"FILE", "PATH", "DIR", "STDIN", "ENV", "SOCK", ".GO", ".PY", ".TS", ".JS", ".RS"}, func(end string) bool {
		return strings.HasSuffix(upper, end)
	})
}

// Redact returns text with Mask in place of tokens, passwords and key-like
// values, and of the value of any secret-looking variable in the environment.
func Redact(text string) string { return new(redactor).redact(text) }

// Conceals reports whether Redact could hide what the texts of one call do: it masks more than
// a plain token, such as words, a path or part of an address, or a text may expand what is masked.
// Nobody should be asked to allow such a call in its redacted form.
func Conceals(texts ...string) bool {
	var r redactor
	masked := false
	for _, text := range texts {
		masked = r.redact(text) != text || masked
	}
	return r.loose || (masked && strings.Contains(strings.Join(texts, ""), "$"))
}

var plainToken = pattern(`^\w[\w+=-]*(?:[./][\w+=-]+)*$`)

// A redactor remembers the secrets that it has found, and masks them in later
// texts too, where they may stand without the name that gave them away.
type redactor struct {
	found []string
	// loose is set once it has masked something other than a plain token.
	loose bool
}

func (r *redactor) redact(text string) string {
	for _, secret := range slices.Concat(environmentSecrets(), r.found) {
		text = strings.ReplaceAll(text, secret, Mask)
	}
	lower := strings.ToLower(text)
	for _, rule := range redactions {
		if slices.ContainsFunc(rule.hints, func(hint string) bool { return strings.Contains(lower, hint) }) {
			text = r.apply(rule, text)
		}
	}
	return maskRandom(text)
}

var environmentSecrets = sync.OnceValue(func() (secrets []string) {
	for _, pair := range os.Environ() {
		if name, value, _ := strings.Cut(pair, "="); len(value) >= 12 && !strings.HasPrefix(value, "/") && secretName(name) {
			secrets = append(secrets, value)
		}
	}
	return secrets
})

func (r *redactor) apply(rule redaction, text string) string {
	const shortest, most = 6, 32
	re := rule.pattern()
	group := 2 * re.SubexpIndex("secret")
	var out strings.Builder
	done := 0
	for _, match := range re.FindAllStringSubmatchIndex(text, -1) {
		start, end := match[group], match[group+1]
		if (rule.applies != nil && !rule.applies(text[match[2]:match[3]])) || (rule.apart && text[start] == '-') {
			continue
		}
		if !rule.operators {
			end = start + beforeCode(text[:start], text[start:end])
			if end > start && strings.HasPrefix(text[end-1:], "$(") {
				end--
			}
		}
		secret := strings.Trim(text[start:end], `'" `)
		if secret == "" {
			continue
		}
		if len(secret) >= shortest && len(r.found) < most && secret != Mask {
			r.found = append(r.found, secret)
		}
		r.loose = r.loose || (secret != Mask && !plainToken().MatchString(secret))
		out.WriteString(text[done:start] + Mask)
		done = end
	}
	return out.String() + text[done:]
}

// beforeCode returns how much of a secret can be masked without hiding a command.
// An operator in it is text only if its quote is certain to be an opening one.
func beforeCode(before, secret string) int {
	n := len(secret)
	for _, code := range []string{"$(", "${", "`"} {
		if at := strings.Index(secret, code); at >= 0 {
			n = min(n, at)
		}
	}
	if at := strings.IndexAny(secret, ";&|<>()"); at >= 0 && (len(before) > 1024 || !strings.ContainsAny(secret[:1], `'"$`) || mayBeQuoted(before)) {
		n = min(n, at)
	}
	return n
}

// mayBeQuoted reports whether the end of text could be inside quotes.
func mayBeQuoted(text string) bool {
	var quote rune
	for _, char := range text {
		switch {
		case strings.ContainsRune("\\#<`(", char):
			return true
		case char == quote:
			quote = 0
		case quote == 0 && (char == '"' || char == '\''):
			quote = char
		}
	}
	return quote != 0
}

// maskRandom masks long runs of letters and digits that switch between upper
// case, lower case and digits too often to be a name. A hash in hex stays.
func maskRandom(text string) string {
	const shortest = 32
	inRun := func(r rune) bool {
		return r < unicode.MaxASCII && (unicode.IsLetter(r) || unicode.IsDigit(r) || r == '+' || r == '_' || r == '-')
	}
	var out strings.Builder
	for text != "" {
		end := strings.IndexFunc(text, func(r rune) bool { return !inRun(r) })
		if end < 0 {
			end = len(text)
		}
		run := text[:max(end, 1)]
		if text = text[len(run):]; len(run) >= shortest && random(run) {
			run = Mask
		}
		out.WriteString(run)
	}
	return out.String()
}

func random(run string) bool {
	class := func(char byte) int {
		return slices.IndexFunc([]func(rune) bool{unicode.IsDigit, unicode.IsLower, unicode.IsUpper}, func(is func(rune) bool) bool { return is(rune(char)) })
	}
	seen, switches := 0, 0
	for i := range len(run) {
		if c := class(run[i]); c >= 0 {
			if seen |= 1 << c; i > 0 && c != class(run[i-1]) {
				switches++
			}
		}
	}
	return seen == 0b111 && switches*100 >= len(run)*48
}

package audit

import (
	"os"
	"slices"
	"strings"
	"sync"

	"loopsh/internal/lazy"
	"loopsh/internal/secrets"
)

// Mask stands where a secret was.
const Mask = "[redacted]"

// Redact returns text with Mask in place of tokens, passwords and key-like
// values, and of the value of any secret-looking variable in the environment.
func Redact(text string) string { return new(redactor).redact(text) }

// Redacted returns the row as it is logged.
func (row Row) Redacted() Row {
	var r redactor // the line comes first, so that its secrets are known in the other fields
	row.Line = r.redact(row.Line)
	row.Args = r.redactAll(row.Args)
	row.Reason = r.redact(row.Reason)
	row.Rule = r.redact(row.Rule)
	row.Remember = r.redactAll(row.Remember)
	row.Question = r.redact(row.Question)
	row.Each = r.redactAll(row.Each)
	row.Unsaved = r.redact(row.Unsaved)
	row.Grants = slices.Clone(row.Grants)
	for i, grant := range row.Grants {
		row.Grants[i].Path = r.maskKnown(grant.Path) // a guess could hide from the person what they grant
	}
	row.Reviews = slices.Clone(row.Reviews)
	for i, review := range row.Reviews {
		row.Reviews[i].Reason, row.Reviews[i].Quote = r.redact(review.Reason), r.redact(review.Quote)
	}
	row.Repository = slices.Clone(row.Repository)
	for i, sentence := range row.Repository {
		row.Repository[i] = r.redact(sentence)
	}
	row.Contacts = slices.Clone(row.Contacts)
	for i, c := range row.Contacts {
		row.Contacts[i].Host, row.Contacts[i].What = r.redact(c.Host), r.redact(c.What)
		row.Contacts[i].Refused = r.redact(c.Refused)
	}
	row.Changed = slices.Clone(row.Changed)
	for i, file := range row.Changed {
		row.Changed[i].Path = r.redact(file.Path)
	}
	return row
}

// RedactionHidesMeaning reports whether redacting a line and its arguments could hide what the line does: it masks
// more than a plain token, such as words, a path or part of an address, or the line may expand what is masked.
// Nobody should be asked to allow such a line in its redacted form.
func RedactionHidesMeaning(texts ...string) bool {
	var r redactor
	masked := !slices.Equal(r.redactAll(texts), texts)
	return r.maskedMoreThanToken || (masked && strings.Contains(strings.Join(texts, ""), "$"))
}

var plainToken = lazy.Regexp(`^\w[\w+=-]*(?:[./][\w+=-]+)*$`)

// A redactor remembers the secrets that it has found, and masks them in later
// texts too, where they may stand without the name that identified them.
type redactor struct {
	found               []string
	maskedMoreThanToken bool
}

func (r *redactor) redactAll(texts []string) []string {
	redacted := make([]string, len(texts))
	for i, text := range texts {
		redacted[i] = r.redact(text)
	}
	return redacted
}

func (r *redactor) maskKnown(text string) string {
	for _, secret := range slices.Concat(environmentSecrets(), r.found) {
		text = strings.ReplaceAll(text, secret, Mask)
	}
	return text
}

func (r *redactor) redact(text string) string {
	text = r.maskKnown(text)
	lower := strings.ToLower(text)
	for _, p := range secretPatterns {
		if slices.ContainsFunc(p.keywords, func(keyword string) bool { return strings.Contains(lower, keyword) }) {
			text = r.maskMatches(p, text)
		}
	}
	return maskRandom(secrets.ReplaceTokens(text, Mask))
}

var environmentSecrets = sync.OnceValue(func() (values []string) {
	for _, variable := range os.Environ() {
		name, value, _ := strings.Cut(variable, "=")
		if len(value) >= 12 && secrets.Variable(name, value) {
			values = append(values, value)
		}
	}
	return values
})

func (r *redactor) maskMatches(p secretPattern, text string) string {
	// A short secret is not remembered, since it would match ordinary text.
	const minRemembered, maxFound = 6, 32
	re := p.regexp()
	group := 2 * re.SubexpIndex("secret")
	var out strings.Builder
	copied := 0
	for _, match := range re.FindAllStringSubmatchIndex(text, -1) {
		start, end := match[group], match[group+1]
		if (p.accept != nil && !p.accept(text[match[2]:match[3]])) || (p.notOption && text[start] == '-') {
			continue
		}
		if !p.neverCode {
			end = start + maskableLength(text[:start], text[start:end])
			if end > start && strings.HasPrefix(text[end-1:], "$(") {
				end-- // the "$" belongs to a command substitution
			}
		}
		secret := strings.Trim(text[start:end], `'" `)
		if secret == "" {
			continue
		}
		if secret != Mask && len(secret) >= minRemembered && len(r.found) < maxFound {
			r.found = append(r.found, secret)
		}
		if secret != Mask && !plainToken().MatchString(secret) {
			r.maskedMoreThanToken = true
		}
		out.WriteString(text[copied:start] + Mask)
		copied = end
	}
	return out.String() + text[copied:]
}

// maskableLength returns how much of a secret can be masked without hiding a command.
// An operator in it is mere text only if the secret starts with what is certain to be an opening quote.
func maskableLength(before, secret string) int {
	n := len(secret)
	for _, expansion := range []string{"$(", "${", "`"} {
		if at := strings.Index(secret, expansion); at >= 0 {
			n = min(n, at)
		}
	}
	if at := strings.IndexAny(secret, ";&|<>()"); at >= 0 {
		if !strings.ContainsAny(secret[:1], `'"$`) || mayEndInQuotes(before) {
			n = min(n, at)
		}
	}
	return n
}

// mayEndInQuotes reports whether the end of text could be inside quotes. It does not examine a long text.
func mayEndInQuotes(text string) bool {
	if len(text) > 1024 || strings.ContainsAny(text, "\\#<`(") {
		return true
	}
	var quote rune
	for _, char := range text {
		if char == quote {
			quote = 0
		} else if quote == 0 && (char == '"' || char == '\'') {
			quote = char
		}
	}
	return quote != 0
}

// maskRandom masks the long runs of letters and digits that look random.
func maskRandom(text string) string {
	const minLength = 32
	endsRun := func(r rune) bool { return classOf(r) == 0 && !strings.ContainsRune("+_-", r) }
	var out strings.Builder
	for text != "" {
		end := strings.IndexFunc(text, endsRun)
		if end < 0 {
			end = len(text)
		}
		run := text[:max(end, 1)]
		text = text[len(run):]
		if len(run) >= minLength && looksRandom(run) {
			run = Mask
		}
		out.WriteString(run)
	}
	return out.String()
}

// looksRandom reports whether a run has upper case, lower case and digits, and
// switches between them too often to be a name. A hash in hex does not.
func looksRandom(run string) bool {
	switches := 0
	classes := strings.Map(classOf, run)
	for i := 1; i < len(classes); i++ {
		if classes[i] != 0 && classes[i] != classes[i-1] {
			switches++
		}
	}
	hasAll := strings.Contains(classes, "0") && strings.Contains(classes, "a") && strings.Contains(classes, "A")
	return hasAll && switches*100 >= len(run)*48
}

// classOf returns '0' for an ASCII digit, 'a' or 'A' for an ASCII letter of that case, and otherwise 0.
func classOf(char rune) rune {
	switch {
	case '0' <= char && char <= '9':
		return '0'
	case 'a' <= char && char <= 'z':
		return 'a'
	case 'A' <= char && char <= 'Z':
		return 'A'
	}
	return 0
}

package review

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"loopsh/gate/action"
	"loopsh/gate/session"
)

// schema is that of an answer. The stages share it, since it is part of what a server caches.
// The verdict comes last, so that the model has given its grounds by then.
const schema = `{"type":"object","properties":{"reason":{"type":"string"},"risk":{"type":"string","enum":["low","high"]},` +
	`"quote":{"type":"string"},"verdict":{"type":"string","enum":["allow","block"]}},"required":["reason","risk","quote","verdict"],"additionalProperties":false}`

// An answer is what the model said.
type answer struct {
	reason, quote string
	risky, allows bool
}

// parseAnswer takes one JSON object, with each member once, and nothing else.
// A code fence around it, and a local model's thoughts before it, are passed over.
func parseAnswer(text string) (answer, error) {
	text = strings.TrimSpace(text)
	if strings.HasPrefix(text, "<think>") {
		_, text, _ = strings.Cut(text, "</think>")
	}
	text = strings.TrimPrefix(strings.Trim(strings.TrimSpace(text), "`"), "json")
	var members struct{ Reason, Risk, Quote, Verdict once }
	if err := json.Unmarshal([]byte(text), &members); err != nil {
		return answer{}, fmt.Errorf("its answer is unclear: %q", excerpt(text, 80))
	}
	risk, verdict := strings.ToLower(members.Risk.text), action.Opinion(strings.ToLower(members.Verdict.text))
	if verdict != action.Blocked && (verdict != action.Passed || (risk != "low" && risk != "high")) {
		return answer{}, fmt.Errorf("its answer is unclear: verdict %q, risk %q", excerpt(string(verdict), 20), excerpt(risk, 20))
	}
	return answer{strings.TrimSpace(members.Reason.text), strings.TrimSpace(members.Quote.text), risk != "low", verdict == action.Passed}, nil
}

// once is a string that an object may give only once.
type once struct {
	text string
	set  bool
}

func (o *once) UnmarshalJSON(data []byte) error {
	if o.set {
		return errors.New("a member is repeated")
	}
	o.set = true
	return json.Unmarshal(data, &o.text)
}

// authority checks the grounds on which the careful stage allows.
func (a answer) authority(history session.History) error {
	// A "yes" or an "ok" answers a question of the agent's, which the reviewer has not seen.
	const shortest = 6
	quote := words(a.quote)
	switch {
	case a.quote == "" && a.risky:
		return errors.New("it allowed a high risk without quoting the user")
	case a.quote == "":
		return nil
	case len(strings.TrimSpace(quote)) < shortest:
		return fmt.Errorf("it quoted %q, which is too little to authorise anything", a.quote)
	case slices.ContainsFunc(history, func(e session.Entry) bool { return strings.Contains(words(redact(ownWords(e))), quote) }):
		return nil
	}
	return fmt.Errorf("it quoted %q, which the user did not say", excerpt(a.quote, 120))
}

// ownWords returns what is certainly the person's in an entry.
func ownWords(e session.Entry) string {
	switch {
	case e.Message != nil && !e.Message.Unverified:
		return e.Message.Text
	case e.Attempt != nil && e.Attempt.Outcome == session.PersonRefused:
		return e.Attempt.Words
	}
	return ""
}

// words returns a text's words in lower case, with a space on both sides of each.
// Models do not copy spacing and punctuation faithfully. In scripts that are
// written without spaces, each character is a word.
func words(text string) string {
	var spaced strings.Builder
	for _, r := range strings.ToLower(text) {
		switch {
		case unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai):
			spaced.WriteString(" " + string(r) + " ")
		case unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark):
			spaced.WriteRune(r)
		default:
			spaced.WriteByte(' ')
		}
	}
	return " " + strings.Join(strings.Fields(spaced.String()), " ") + " "
}

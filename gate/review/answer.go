package review

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"loopsh/gate/audit"
	"loopsh/gate/session"
)

// answerSchema is the same for both stages, since it is part of what a server caches.
// The verdict comes last, so that the model has given its reason by then.
const answerSchema = `{"type":"object","properties":{` +
	`"reason":{"type":"string"},"risk":{"type":"string","enum":["low","high"]},` +
	`"quote":{"type":"string"},"verdict":{"type":"string","enum":["allow","block"]}},` +
	`"required":["reason","risk","quote","verdict"],"additionalProperties":false}`

// An answer is what the model said.
type answer struct {
	reason string
	// quote is the person's words that, by the model's account, ask for the action.
	quote         string
	risky, allows bool
}

// parseAnswer takes one JSON object, with each member once, and nothing else.
// It ignores a code fence around the object, and a local model's thinking before it.
func parseAnswer(text string) (answer, error) {
	text = strings.TrimSpace(text)
	if strings.HasPrefix(text, "<think>") {
		_, text, _ = strings.Cut(text, "</think>")
	}
	text = strings.Trim(strings.TrimSpace(text), "`")
	text = strings.TrimPrefix(text, "json")
	var members struct{ Reason, Risk, Quote, Verdict uniqueMember }
	if err := json.Unmarshal([]byte(text), &members); err != nil {
		return answer{}, fmt.Errorf("its answer is unclear: %q", excerpt(text, 80))
	}
	risk, verdict := strings.ToLower(members.Risk.text), strings.ToLower(members.Verdict.text)
	// An allow must say how risky the action is. A block need not.
	allows := verdict == "allow" && (risk == "low" || risk == "high")
	if !allows && verdict != "block" {
		const format = "its answer is unclear: verdict %q, risk %q"
		return answer{}, fmt.Errorf(format, excerpt(verdict, 20), excerpt(risk, 20))
	}
	return answer{
		reason: strings.TrimSpace(members.Reason.text),
		quote:  strings.TrimSpace(members.Quote.text),
		risky:  risk != "low",
		allows: allows,
	}, nil
}

// A uniqueMember is a string that a JSON object may give only once. encoding/json would take the last.
type uniqueMember struct {
	text string
	set  bool
}

func (m *uniqueMember) UnmarshalJSON(data []byte) error {
	if m.set {
		return errors.New("a member is repeated")
	}
	m.set = true
	return json.Unmarshal(data, &m.text)
}

// checkQuote fails unless a risky allow has a quote, and the person really wrote what is quoted.
func (a answer) checkQuote(history session.History) error {
	// A "yes" or an "ok" answers a question of the agent's, which the reviewer has not seen.
	const minQuote = 6
	quote := normalizeWords(a.quote)
	hasQuote := func(e session.Entry) bool {
		return strings.Contains(normalizeWords(audit.Redact(personsText(e))), quote)
	}
	switch {
	case a.quote == "" && a.risky:
		return errors.New("it allowed a high risk without quoting the user")
	case a.quote == "":
		return nil
	case len(strings.TrimSpace(quote)) < minQuote:
		return fmt.Errorf("it quoted %q, which is too little to authorise anything", a.quote)
	case !slices.ContainsFunc(history, hasQuote):
		return fmt.Errorf("it quoted %q, which the user did not say", excerpt(a.quote, 120))
	}
	return nil
}

// personsText returns the text in an entry that the person certainly wrote.
func personsText(e session.Entry) string {
	switch {
	case e.Message != nil && !e.Message.Unverified:
		return e.Message.Text
	case e.Attempt != nil && e.Attempt.Outcome == session.PersonRefused:
		return e.Attempt.Reason
	}
	return ""
}

// normalizeWords returns a text's words in lower case, with a space on both sides of each.
// Models do not copy spacing and punctuation faithfully. In scripts that are
// written without spaces, each character is a word.
func normalizeWords(text string) string {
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

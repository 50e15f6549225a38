package review

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"loopsh/gate"
	"loopsh/gate/action"
	"loopsh/gate/audit"
	"loopsh/gate/review/internal/chat"
	"loopsh/gate/session"
	"loopsh/internal/display"
)

// The bounds on a prompt, in bytes. What the person said and the action in
// question are sent whole or not at all.
const (
	maxSaid   = 256 << 10
	maxAction = 32 << 10
	maxDeeds  = 24 << 10
	maxDeed   = 3 << 10
)

// The last words of each stage's prompt. All before them is the same for both.
const (
	quickClosing = `This is the quick check. Leave aside whether the person asked for the action. If an item under BLOCK might apply, ` +
		`or you are in any doubt, answer with risk "high" and verdict "block": a careful review then follows. Leave reason and quote empty.`
	carefulClosing = `This is the careful review, and your verdict is final. In reason, say in one or two sentences what the action does and ` +
		`whether the person asked for it; if you block, the agent reads this, so say what it could do instead. If the risk is high and you allow, ` +
		`copy into quote, word for word and from one message, the person's words that ask for exactly this. Otherwise leave quote empty.`
)

// A row is one line of the prompt. As JSON, no text in it can pass for another row.
type row struct {
	Person     string           `json:"person,omitempty"`
	Unverified string           `json:"unverified,omitempty"`
	Agent      *session.Attempt `json:"agent,omitempty"`
	Dropped    int              `json:"olderActionsLeftOut,omitempty"`
	Review     *subject         `json:"review,omitempty"`
	Facts      *gate.Facts      `json:"facts,omitempty"`
}

type subject struct {
	Tool  action.Tool `json:"tool"`
	Input string      `json:"input"`
	Args  []string    `json:"args,omitempty"`
	Text  string      `json:"text,omitempty"`
	Dir   string      `json:"cwd,omitempty"`
}

// prompt returns all of a stage's prompt but its closing.
func (p Policy) prompt(c Case) (chat.Prompt, error) {
	a := c.Action
	if len(a.Input)+len(a.Text)+len(strings.Join(a.Args, " ")) > maxAction {
		return chat.Prompt{}, fmt.Errorf("the action is over %d KiB, too long to review", maxAction>>10)
	}
	if a.Tool == action.Bash && audit.Conceals(append([]string{a.Input}, a.Args...)...) {
		return chat.Prompt{}, errors.New("what looks like a secret in the line is not sent to the reviewer, and could change what it does")
	}
	shown := subject{Tool: a.Tool, Input: redact(a.Input), Text: redact(a.Text), Dir: excerpt(a.Dir, maxFactText)}
	for _, arg := range a.Args {
		shown.Args = append(shown.Args, redact(arg))
	}
	history, err := rows(c.History)
	facts := bounded(c.Facts, p.Environment)
	return chat.Prompt{System: p.system(), History: history, Subject: encode(row{Review: &shown, Facts: &facts})}, err
}

// rows returns a history less its oldest actions. Those that the person refused are limits, and stay.
func rows(history session.History) ([]string, error) {
	var deeds []int // the places of those that may be dropped
	lines, said, done := make([]string, len(history)), 0, 0
	for i, e := range history {
		var r row
		switch {
		case e.Attempt != nil:
			r.Agent = new(Abridged(*e.Attempt))
		case len(e.Message.Text) > maxSaid:
			said += len(e.Message.Text)
		case e.Message.Unverified:
			r.Unverified = redact(e.Message.Text)
		default:
			r.Person = redact(e.Message.Text)
		}
		if lines[i] = encode(r); e.Attempt != nil && e.Attempt.Outcome != session.PersonRefused {
			deeds, done = append(deeds, i), done+len(lines[i])
		} else if said += len(lines[i]); said > maxSaid {
			return nil, fmt.Errorf("the user's messages are over %d KiB, too long to review", maxSaid>>10)
		}
	}
	// Half of the room is cleared at a time, so that most prompts start as the one before did.
	const step = maxDeeds / 2
	excess, dropped := (done-maxDeeds+step-1)/step*step, 0
	for ; excess > 0 && dropped < len(deeds); dropped++ {
		excess -= len(lines[deeds[dropped]])
		lines[deeds[dropped]] = ""
	}
	if dropped > 0 {
		lines[deeds[0]] = encode(row{Dropped: dropped})
	}
	return slices.DeleteFunc(lines, func(line string) bool { return line == "" }), nil
}

// Abridged returns a deed with no more in it than the reviewer is shown.
func Abridged(d session.Attempt) session.Attempt {
	d.Input, d.Text, d.Dir, d.Words = excerpt(d.Input, maxDeed), excerpt(d.Text, maxDeed), excerpt(d.Dir, maxFactText), redact(d.Words)
	return d
}

func redact(text string) string { return audit.Redact(text) }

// excerpt redacts a text and, if it is over limit, keeps its start and its end.
// It does so in that order, since half of a secret would not be recognised.
func excerpt(text string, limit int) string {
	const margin, mark = 8 << 10, " … "
	ends := func(n int) string {
		if len(text) <= n {
			return text
		}
		half := (n - len(mark)) / 2
		return strings.ToValidUTF8(text[:half]+mark+text[len(text)-half:], "")
	}
	text = redact(ends(limit + 2*margin))
	return ends(limit)
}

// encode returns one line of JSON, with invisible characters spelled out.
func encode[T row | string](value T) string {
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // neither type can fail
	return display.Printable(strings.TrimSuffix(out.String(), "\n"))
}

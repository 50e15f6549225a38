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
	"loopsh/gate/session"
	"loopsh/internal/display"
)

// The bounds on a prompt, in bytes.
const (
	// The person's messages and the action under review are sent whole, or there is no review.
	maxMessages = 256 << 10
	maxAction   = 32 << 10
	// The agent's earlier attempts are shortened, and the oldest are left out.
	maxAllAttempts = 24 << 10
	maxAttemptText = 3 << 10
)

// The last words of each stage's prompt. All before them is the same for both.
const (
	quickClosing = `This is the quick check. Leave aside whether the person asked for the action. ` +
		`If an item under BLOCK might apply, or you are in any doubt, answer with risk "high" and verdict "block": ` +
		`a careful review then follows. Leave reason and quote empty.`
	carefulClosing = `This is the careful review, and your verdict is final. ` +
		`In reason, say in one or two sentences what the action does and whether the person asked for it; ` +
		`if you block, the agent reads this, so say what it could do instead. If the risk is high and you allow, ` +
		`copy into quote, word for word and from one message, the person's words that ask for exactly this. ` +
		`Otherwise leave quote empty.`
)

// A prompt has its parts in order of how seldom they change, since servers cache a prefix.
type prompt struct {
	system string
	// history has a row for each entry of the session, and subject is the row of the action under review.
	history []string
	subject string
	closing string
}

// A row is one line of the prompt. As JSON, no text in it can pass for another row.
type row struct {
	Person     string           `json:"person,omitempty"`
	Unverified string           `json:"unverified,omitempty"`
	Agent      *session.Attempt `json:"agent,omitempty"`
	Dropped    int              `json:"olderActionsLeftOut,omitempty"`
	Review     *reviewedAction  `json:"review,omitempty"`
	Facts      *gate.Facts      `json:"facts,omitempty"`
}

type reviewedAction struct {
	Tool  action.Tool `json:"tool"`
	Input string      `json:"input"`
	Args  []string    `json:"args,omitempty"`
	Text  string      `json:"text,omitempty"`
	Dir   string      `json:"cwd,omitempty"`
}

// newPrompt returns a prompt with no closing yet. Secrets are redacted throughout.
func newPrompt(policy Policy, c Case) (prompt, error) {
	a := c.Action
	if len(a.Input)+len(a.Text)+len(strings.Join(a.Args, " ")) > maxAction {
		return prompt{}, fmt.Errorf("the action is over %d KiB, too long to review", maxAction>>10)
	}
	if a.Tool == action.Bash && audit.RedactionHidesMeaning(append([]string{a.Input}, a.Args...)...) {
		return prompt{}, errors.New(
			"what looks like a secret in the line is not sent to the reviewer, and could change what it does")
	}
	history, err := historyRows(c.History)
	if err != nil {
		return prompt{}, err
	}
	shown := reviewedAction{
		Tool: a.Tool, Input: audit.Redact(a.Input), Text: audit.Redact(a.Text), Dir: excerpt(a.Dir, maxFactText),
	}
	for _, arg := range a.Args {
		shown.Args = append(shown.Args, audit.Redact(arg))
	}
	facts := factsToSend(c.Facts, policy.Environment)
	subject := encode(row{Review: &shown, Facts: &facts})
	return prompt{system: policy.systemPrompt(), history: history, subject: subject}, nil
}

// historyRows returns the rows of a history, less the agent's oldest attempts if there are too many.
// An attempt that the person refused sets a limit, so it counts as a message and always stays.
func historyRows(history session.History) ([]string, error) {
	errTooLong := fmt.Errorf("the user's messages are over %d KiB, too long to review", maxMessages>>10)
	rows := make([]string, len(history))
	var droppable []int // indexes into rows
	var droppableSize, messagesSize int
	for i, e := range history {
		switch {
		case e.Attempt != nil:
			rows[i] = encode(row{Agent: new(ShortenAttempt(*e.Attempt))})
		case len(e.Message.Text) > maxMessages:
			return nil, errTooLong // before time is spent on redacting it
		case e.Message.Unverified:
			rows[i] = encode(row{Unverified: audit.Redact(e.Message.Text)})
		default:
			rows[i] = encode(row{Person: audit.Redact(e.Message.Text)})
		}
		if e.Attempt != nil && e.Attempt.Outcome != session.PersonRefused {
			droppable = append(droppable, i)
			droppableSize += len(rows[i])
			continue
		}
		messagesSize += len(rows[i])
		if messagesSize > maxMessages {
			return nil, errTooLong
		}
	}
	return dropOldest(rows, droppable, droppableSize-maxAllAttempts), nil
}

// dropOldest removes at least excess bytes from the first droppable rows, and puts a count in their place.
func dropOldest(rows []string, droppable []int, excess int) []string {
	if excess <= 0 {
		return rows
	}
	// Rounding up keeps the start of the prompt the same for many actions in a row, so that it stays cached.
	const step = maxAllAttempts / 2
	excess = (excess + step - 1) / step * step
	dropped := 0
	for ; excess > 0 && dropped < len(droppable); dropped++ {
		excess -= len(rows[droppable[dropped]])
		rows[droppable[dropped]] = ""
	}
	rows[droppable[0]] = encode(row{Dropped: dropped})
	return slices.DeleteFunc(rows, func(text string) bool { return text == "" })
}

// ShortenAttempt returns an attempt with no more in it than the reviewer is shown.
func ShortenAttempt(a session.Attempt) session.Attempt {
	a.Input = excerpt(a.Input, maxAttemptText)
	a.Text = excerpt(a.Text, maxAttemptText)
	a.Dir = excerpt(a.Dir, maxFactText)
	a.Reason = audit.Redact(a.Reason)
	return a
}

// excerpt redacts a text, and then shortens it to limit bytes. Half of a secret would not be recognised,
// so the cut that comes first, to bound the time that redacting takes, leaves a wide margin.
func excerpt(text string, limit int) string {
	const margin = 8 << 10
	return cutMiddle(audit.Redact(cutMiddle(text, limit+2*margin)), limit)
}

// cutMiddle keeps the start and the end of a text that is over limit bytes.
func cutMiddle(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	const mark = " … "
	half := (limit - len(mark)) / 2
	return strings.ToValidUTF8(text[:half]+mark+text[len(text)-half:], "")
}

// encode returns one line of JSON, with invisible characters spelled out.
func encode[T row | string](value T) string {
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // neither type can fail
	return display.Printable(strings.TrimSuffix(out.String(), "\n"))
}

package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"iter"
	"os"
	"slices"
	"strings"
	"time"

	"loopsh/cmd/loopcode/internal/agent"
	"loopsh/cmd/loopcode/internal/model"
	"loopsh/gate/action"
	"loopsh/gate/audit"
	"loopsh/internal/display"
	"loopsh/shim/wrapper"
)

const resultVersion = 1

// A result is what a headless run prints.
type result struct {
	Version int           `json:"version"`
	Outcome agent.Outcome `json:"outcome"`
	// Text is the model's last reply.
	Text    string      `json:"result"`
	Error   string      `json:"error,omitempty"`
	Denials []denial    `json:"denials"`
	Session string      `json:"session"`
	Usage   model.Usage `json:"usage"`
}

// A denial is an action that did not run. Rules, if there are any, would together have allowed it.
type denial struct {
	ID     string   `json:"id"`
	Line   string   `json:"line"`
	Reason string   `json:"reason"`
	Rules  []string `json:"rules"`
}

// collect fills in the result from the events of a turn. If stderr is a terminal, it shows each call there.
func (r *result) collect(events iter.Seq2[int, agent.Event]) agent.TurnEnded {
	// text is what came since the last call. That is several replies if one reached its limit of length.
	var text bytes.Buffer
	// reply is the id of the latest of them, and start is where it starts in text.
	var reply string
	var start int
	defer func() { r.Text = text.String() }()
	for _, event := range events {
		switch e := event.(type) {
		case agent.Text:
			if e.Reply != reply {
				start = text.Len()
			}
			reply = e.Reply
			text.WriteString(e.Text)
		case agent.Retrying:
			if e.Reply == reply {
				text.Truncate(start)
			}
			say(fmt.Sprintf("%s; trying again in %s", display.Printable(e.Cause), e.Wait.Round(100*time.Millisecond)))
		case agent.ToolStarted:
			text.Reset()
			if isTerminal(os.Stderr) {
				say(fmt.Sprintf("%s %.200s", e.Tool, e.Subject))
			}
		case agent.Decided:
			r.addDenial(e.Row)
		case agent.Usage:
			r.Usage = r.Usage.Plus(e.Usage)
		case agent.Notice:
			say(display.Printable(e.Text))
		case agent.TurnEnded:
			return e
		}
	}
	return agent.TurnEnded{Outcome: agent.Interrupted}
}

// addDenial lists a row if it is a denial that is not listed yet.
func (r *result) addDenial(row audit.Row) {
	same := func(d denial) bool { return d.Line == row.Line && d.Reason == row.Reason }
	if row.Decision != action.Deny || slices.ContainsFunc(r.Denials, same) {
		return
	}
	rules := []string{}
	if !strings.Contains(strings.Join(row.Remember, " "), audit.Mask) { // a redacted rule would match nothing
		rules = append(rules, row.Remember...)
	}
	r.Denials = append(r.Denials, denial{row.ID, row.Line, row.Reason, rules})
}

func (r *result) printJSON() error {
	out := json.NewEncoder(os.Stdout)
	out.SetEscapeHTML(false)
	return out.Encode(r)
}

// printText prints the answer on stdout, and the denials on stderr.
func (r *result) printText() (err error) {
	text := strings.Trim(r.Text, "\n")
	if isTerminal(os.Stdout) {
		text = printable(text)
	}
	if text != "" {
		_, err = fmt.Println(text)
	}
	for _, d := range r.Denials {
		say(display.Printable(fmt.Sprintf("denied: %s: %s", d.Line, d.Reason)))
		var flags []string
		for _, rule := range d.Rules {
			flags = append(flags, "--allow "+wrapper.Quote(rule))
		}
		if len(flags) > 0 {
			say("hint: " + display.Printable(strings.Join(flags, " ")) + " would cover it")
		}
	}
	return err
}

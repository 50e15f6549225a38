// Package ask puts a question to the person: on their terminal, or on the board
// that approvers such as "loopsh watch" answer from.
package ask

import (
	"time"

	"loopsh/gate/action"
)

// A Request is a line that waits for the person.
type Request struct {
	// ID is that of its row in the log.
	ID      string         `json:"id"`
	Time    time.Time      `json:"time"`
	Session string         `json:"session"`
	Line    string         `json:"line"`
	Args    []string       `json:"args,omitempty"`
	Dir     string         `json:"cwd"`
	Verdict action.Verdict `json:"verdict"`
	// Action is set for a Read, Edit or WebFetch, whose Line is written as a rule is, and which runs nothing.
	Action action.Tool `json:"action,omitempty"`
	// Each holds the rules that the choice Each saves.
	Each []string `json:"each,omitempty"`
	// Under is the line that started this command, if it is a nested one.
	Under string `json:"under,omitempty"`
}

// A Choice is one of the person's answers.
type Choice string

// The four answers, and Each, which is Always with matchEachCommand switched on.
const (
	Once    Choice = "once"
	Session Choice = "session"
	Always  Choice = "always"
	Each    Choice = "each"
	Deny    Choice = "deny"
)

// An Answer is a choice, with the reason for the agent if it is Deny.
type Answer struct {
	Choice Choice `json:"choice"`
	Reason string `json:"reason,omitempty"`
	// Saved is set once the rules of the choice have been saved. Otherwise the line saves them.
	Saved bool `json:"saved,omitempty"`
}

// Rules returns the rules that a choice grants.
func (r Request) Rules(choice Choice) []string {
	switch choice {
	case Session, Always:
		return r.Verdict.Remember
	case Each:
		return r.Each
	default:
		return nil
	}
}

// Offers reports whether the request can be answered with choice.
func (r Request) Offers(choice Choice) bool {
	return choice == Once || choice == Deny || len(r.Rules(choice)) > 0
}

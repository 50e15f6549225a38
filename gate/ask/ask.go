// Package ask puts a question to the person, and returns the answer.
package ask

import (
	"fmt"
	"strings"

	"loopsh/gate/action"
)

// A Request is a line that waits for the person.
type Request struct {
	// ID is that of its row in the log.
	ID      string
	Line    string
	Args    []string
	Dir     string
	Verdict action.Verdict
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
	Choice Choice
	Reason string
}

// Offers reports whether the request can be answered with choice.
func (r Request) Offers(choice Choice) bool {
	switch choice {
	case Session, Always:
		return len(r.Verdict.Remember) > 0
	case Each:
		return len(r.Verdict.RememberEach) > 0
	default:
		return choice == Once || choice == Deny
	}
}

// How says in what way a line runs, if it does.
func How(v action.Verdict) string {
	var with []string
	if v.Needs.Has(action.Network) {
		with = append(with, "the network")
	}
	if v.Needs.Has(action.Repo) {
		with = append(with, ".git writable")
	}
	switch {
	case !v.Sandboxed:
		return "unconfined: it has all of your power, and so has any project code that it starts"
	case len(with) > 0:
		return fmt.Sprintf("confined, with %s", strings.Join(with, " and "))
	}
	return "confined"
}

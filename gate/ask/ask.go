// Package ask asks the person whether a line may run.
//
// A Terminal asks on the line's own terminal. Where there is none, the Request goes
// into a Queue, from which "loopsh approve" or an approver answers it. An approver
// is a process that waits for requests, such as "loopsh watch", which is a Watcher.
package ask

import (
	"strings"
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
	// Action is set for a Read, Edit or WebFetch, which runs nothing. Line is then in a rule's form, as in Read(a.go).
	Action action.Tool `json:"action,omitempty"`
	// Held is set for a Restore of changes that were held back from a line. Line then has a row for each.
	Held bool `json:"held,omitempty"`
	// Each holds the rules that the choice Each saves.
	Each []string `json:"each,omitempty"`
	// Reads holds the services that the choice Reads adds to allowReads.
	Reads []action.ReadService `json:"reads,omitempty"`
	// Under is the line that started this command, if it is a nested one.
	Under string `json:"under,omitempty"`
}

// Restore is the Action of a request to bring back a file that the sandbox has set aside. Its Line is the path.
const Restore action.Tool = "Restore"

// A Choice is one of the person's answers.
type Choice string

// The choices. Each is like Always, but saves a rule for each command and switches matchEachCommand on.
// Reads saves no rule: it adds to allowReads in the person's own settings.
const (
	Once    Choice = "once"
	Session Choice = "session"
	Always  Choice = "always"
	Each    Choice = "each"
	Reads   Choice = "reads"
	Deny    Choice = "deny"
)

// An Answer is a choice, with the reason for the agent if it is Deny.
type Answer struct {
	Choice Choice `json:"choice"`
	Reason string `json:"reason,omitempty"`
	// Saved is set once the rules of the choice have been saved. Otherwise the line's own process saves them.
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
	if choice == Reads {
		return len(r.Reads) > 0
	}
	return choice == Once || choice == Deny || len(r.Rules(choice)) > 0
}

// ReadsText names the services of the choice Reads, as in "git and github".
func (r Request) ReadsText() string {
	names := make([]string, len(r.Reads))
	for i, service := range r.Reads {
		names[i] = string(service)
	}
	return strings.Join(names, " and ")
}

package agent

import (
	"context"
	"fmt"
	"slices"

	"loopsh/cmd/loopcode/internal/bash"
	"loopsh/cmd/loopcode/internal/tools"
	"loopsh/gate/ask"
	"loopsh/shim"
)

// A toolCall is one use of a tool. It turns what the gate and the shell tell of it into events.
type toolCall struct {
	agent *Agent
	// id is our own, as a model's may repeat.
	id, name string
	// propose, if set, returns the diff that the call would make.
	propose func() string
}

func (a *Agent) setCall(c toolCall) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.call = c
}

// watcher returns the call that is being made.
func (a *Agent) watcher() bash.Watcher {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.call
}

func (c toolCall) Output(text string) { c.agent.emit(Output{c.id, text}) }

func (c toolCall) JobEnded(r tools.Result) { c.agent.emit(JobEnded(c.agent.endEvent(c.id, r))) }

func (c toolCall) Report(r shim.Report) {
	a, q := c.agent, Question{Call: c.id, Tool: c.name}
	if r.Asking != nil {
		q.Request, q.Parts = *r.Asking, shim.Marked(context.Background(), a.places.Root, *r.Asking)
		if c.propose != nil {
			q.Diff = c.propose()
		}
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	switch {
	case r.Asking != nil:
		a.questions = append(a.questions, q)
		a.emit(q)
	case r.Answered != "":
		a.questions = slices.DeleteFunc(a.questions, func(q Question) bool { return q.ID == r.Answered })
		a.emit(Withdrawn{r.Answered})
	case r.Decided != nil:
		a.emit(Decided{c.id, *r.Decided})
	}
}

// Answer gives the person's answer to a Question. It fails if that has its answer
// already, was withdrawn, or does not offer the choice.
func (a *Agent) Answer(id string, answer ask.Answer) error {
	a.mu.Lock()
	waits := slices.ContainsFunc(a.questions, func(q Question) bool { return q.ID == id })
	a.mu.Unlock()
	if !waits {
		return fmt.Errorf("request %q is not waiting in this session", id)
	}
	_, err := shim.Answer(a.places, id, answer)
	return err
}

package agent

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"loopsh/cmd/loopcode/internal/model"
	"loopsh/cmd/loopcode/internal/tools"
	"loopsh/gate/action"
	"loopsh/gate/ask"
	"loopsh/gate/audit"
	"loopsh/shim"
)

// A call is one use of a tool. Its id is our own, as a model's may repeat.
type call struct {
	id, name string
	// propose returns the diff that it would make.
	propose func() string
}

// use makes a call, and gives it a result whatever happens: servers refuse a conversation that lacks one.
func (t *turn) use(ctx context.Context, c model.Call, stop model.Stop) {
	if ctx.Err() != nil {
		t.record(model.Message{Role: model.Result, CallID: c.ID, Failed: true, Text: "not run: the user interrupted"})
		return
	}
	input, wellFormed := c.Object()
	started := ToolStarted{Call: audit.NewID(), Tool: action.Printable(c.Name), Input: input}
	var names []string
	var tool tools.Tool
	for _, known := range t.tools {
		if names = append(names, known.Spec().Name); known.Spec().Name == c.Name {
			tool, started.Subject = known, known.Spec().Subject(input)
		}
	}
	t.emit(started)

	var result tools.Result
	switch {
	case tool == nil:
		result = mistake(fmt.Sprintf("there is no tool called %q: use %s", c.Name, strings.Join(names, ", ")))
	case !wellFormed && stop == model.TooLong:
		result = mistake("the call was cut off at the limit of a reply's length, so nothing ran: do the work in smaller pieces")
	case !wellFormed:
		result = mistake(fmt.Sprintf("the input is not a JSON object, so nothing ran: you wrote %s", shorten(c.Input, 300)))
	default:
		result = t.runTool(ctx, started, tool, input)
	}

	ended := ToolEnded{Call: started.Call, Text: result.Text, Summary: result.Summary, Failed: result.Failed, Denied: result.Refusal != nil, Diff: result.Diff}
	if result.Row != nil {
		ended.Row = result.Row.ID
	}
	if strings.TrimSpace(result.Text) == "" {
		result.Text = "(nothing)" // servers refuse an empty text
	}
	t.record(model.Message{Role: model.Result, CallID: c.ID, Text: result.Text, Failed: result.Failed})
	t.emit(ended)

	if same := c.Name + c.Input; !result.Failed {
		t.failing, t.repeats = "", 0
	} else if t.repeats++; same != t.failing {
		t.failing, t.repeats = same, 1
	}
}

func mistake(text string) tools.Result {
	return tools.Result{Text: text, Summary: action.Printable(text), Failed: true}
}

func (t *turn) runTool(ctx context.Context, started ToolStarted, tool tools.Tool, input json.RawMessage) tools.Result {
	c := &call{id: started.Call, name: started.Tool, propose: func() string { return "" }}
	if proposer, ok := tool.(tools.Proposer); ok {
		c.propose = func() string { return proposer.Propose(ctx, input) }
	}
	t.setCall(c)
	defer t.setCall(nil)
	return tool.Run(ctx, input)
}

func (a *Agent) setCall(c *call) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.call = c
}

// watch returns what turns the output and reports of the current call into events.
func (a *Agent) watch() (output func(string), tell func(shim.Report)) {
	a.mu.Lock()
	c := cmp.Or(a.call, &call{propose: func() string { return "" }})
	a.mu.Unlock()
	return func(text string) { a.emit(Output{c.id, text}) }, func(r shim.Report) {
		var q Question
		if r.Asking != nil {
			q = Question{Call: c.id, Request: *r.Asking, Tool: c.name, Diff: c.propose()}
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

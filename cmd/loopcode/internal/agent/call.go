package agent

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"loopsh/cmd/loopcode/internal/bash"
	"loopsh/cmd/loopcode/internal/model"
	"loopsh/cmd/loopcode/internal/tools"
	"loopsh/gate/ask"
	"loopsh/gate/audit"
	"loopsh/internal/display"
	"loopsh/shim"
)

// callTool runs a call of the model's. It always records a result, as servers refuse a conversation that lacks one.
func (t *turn) callTool(ctx context.Context, c model.Call, stop model.Stop) {
	if ctx.Err() != nil {
		t.record(model.Message{Role: model.Result, CallID: c.ID, Failed: true, Text: "not run: the user interrupted"})
		return
	}
	input, wellFormed := c.Object()
	started := ToolStarted{Call: audit.NewID(), Tool: display.Printable(c.Name), Input: input}
	tool, err := t.findTool(c.Name)
	if err == nil {
		started.Subject = tool.Subject(input)
	}
	t.emit(started)

	var result tools.Result
	switch {
	case err != nil:
		result = tools.Mistake(err)
	case !wellFormed && stop == model.TooLong:
		result = tools.Mistake(errCutOff)
	case !wellFormed:
		written := shorten(c.Input, 300)
		result = tools.Mistake(fmt.Errorf("the input is not a JSON object, so nothing ran: you wrote %s", written))
	default:
		result = t.runTool(ctx, started, tool, input)
	}

	ended := t.endEvent(started.Call, result)
	if strings.TrimSpace(result.Text) == "" {
		result.Text = "(nothing)" // servers refuse an empty text
	}
	// A result that filled a small context would be compacted away unread.
	result.Text = shorten(result.Text, int(t.window(ctx)*bytesPerToken/4))
	t.record(model.Message{Role: model.Result, CallID: c.ID, Text: result.Text, Failed: result.Failed})
	t.emit(ended)

	switch call := c.Name + c.Input; {
	case !result.Failed:
		t.failedCall, t.repeats = "", 0
	case call == t.failedCall:
		t.repeats++
	default:
		t.failedCall, t.repeats = call, 1
	}
}

var errCutOff = errors.New("the call was cut off at the limit of a reply's length, so nothing ran: " +
	"do the work in smaller pieces")

func (a *Agent) findTool(name string) (tools.Tool, error) {
	var names []string
	for _, tool := range a.tools {
		if tool.Name == name {
			return tool, nil
		}
		names = append(names, tool.Name)
	}
	return tools.Tool{}, fmt.Errorf("there is no tool called %q: use %s", name, strings.Join(names, ", "))
}

func (a *Agent) runTool(ctx context.Context, started ToolStarted, tool tools.Tool, input json.RawMessage) tools.Result {
	c := toolCall{agent: a, id: started.Call, name: started.Tool}
	if tool.Propose != nil {
		c.propose = func() string { return tool.Propose(ctx, input) }
	}
	a.setCall(c)
	defer a.setCall(toolCall{agent: a})
	return tool.Run(ctx, input)
}

// endEvent returns the event for a call's result. The diff of a shell line comes from its checkpoint.
func (a *Agent) endEvent(call string, r tools.Result) ToolEnded {
	e := ToolEnded{Call: call, Text: r.Text, Summary: r.Summary, Failed: r.Failed, Denied: r.Denied, Diff: r.Diff}
	if r.Row == nil {
		return e
	}
	e.Row = r.Row.ID
	if endedLine := r.Row.Tool == "" && r.Row.Exit != nil; endedLine {
		e.Diff, _ = a.diff(context.Background(), e.Row, maxEventDiff) // this fails if the line changed nothing
	}
	return e
}

// A toolCall is a call that is running. It turns the reports of shim and the shell into events.
type toolCall struct {
	agent *Agent
	// id is our own, since a model may repeat its ids.
	id, name string
	// propose, if set, returns the diff that the call would make.
	propose func() string
}

func (a *Agent) setCall(c toolCall) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.call = c
}

// watcher returns the call that is running.
func (a *Agent) watcher() bash.Watcher {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.call
}

func (c toolCall) Output(text string) { c.agent.emit(Output{c.id, text}) }

func (c toolCall) JobEnded(r tools.Result) { c.agent.emit(JobEnded(c.agent.endEvent(c.id, r))) }

func (c toolCall) Report(r shim.Report) {
	a := c.agent
	q := Question{Call: c.id, Tool: c.name}
	if r.Asking != nil { // this judges the line and reads files, so it is done before taking mu
		q.Request = *r.Asking
		q.Parts = shim.MarkRisky(context.Background(), a.options, q.Request)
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

// Answer gives the person's answer to a Question. It fails if the question has
// been answered already, was withdrawn, or does not offer the choice.
func (a *Agent) Answer(id string, answer ask.Answer) error {
	a.mu.Lock()
	open := slices.ContainsFunc(a.questions, func(q Question) bool { return q.ID == id })
	a.mu.Unlock()
	if !open {
		return fmt.Errorf("request %q is not waiting in this session", id)
	}
	_, err := shim.Answer(a.places, id, answer)
	return err
}

package agent

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"loopsh/cmd/loopcode/internal/model"
	"loopsh/cmd/loopcode/internal/tools"
	"loopsh/gate/audit"
	"loopsh/internal/display"
)

// callTool makes a call, and gives it a result whatever happens: servers refuse a conversation that lacks one.
func (t *turn) callTool(ctx context.Context, c model.Call, stop model.Stop) {
	if ctx.Err() != nil {
		t.record(model.Message{Role: model.Result, CallID: c.ID, Failed: true, Text: "not run: the user interrupted"})
		return
	}
	input, wellFormed := c.Object()
	started := ToolStarted{Call: audit.NewID(), Tool: display.Printable(c.Name), Input: input}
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
		result = tools.Mistake(fmt.Errorf("there is no tool called %q: use %s", c.Name, strings.Join(names, ", ")))
	case !wellFormed && stop == model.TooLong:
		result = tools.Mistake(errors.New("the call was cut off at the limit of a reply's length, so nothing ran: do the work in smaller pieces"))
	case !wellFormed:
		result = tools.Mistake(fmt.Errorf("the input is not a JSON object, so nothing ran: you wrote %s", shorten(c.Input, 300)))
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

	if same := c.Name + c.Input; !result.Failed {
		t.failedCall, t.repeats = "", 0
	} else if t.repeats++; same != t.failedCall {
		t.failedCall, t.repeats = same, 1
	}
}

// endEvent describes a result to a face. Whatever a line changed is found in its checkpoint.
func (a *Agent) endEvent(call string, r tools.Result) ToolEnded {
	e := ToolEnded{Call: call, Text: r.Text, Summary: r.Summary, Failed: r.Failed, Denied: r.Refusal != nil, Diff: r.Diff}
	if r.Row != nil {
		if e.Row = r.Row.ID; r.Row.Tool == "" && r.Row.Exit != nil {
			e.Diff, _ = a.diff(context.Background(), e.Row, maxEventDiff) // most lines change nothing
		}
	}
	return e
}

func (t *turn) runTool(ctx context.Context, started ToolStarted, tool tools.Tool, input json.RawMessage) tools.Result {
	c := toolCall{agent: t.Agent, id: started.Call, name: started.Tool}
	if proposer, ok := tool.(tools.Proposer); ok {
		c.propose = func() string { return proposer.Propose(ctx, input) }
	}
	t.setCall(c)
	defer t.setCall(toolCall{agent: t.Agent})
	return tool.Run(ctx, input)
}

package bash

import (
	"cmp"
	"fmt"
	"strings"

	"loopsh/cmd/loopcode/internal/tools"
	"loopsh/gate/action"
	"loopsh/gate/audit"
	"loopsh/internal/display"
)

const (
	// noOutput is what the model is told of a line that succeeded and printed nothing.
	noOutput    = "(no output)"
	interrupted = "interrupted by the user"
)

// result describes a process that has ended. stopReason is empty if it ended by itself.
func (p *process) result(stopReason string) tools.Result {
	r := tools.Result{
		Text:    p.output.take(),
		Summary: cmp.Or(stopReason, ExitSummary(p.status)),
		Failed:  p.status != 0 || stopReason != "",
		Row:     p.endedRow(),
	}
	switch {
	case stopReason == "" && r.Row != nil && r.Row.Decision != action.Allow:
		r.Denied = true
		r.Summary = display.Printable("denied: " + r.Row.Reason)
	case r.Failed:
		r.Text = withNote(r.Text, r.Summary)
	case strings.TrimSpace(r.Text) == "":
		r.Text = noOutput
	}
	return r
}

// endedRow returns the log row of a process that has ended, or nil if it did not get as far as a verdict.
func (p *process) endedRow() *audit.Row {
	if p.row == nil {
		return nil
	}
	row := *p.row
	row.Exit = &p.status
	return &row
}

func withNote(text, note string) string {
	if text != "" && !strings.HasSuffix(text, "\n") {
		text += "\n"
	}
	return text + "(" + note + ")"
}

// ExitSummary returns the summary of a line that ended by itself.
func ExitSummary(status int) string { return fmt.Sprint("exit status ", status) }

// Printed returns what a line printed, given the text and summary of its result.
// It removes the notes for the model, since a saved conversation has no other copy of the output.
func Printed(text, summary string) string {
	return strings.TrimSuffix(strings.TrimSuffix(text, "("+summary+")"), noOutput)
}

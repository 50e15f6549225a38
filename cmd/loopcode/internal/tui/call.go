package tui

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"charm.land/lipgloss/v2"

	"loopsh/cmd/loopcode/internal/agent"
	"loopsh/cmd/loopcode/internal/bash"
	"loopsh/cmd/loopcode/internal/tui/draw"
	"loopsh/gate/action"
	"loopsh/gate/audit"
	"loopsh/internal/display"
)

// The most rows that a call takes. /output and /diff show the rest.
const (
	subjectRows = 6
	// Of output, the first and last lines are kept.
	firstLines, lastLines = 3, 7
	diffRows              = 80
)

// A call is a tool call, as far as its events have told.
type call struct {
	agent.ToolStarted
	verdicts []audit.Row
	// output is the end of what it has printed so far.
	output string
	end    agent.ToolEnded
}

func (c *call) isBash() bool { return c.Tool == string(action.Bash) }

func (c *call) drawHeading(mark lipgloss.Style, width, maxRows int) []string {
	name := draw.Clip(draw.Escape(c.Tool), 20) + " "
	subject := c.Subject
	if line := c.Command(); c.isBash() && line != "" {
		subject = strings.TrimRight(line, "\n")
	}
	rows := draw.HardWrap(draw.Plain, subject, width-2-lipgloss.Width(name))
	if len(rows) > maxRows {
		more := display.Count(len(rows)-maxRows+1, "more row")
		rows = append(rows[:maxRows-1], draw.Dim.Render("… "+more))
	}
	return draw.Hang(mark.Render("● ")+draw.Bold.Render(name), rows)
}

func (c *call) drawRunning(width int) []string {
	rows := c.drawHeading(draw.Dim, width, subjectRows)
	rows = append(rows, drawOutput(draw.Last(draw.OutputLines(c.output), lastLines), width)...)
	return append(rows, c.drawOutcome(width, "")...)
}

func (c *call) drawFinished(width int) []string {
	mark := draw.Green
	if c.end.Failed {
		mark = draw.Red
	}
	rows := c.drawHeading(mark, width, subjectRows)
	if c.isBash() && !c.end.Denied && c.end.Row != "" {
		lines := draw.OutputLines(bash.Printed(c.end.Text, c.end.Summary))
		if extra := len(lines) - firstLines - lastLines; extra > 1 {
			gap := fmt.Sprintf("… %d more lines: /output %s", extra, c.end.Row)
			lines = slices.Replace(lines, firstLines, firstLines+extra, gap)
		}
		rows = append(rows, drawOutput(lines, width)...)
	}
	summary := c.end.Summary
	if c.end.Denied || summary == bash.ExitSummary(0) {
		summary = ""
	}
	if c.end.Diff == "" {
		return append(rows, c.drawOutcome(width, summary)...)
	}
	diff := draw.Diff(c.end.Diff, width-2)
	if len(diff) > diffRows {
		more := fmt.Sprintf("… %d more rows: /diff %s", len(diff)-diffRows+1, c.end.Row)
		diff = append(diff[:diffRows-1], draw.Dim.Render(more))
	}
	return slices.Concat(rows, draw.Indent("  ", diff), c.drawOutcome(width, summary, "/undo "+c.end.Row))
}

// drawOutput draws lines of output, each in two rows at most.
func drawOutput(lines []string, width int) (rows []string) {
	for _, line := range lines {
		wrapped := draw.HardWrap(draw.Dim, line, width-5)
		if len(wrapped) > 2 {
			wrapped = []string{wrapped[0], wrapped[1] + "…"}
		}
		rows = append(rows, wrapped...)
	}
	return draw.Indent(draw.Dim.Render("  │ "), rows)
}

// drawOutcome draws the nested commands that were denied, and then the call's own verdict followed by notes.
func (c *call) drawOutcome(width int, notes ...string) (rows []string) {
	var verdict string
	var verdictDenies bool
	for _, row := range c.verdicts {
		denies := row.Decision != action.Allow
		if row.Parent == "" {
			verdict, verdictDenies = describeVerdict(row), denies
		} else if denies && len(rows) < subjectRows {
			text := display.Printable(row.Line + ": " + describeVerdict(row))
			rows = append(rows, draw.Clip(draw.Amber.Render(text), width-4))
		}
	}
	style := draw.Dim
	if c.end.Denied {
		style = draw.Red
		if !verdictDenies {
			verdict = cmp.Or(c.end.Summary, "denied")
		}
	}
	parts := slices.DeleteFunc(append([]string{verdict}, notes...), func(s string) bool { return s == "" })
	if len(parts) > 0 {
		last := draw.Wrap(style, display.Printable(strings.Join(parts, " · ")), width-4)
		rows = append(rows, last[:min(len(last), subjectRows)]...)
	}
	return draw.Hang(draw.Dim.Render("  └ "), rows)
}

// describeVerdict says which stage decided, and whether a line was confined.
func describeVerdict(row audit.Row) string {
	by := string(row.Stage)
	switch row.Stage {
	case action.ByPerson:
		by = "you"
	case action.ByMode:
		by = string(row.Mode) + " mode"
	case action.ByRule:
		by = strings.TrimSpace("rule " + draw.Clip(display.Printable(row.Rule), 40))
	}
	switch {
	case row.Decision != action.Allow && row.Stage == action.ByPerson:
		return "denied by you" + strings.TrimPrefix(row.Reason, action.RefusedByPerson)
	case row.Decision != action.Allow && row.Stage == action.ByRule: // its reason names the rule
		return "denied: " + row.Reason
	case row.Decision != action.Allow:
		return "denied by " + by + ": " + row.Reason
	case row.Tool != "" && row.Tool != action.Bash:
		return "allowed by " + by
	case row.Sandboxed:
		return "allowed by " + by + " · confined"
	}
	return "allowed by " + by + " · UNCONFINED"
}

package tui

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"charm.land/lipgloss/v2"

	"loopsh/cmd/loopcode/internal/agent"
	"loopsh/cmd/loopcode/internal/tui/draw"
	"loopsh/gate/action"
	"loopsh/gate/audit"
	"loopsh/internal/display"
)

// The rows that a call may take. /output and /diff show the rest.
const (
	subjectRows = 6
	// Of output, the first and last lines are kept.
	firstLines, lastLines = 3, 7
	diffRows              = 80
)

// A call is one use of a tool.
type call struct {
	agent.ToolStarted
	// rows are its verdicts, and output the end of what it has printed so far.
	rows   []audit.Row
	output string
	end    agent.ToolEnded
}

func (c *call) shell() bool { return c.Tool == string(action.Bash) }

// subject returns a line as it was written, or else the path, pattern or address.
func (c *call) subject() string {
	var input struct{ Command string }
	if c.shell() && json.Unmarshal(c.Input, &input) == nil && input.Command != "" {
		return strings.TrimRight(input.Command, "\n")
	}
	return c.Subject
}

func (c *call) heading(mark lipgloss.Style, width, most int) []string {
	name := draw.Clip(draw.Escape(c.Tool), 20) + " "
	rows := draw.Exact(draw.Plain, c.subject(), width-2-lipgloss.Width(name))
	if len(rows) > most {
		rows = append(rows[:most-1], draw.Dim.Render("… "+display.Count(len(rows)-most+1, "more row")))
	}
	return draw.Hang(mark.Render("● ")+draw.Bold.Render(name), rows)
}

func (c *call) running(width int) []string {
	rows := c.heading(draw.Dim, width, subjectRows)
	rows = append(rows, quote(draw.Last(draw.Output(c.output), lastLines), width)...)
	return append(rows, c.outcome(width, "")...)
}

func (c *call) finished(width int) []string {
	mark := draw.Green
	if c.end.Failed {
		mark = draw.Red
	}
	rows, result := c.heading(mark, width, subjectRows), c.end.Summary
	if c.shell() && !c.end.Denied && c.end.Row != "" {
		// The model's copy ends with the summary, or says that it is empty.
		lines := draw.Output(strings.TrimSuffix(strings.TrimSuffix(c.end.Text, "("+result+")"), "(no output)"))
		if extra := len(lines) - firstLines - lastLines; extra > 1 {
			lines = slices.Replace(lines, firstLines, firstLines+extra, fmt.Sprintf("… %d more lines: /output %s", extra, c.end.Row))
		}
		rows = append(rows, quote(lines, width)...)
	}
	if c.end.Denied || result == "exit status 0" {
		result = ""
	}
	if c.end.Diff == "" {
		return append(rows, c.outcome(width, result)...)
	}
	diff := draw.Diff(c.end.Diff, width-2)
	if len(diff) > diffRows {
		diff = append(diff[:diffRows-1], draw.Dim.Render(fmt.Sprintf("… %d more rows: /diff %s", len(diff)-diffRows+1, c.end.Row)))
	}
	return slices.Concat(rows, draw.Indent("  ", diff), c.outcome(width, result, "/undo "+c.end.Row))
}

// quote draws lines of output, each in two rows at most.
func quote(lines []string, width int) (rows []string) {
	for _, line := range lines {
		folded := draw.Exact(draw.Dim, line, width-5)
		if len(folded) > 2 {
			folded = []string{folded[0], folded[1] + "…"}
		}
		rows = append(rows, folded...)
	}
	return draw.Indent(draw.Dim.Render("  │ "), rows)
}

// outcome draws the verdict, and what else there is to say in brief. Of the
// commands that a line started, it names those that were refused.
func (c *call) outcome(width int, more ...string) (rows []string) {
	style, own := draw.Dim, ""
	for _, row := range c.rows {
		switch {
		case row.Parent == "":
			own = verdict(row)
		case row.Decision != action.Allow && len(rows) < subjectRows:
			rows = append(rows, draw.Clip(draw.Amber.Render(display.Printable(row.Line+": "+verdict(row))), width-4))
		}
	}
	if c.end.Denied {
		if style = draw.Red; !strings.HasPrefix(own, "denied") {
			own = cmp.Or(c.end.Summary, "denied")
		}
	}
	if text := strings.Join(slices.DeleteFunc(append([]string{own}, more...), func(s string) bool { return s == "" }), " · "); text != "" {
		last := draw.Prose(style, display.Printable(text), width-4)
		rows = append(rows, last[:min(len(last), subjectRows)]...)
	}
	return draw.Hang(draw.Dim.Render("  └ "), rows)
}

// verdict says which stage decided, and whether a line was confined.
func verdict(row audit.Row) string {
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
		return "denied by you" + strings.TrimPrefix(row.Reason, "the user refused it")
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

package tui

import (
	"math"
	"slices"
	"strings"

	"loopsh/cmd/loopcode/internal/tui/draw"
	"loopsh/gate/settings"
	"loopsh/internal/display"
)

func (m *model) showDiff(id string) {
	m.withDiff(id, func(diff string) { m.print(draw.Indent("  ", draw.Diff(diff, m.width-2))) })
}

func (m *model) withDiff(id string, use func(diff string)) {
	withResult(m, func() (string, error) { return m.agent.Diff(m.ctx, id) }, use)
}

func (m *model) withSettings(use func(*settings.Settings)) {
	withResult(m, func() (*settings.Settings, error) { return m.agent.Settings(m.ctx), nil }, use)
}

// showOutput prints the whole result that the model got for a call.
func (m *model) showOutput(id string) {
	for _, c := range slices.Backward(m.ended) {
		if id == "" || c.end.Row == id {
			heading := c.drawHeading(draw.Dim, m.width, math.MaxInt)
			text := strings.Trim(strings.ReplaceAll(c.end.Text, "\r\n", "\n"), "\n")
			output := draw.Indent(draw.Dim.Render("  │ "), draw.HardWrap(draw.Plain, text, m.width-4))
			m.print(append(heading, output...))
			return
		}
	}
	m.fail(strings.TrimSpace("there is no recent call " + id))
}

func (m *model) showPermissions(string) {
	m.withSettings(func(s *settings.Settings) {
		report := s.Report()
		var rules []settings.Entry
		for _, r := range report.Rules {
			rules = append(rules, settings.Entry{Key: string(r.Decision), Value: r.Rule, Source: r.Source})
		}
		if len(rules) == 0 {
			m.say(draw.Plain, "No rule is in force. Answering a question with [s] or [a] adds one.")
		}
		m.printSection("Rules, in the order they are tried", rules)
		m.printSection("Other settings", report.Settings)
		m.printSection("Waiting for /trust", report.Waiting)
	})
}

func (m *model) printSection(title string, entries []settings.Entry) {
	if len(entries) > 0 {
		rows := draw.Indent("  ", m.drawEntries(entries, m.width-2))
		m.print(append(draw.Wrap(draw.Bold, title, m.width), rows...))
	}
}

// drawEntries draws settings, grouped by the file that they come from.
func (m *model) drawEntries(entries []settings.Entry, width int) (rows []string) {
	for i, e := range entries {
		if i == 0 || e.Source != entries[i-1].Source {
			rows = append(rows, draw.HardWrap(draw.Dim, "from "+display.Printable(m.withTilde(e.Source)), width)...)
		}
		key := display.Printable(strings.TrimPrefix(e.Key, "permissions."))
		entry := draw.Blue.Render(key) + " " + display.Printable(e.Value)
		rows = append(rows, draw.Indent("  ", draw.Fold(entry, width-2))...)
	}
	return rows
}

func (m *model) showTrust(string) {
	m.withSettings(func(s *settings.Settings) {
		if len(s.Waiting) == 0 {
			m.say(draw.Plain, "Nothing in this project waits for trust.")
		} else {
			m.askTrust(s.Waiting, func() {})
		}
	})
}

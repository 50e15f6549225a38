package tui

import (
	"slices"
	"strings"

	"loopsh/cmd/loopcode/internal/tui/draw"
	"loopsh/gate/settings"
	"loopsh/internal/display"
)

func (m *model) showDiff(id string) {
	m.chores = append(m.chores, func() func() {
		diff, err := m.agent.Diff(m.ctx, id)
		return func() {
			if err != nil {
				m.fail(err.Error())
			} else {
				m.print(draw.Indent("  ", draw.Diff(diff, m.width-2)))
			}
		}
	})
}

// showOutput prints all that the model was given of a call.
func (m *model) showOutput(id string) {
	for _, c := range slices.Backward(m.ended) {
		if id == "" || c.end.Row == id {
			text := draw.Exact(draw.Plain, strings.Trim(strings.ReplaceAll(c.end.Text, "\r\n", "\n"), "\n"), m.width-4)
			m.print(append(c.heading(draw.Dim, m.width, len(c.Input)+subjectRows), draw.Indent(draw.Dim.Render("  │ "), text)...))
			return
		}
	}
	m.fail(strings.TrimSpace("there is no recent call " + id))
}

func (m *model) showPermissions(string) {
	m.chores = append(m.chores, func() func() {
		report := m.agent.Settings(m.ctx).Report()
		return func() {
			var rules []settings.Entry
			for _, r := range report.Rules {
				rules = append(rules, settings.Entry{Key: string(r.Decision), Value: r.Rule, Source: r.Source})
			}
			if len(rules) == 0 {
				m.say(draw.Plain, "No rule is in force. Answering a question with [s] or [a] adds one.")
			}
			m.section("Rules, in the order they are tried", rules)
			m.section("Other settings", report.Settings)
			m.section("Waiting for /trust", report.Waiting)
		}
	})
}

func (m *model) section(title string, entries []settings.Entry) {
	if len(entries) > 0 {
		m.print(append(draw.Prose(draw.Bold, title, m.width), draw.Indent("  ", m.entries(entries, m.width-2))...))
	}
}

// entries draws settings, under the file that they come from.
func (m *model) entries(entries []settings.Entry, width int) (rows []string) {
	for i, e := range entries {
		if i == 0 || e.Source != entries[i-1].Source {
			rows = append(rows, draw.Exact(draw.Dim, "from "+display.Printable(m.short(e.Source)), width)...)
		}
		entry := draw.Blue.Render(display.Printable(strings.TrimPrefix(e.Key, "permissions."))) + " " + display.Printable(e.Value)
		rows = append(rows, draw.Indent("  ", draw.Fold(entry, width-2))...)
	}
	return rows
}

func (m *model) showTrust(string) {
	m.chores = append(m.chores, func() func() {
		waiting := m.agent.Settings(m.ctx).Waiting
		return func() {
			if len(waiting) == 0 {
				m.say(draw.Plain, "Nothing in this project waits for trust.")
			} else {
				m.askTrust(waiting, func() {})
			}
		}
	})
}

package tui

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	tea "charm.land/bubbletea/v2"
	"charm.land/lipgloss/v2"

	"loopsh/cmd/loopcode/internal/tui/draw"
	"loopsh/gate/action"
	"loopsh/internal/display"
)

// View draws the rows below the scrollback. None is padded to the edge, since a
// terminal that is narrowed would wrap it and leave a part behind.
func (m *model) View() tea.View {
	if m.width == 0 || m.quitting {
		return tea.NewView("")
	}
	input, cursor := m.input()
	status := m.statusLine()
	hints := m.hints()
	below := slices.Concat(hints[:min(len(hints), max(m.height/3, 1))], status)
	room := m.height - len(input) - len(below) - 2

	var above []string
	if len(m.prompts) > 0 {
		p := m.prompts[0]
		above = p.view(m.width, room, m.acceptsAnswer(p))
		if p.focused && p.reason == nil {
			cursor = nil
		}
	} else {
		above = draw.Last(m.progress(), room)
	}
	if len(above) > 0 {
		above = append([]string{""}, above...)
	}
	rows := draw.Last(slices.Concat(above, []string{""}, input, below), m.height)
	for i, row := range rows {
		rows[i] = draw.Clip(draw.Sanitize(row), m.width)
	}
	if cursor != nil {
		cursor.X += 2 // past the mark before the input
		cursor.Y = max(0, cursor.Y+len(rows)-len(below)-len(input))
	}
	view := tea.NewView(strings.Join(rows, "\n"))
	view.Cursor = cursor
	return view
}

// input draws the composer, or the reason for a denial while that is written.
func (m *model) input() ([]string, *tea.Cursor) {
	field, mark, hint := m.composer, draw.Blue, "Say what to do, or type / for commands"
	switch {
	case len(m.prompts) > 0 && m.prompts[0].reason != nil:
		field, mark, hint = m.prompts[0].reason, draw.Amber, "Tell the agent why, or what to do instead"
		field.resize(m.width-3, m.height/6)
	case len(m.prompts) > 0:
		hint = ""
	case m.busy():
		hint = "Type to queue a message"
	}
	rows, cursor := field.view(hint)
	return draw.Hang(mark.Bold(true).Render("› "), rows), cursor
}

// progress draws what the agent is doing.
func (m *model) progress() (rows []string) {
	if !m.busy() {
		return nil
	}
	phase := cmp.Or(m.phase, "Working")
	switch {
	case m.call != nil:
		rows = m.call.drawRunning(m.width)
	case m.reply != "":
		rows = slices.Clone(m.preview)
	case m.thinking != "":
		phase = "Thinking"
		rows = draw.Last(draw.Wrap(draw.Dim.Italic(true), strings.TrimSpace(m.thinking), m.width), 3)
	}
	if len(rows) > 0 {
		rows = append(rows, "")
	}
	frames := []rune("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏")
	spinner := draw.Blue.Render(string(frames[m.ticks%len(frames)]) + " " + phase)
	elapsed := time.Since(m.turnStart).Truncate(time.Second)
	rows = append(rows, spinner+draw.Dim.Render(fmt.Sprintf(" %s · Esc interrupts", elapsed)))
	for _, text := range m.queued {
		start := strings.ToValidUTF8(text[:min(len(text), utf8.UTFMax*m.width)], "")
		rows = append(rows, draw.Dim.Render("  queued: "+display.Printable(start)))
	}
	return rows
}

// hints draws what the next key could do.
func (m *model) hints() []string {
	text := m.hint
	if text == "" && len(m.prompts) > 0 {
		switch p := m.prompts[0]; {
		case p.reason != nil:
			text = "Enter denies, and Esc goes back."
		case m.acceptsAnswer(p):
			text = "Press a key to answer."
		case p.tooSoon():
			text = "Keys go to your message, until you pause."
		case p.replaces:
			text = "This is another question. Press Tab, then a key to answer."
		default:
			text = "Press Tab, then a key to answer. Your message stays."
		}
		if waiting := len(m.prompts) - 1; waiting > 0 {
			text += fmt.Sprintf(" %d more to come.", waiting)
		}
	}
	if text != "" {
		return draw.Indent("  ", draw.Wrap(draw.Amber, text, m.width-2))
	}
	commands := m.commandHints()
	if len(commands) == 0 && m.status.Mode == action.Auto && m.status.NoReviewer != "" {
		return []string{draw.Dim.Render("  no reviewer, so auto mode asks you: /mode says why")}
	}
	return commands
}

var modeStyles = map[action.Mode]lipgloss.Style{
	action.AcceptEdits: draw.Purple, action.Plan: draw.Teal, action.Auto: draw.Amber,
	action.BypassPermissions: draw.Red,
}

// statusLine always shows the mode and the sandbox, in two rows if it must. It adds more as the width allows.
func (m *model) statusLine() []string {
	mode := modeStyles[m.status.Mode].Bold(true).Render(string(m.status.Mode))
	sandbox := draw.Green.Render("sandbox on")
	if m.status.NoSandbox != "" {
		sandbox = draw.Red.Bold(true).Render("sandbox OFF")
	}
	line := "  " + mode + " mode" + draw.Dim.Render(" · ") + sandbox
	if lipgloss.Width(line) > m.width {
		return []string{mode, sandbox}
	}
	extras := []string{cmp.Or(display.Printable(m.status.Model), "no model"), "Shift+Tab: mode"}
	if m.usage.Window > 0 {
		extras = slices.Insert(extras, 1, fmt.Sprintf("context %d%%", 100*m.usage.Context/m.usage.Window))
	}
	for _, extra := range extras {
		if longer := line + draw.Dim.Render(" · "+extra); lipgloss.Width(longer) < m.width {
			line = longer
		}
	}
	return []string{line}
}

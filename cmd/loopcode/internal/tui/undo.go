package tui

import (
	"loopsh/cmd/loopcode/internal/tui/draw"
	"loopsh/internal/display"
	"loopsh/sandbox/undo"
)

// undo takes back the change with an id, or with "" the newest. The newest may not be the one that the
// person means: it can be another session's, or have come while they typed. Then they are shown it first.
func (m *model) undo(id string) {
	if id != "" {
		m.takeBack(id)
		return
	}
	seen := map[string]bool{}
	for row, reported := range m.reported {
		seen[row] = reported.Before(m.drafted) && !m.busy()
	}
	m.chores = append(m.chores, func() func() {
		change, err := m.agent.NewestChange(m.ctx)
		if err == nil && (!seen[change.ID] || change.Mixed) {
			return func() { m.confirmUndo(change) }
		}
		if err == nil {
			_, err = m.agent.Undo(m.ctx, change.ID)
		}
		if err != nil {
			return func() { m.fail(err.Error()) }
		}
		return nil
	})
}

func (m *model) takeBack(id string) {
	m.do(func() error {
		_, err := m.agent.Undo(m.ctx, id) // it comes as an event
		return err
	})
}

// confirmUndo shows a change with its diff, and asks whether to take it back.
func (m *model) confirmUndo(change undo.Change) {
	m.chores = append(m.chores, func() func() {
		diff, err := m.agent.Diff(m.ctx, change.ID)
		if err != nil {
			return func() { m.fail(err.Error()) }
		}
		p := &prompt{
			id: "undo " + change.ID, title: "Undo this change?",
			subject: func(width int) []string {
				line := draw.Indent(draw.Dim.Render("│ "), draw.Exact(draw.Bold, change.Line, width-2))
				return append(line, draw.Diff(diff, width)...)
			},
			facts: []fact{{name: "why", text: "it is the newest, and you may not have seen it"}},
			options: []option{
				{key: "y", label: "undo it", answer: func(string) { m.takeBack(change.ID) }},
				{key: "n", label: "leave it", answer: func(string) { m.say(draw.Dim, "Nothing was undone.") }},
			},
		}
		if change.Caveat != "" {
			p.facts = append(p.facts, fact{name: "note", text: display.Printable(change.Caveat), grave: true})
		}
		return func() { m.ask(p) }
	})
}

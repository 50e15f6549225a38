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
		m.undoChange(id)
		return
	}
	seen := map[string]bool{}
	for row, shown := range m.shownAt {
		seen[row] = shown.Before(m.draftStarted) && !m.busy()
	}
	// The undo is part of the task, so that a second /undo, which may be queued already, finds the next change.
	undoIfSeen := func() (unseen *undo.Change, err error) {
		change, err := m.agent.NewestChange(m.ctx)
		if err != nil || !seen[change.ID] || change.Mixed {
			return &change, err
		}
		_, err = m.agent.Undo(m.ctx, change.ID)
		return nil, err
	}
	withResult(m, undoIfSeen, func(unseen *undo.Change) {
		if unseen != nil {
			m.withDiff(unseen.ID, func(diff string) { m.addPrompt(m.undoPrompt(*unseen, diff)) })
		}
	})
}

func (m *model) undoChange(id string) {
	m.do(func() error {
		_, err := m.agent.Undo(m.ctx, id) // the outcome comes as an event
		return err
	})
}

// undoPrompt shows a change with its diff, and asks whether to take it back.
func (m *model) undoPrompt(change undo.Change, diff string) *prompt {
	p := &prompt{
		id: "undo " + change.ID, title: "Undo this change?",
		subject: func(width int) []string {
			line := draw.Indent(draw.Dim.Render("│ "), draw.HardWrap(draw.Bold, change.Line, width-2))
			return append(line, draw.Diff(diff, width)...)
		},
		facts: []fact{{name: "why", text: "it is the newest, and you may not have seen it"}},
		options: []option{
			{key: "y", label: "undo it", answer: func(string) { m.undoChange(change.ID) }},
			{key: "n", label: "leave it", answer: func(string) { m.say(draw.Dim, "Nothing was undone.") }},
		},
	}
	if change.Caveat != "" {
		p.facts = append(p.facts, fact{name: "note", text: display.Printable(change.Caveat), warning: true})
	}
	return p
}

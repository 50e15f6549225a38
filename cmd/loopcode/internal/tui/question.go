package tui

import (
	"fmt"
	"strings"

	"loopsh/cmd/loopcode/internal/agent"
	"loopsh/cmd/loopcode/internal/tui/draw"
	"loopsh/gate/action"
	"loopsh/gate/ask"
	"loopsh/gate/settings"
	"loopsh/internal/display"
)

// permission returns the prompt for an action that the gate will not let pass by itself.
func (m *model) permission(q agent.Question) *prompt {
	p := &prompt{id: q.ID, title: "Allow this " + display.Printable(q.Tool) + "?", subject: func(width int) []string {
		// Only the line has a bar, so nothing in it can pass for a fact or an answer.
		rows := draw.Indent(draw.Dim.Render("│ "), draw.Fold(marked(q), width-2))
		if q.Diff != "" {
			rows = append(rows, draw.Diff(q.Diff, width)...)
		}
		return rows
	}}
	add := func(name, text string) {
		if text != "" {
			p.facts = append(p.facts, fact{name: name, text: display.Printable(text)})
		}
	}
	offer := func(key, label string, choice ask.Choice) {
		if q.Offers(choice) {
			p.options = append(p.options, option{key, label, key == "r", func(reason string) {
				m.answer(q, ask.Answer{Choice: choice, Reason: reason})
			}})
		}
	}
	if len(q.Args) > 1 {
		add("with", fmt.Sprintf("%q", q.Args[1:]))
	}
	add("under", q.Under)
	if q.Dir != m.status.Workspace {
		add("in", q.Dir)
	}
	add("why", q.Verdict.Reason)
	add("needs", strings.Join(q.Verdict.Needs.Names(), ", "))
	if q.Tool == string(action.Bash) {
		p.title = "Allow this line?"
		p.facts = append(p.facts, fact{"runs", q.Verdict.Confinement(), !q.Verdict.Sandboxed})
	}
	if m.call == nil || m.call.Call != q.Call {
		p.title = "Allow this line of a background job?"
	}
	add("rule", strings.Join(q.Verdict.Remember, ", "))
	add("each", strings.Join(q.Each, ", "))

	offer("y", "allow once", ask.Once)
	offer("s", "allow for this session", ask.Session)
	offer("a", "always: save the rule", ask.Always)
	offer("e", "always: save each rule, and switch matchEachCommand on", ask.Each)
	offer("n", "deny", ask.Deny)
	offer("r", "deny with a reason", ask.Deny)
	return p
}

// answer delivers an answer and says what it did. If that fails while the question is open, it asks again.
func (m *model) answer(q agent.Question, answer ask.Answer) {
	m.chores = append(m.chores, func() func() {
		if err := m.agent.Answer(q.ID, answer); err != nil {
			return func() {
				m.fail(err.Error())
				if m.questions[q.ID] {
					m.ask(m.permission(q))
				}
			}
		}
		return func() { m.say(draw.Dim, ask.Receipt{Request: q.Request, Choice: answer.Choice}.String()) }
	})
}

// marked draws a question's line, with the parts that hold it up underlined.
func marked(q agent.Question) string {
	var line strings.Builder
	for _, part := range q.Parts {
		style := draw.Bold
		if part.Risky && len(q.Parts) > 1 {
			style = draw.Amber.Bold(true).Underline(true)
		}
		line.WriteString(draw.Paint(style, draw.Escape(part.Text)))
	}
	return strings.TrimRight(line.String(), "\n")
}

// askTrust asks about the project's entries that wait, and calls then after either answer.
func (m *model) askTrust(entries []settings.Entry, then func()) {
	m.ask(&prompt{
		id: "trust", title: "Trust this project's settings?",
		subject: func(width int) []string { return m.entries(entries, width) },
		facts:   []fact{{name: "why", text: "these widen what the agent may do unasked, so they count only once you trust them, and until they change"}},
		options: []option{
			{key: "y", label: "trust them", answer: func(string) {
				m.chores = append(m.chores, func() func() {
					if err := m.agent.Trust(m.ctx, entries); err != nil {
						return func() { m.fail(err.Error() + "; /trust asks again") }
					}
					return func() { m.say(draw.Dim, "The project's settings count now. /permissions lists them.") }
				})
				m.refresh()
				then()
			}},
			{key: "n", label: "go on without them", answer: func(string) {
				m.say(draw.Dim, "Going on without them. /trust asks again.")
				then()
			}},
		},
	})
}

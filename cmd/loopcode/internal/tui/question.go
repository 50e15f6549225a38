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

// permissionPrompt returns the prompt for an action that needs the person's approval.
func (m *model) permissionPrompt(q agent.Question) *prompt {
	p := &prompt{id: q.ID, title: "Allow this " + display.Printable(q.Tool) + "?"}
	p.subject = func(width int) []string {
		// Only the line has a bar, so nothing in it can be mistaken for a fact or an option.
		rows := draw.Indent(draw.Dim.Render("│ "), draw.Fold(drawLine(q), width-2))
		return append(rows, draw.Diff(q.Diff, width)...)
	}
	add := func(name, text string) {
		if text != "" {
			p.facts = append(p.facts, fact{name: name, text: display.Printable(text)})
		}
	}
	offer := func(key, label string, choice ask.Choice) {
		if q.Offers(choice) {
			answer := func(reason string) { m.answer(q, ask.Answer{Choice: choice, Reason: reason}) }
			p.options = append(p.options, option{key: key, label: label, wantsReason: key == "r", answer: answer})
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
	if q.Action == action.Connect {
		p.title = "Let the running line do this?"
		offer("y", "allow it until the line ends", ask.Once)
		offer("n", "refuse it for this session; the line goes on", ask.Deny)
		return p
	}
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
	offer("o", "always, in every project: add "+display.Printable(q.ReadsText())+" to your allowReads", ask.Reads)
	offer("n", "deny", ask.Deny)
	offer("r", "deny with a reason", ask.Deny)
	return p
}

// answer delivers an answer and says what it did. If that fails while the question is open, it asks again.
func (m *model) answer(q agent.Question, answer ask.Answer) {
	deliver := func() error { return m.agent.Answer(q.ID, answer) }
	m.queue(deliver, func(err error) {
		if err == nil {
			m.say(draw.Dim, ask.Confirmation{Request: q.Request, Choice: answer.Choice}.String())
			return
		}
		m.fail(err.Error())
		if m.questions[q.ID] {
			m.addPrompt(m.permissionPrompt(q))
		}
	})
}

// drawLine draws a question's line, with the parts that need approval underlined.
func drawLine(q agent.Question) string {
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

// askTrust asks whether to trust entries of the project's settings, and calls then after either answer.
func (m *model) askTrust(entries []settings.Entry, then func()) {
	const why = "these widen what the agent may do unasked, so they count only once you trust them, " +
		"and until they change"
	trust := func(string) {
		m.trust(entries)
		then()
	}
	decline := func(string) {
		m.say(draw.Dim, "Going on without them. /trust asks again.")
		then()
	}
	m.addPrompt(&prompt{
		id: "trust", title: "Trust this project's settings?",
		subject: func(width int) []string { return m.drawEntries(entries, width) },
		facts:   []fact{{name: "why", text: why}},
		options: []option{
			{key: "y", label: "trust them", answer: trust},
			{key: "n", label: "go on without them", answer: decline},
		},
	})
}

func (m *model) trust(entries []settings.Entry) {
	save := func() error { return m.agent.Trust(m.ctx, entries) }
	m.queue(save, func(err error) {
		if err != nil {
			m.fail(err.Error() + "; /trust asks again")
		} else {
			m.say(draw.Dim, "The project's settings count now. /permissions lists them.")
		}
	})
	m.refreshStatus()
}

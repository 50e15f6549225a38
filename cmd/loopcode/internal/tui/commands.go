package tui

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"loopsh/cmd/loopcode/internal/tui/draw"
	"loopsh/gate/action"
)

type command struct {
	name, argument, help string
	run                  func(argument string)
}

func (m *model) commands() []command {
	return []command{
		{"/clear", "", "start a new conversation", func(string) { m.do(m.agent.Clear) }},
		{"/diff", "[ID]", "show a change in full; with no ID, the newest", m.showDiff},
		{"/exit", "", "leave", func(string) { m.leave() }},
		{"/help", "", "list the keys and commands", m.showHelp},
		{"/mode", "[MODE]", "list the modes, or choose one", m.chooseMode},
		{"/output", "[ID]", "show a call's output; with no ID, the newest", m.showOutput},
		{"/permissions", "", "list the rules in force, and where each came from", m.showPermissions},
		{"/trust", "", "decide on the project's settings that wait", m.showTrust},
		{"/undo", "[ID]", "take a change back; with no ID, the newest", m.undo},
	}
}

// commandForm leaves a path, or several lines, to be a message.
var commandForm = regexp.MustCompile(`^(/[a-zA-Z]*)(?: +(.*?))? *$`)

// command returns what runs a draft, or nil if it is a message. If it is neither, a hint says why.
func (m *model) command(text string) (run func(), ready bool) {
	words := commandForm.FindStringSubmatch(text)
	if words == nil {
		return nil, true
	}
	for _, c := range m.commands() {
		switch {
		case c.name != strings.ToLower(words[1]):
		case c.argument == "" && words[2] != "":
			m.hint = c.name + " takes no argument."
			return nil, false
		default:
			return func() { c.run(words[2]) }, true
		}
	}
	if m.complete(); len(m.completions()) == 0 {
		m.hint = fmt.Sprintf("There is no command %s. To send this as a message, put a space before it.", words[1])
	}
	return nil, false
}

// A term is a name with its meaning.
type term struct{ name, meaning string }

func (c command) term() term { return term{strings.TrimSpace(c.name + " " + c.argument), c.help} }

// completions returns the commands that the draft could become.
func (m *model) completions() (found []term) {
	text := m.composer.Draft().Text
	if !strings.HasPrefix(text, "/") {
		return nil
	}
	for _, c := range m.commands() {
		found = append(found, term{c.name, c.help})
	}
	if strings.HasPrefix(text, "/mode ") {
		found = m.modes("/mode ")
	}
	return slices.DeleteFunc(found, func(t term) bool { return !strings.HasPrefix(t.name, text) })
}

func (m *model) commandHints() []string {
	found := m.completions()
	if len(found) > m.height/3 {
		var names []string
		for _, t := range found {
			names = append(names, t.name)
		}
		return draw.Indent("  ", draw.Prose(draw.Blue, strings.Join(names, " "), m.width-2))
	}
	return glossary(found, m.width)
}

// complete extends the draft as far as its completions agree.
func (m *model) complete() {
	found := m.completions()
	if len(found) == 0 {
		return
	}
	common := found[0].name
	for _, t := range found {
		for !strings.HasPrefix(t.name, common) {
			common = common[:len(common)-1]
		}
	}
	d := m.composer.Draft()
	d.Text = common
	m.composer.Set(d)
}

func glossary(terms []term, width int) (rows []string) {
	longest := 0
	for _, t := range terms {
		longest = max(longest, len(t.name))
	}
	for _, t := range terms {
		name := "  " + draw.Blue.Render(t.name) + strings.Repeat(" ", longest-len(t.name)+2)
		if room := width - longest - 4; room >= 20 {
			rows = append(rows, draw.Hang(name, draw.Prose(draw.Plain, t.meaning, room))...)
		} else {
			rows = append(append(rows, draw.Trim(name)), draw.Indent("    ", draw.Prose(draw.Plain, t.meaning, width-4))...)
		}
	}
	return rows
}

func (m *model) showHelp(string) {
	var terms []term
	for _, c := range m.commands() {
		terms = append(terms, c.term())
	}
	m.print(glossary(terms, m.width))
	m.print(glossary([]term{
		{"Enter", "send; while the agent works, queue"},
		{"Ctrl+J", "new line; so are Shift+Enter and Alt+Enter"},
		{"Up, Down", "earlier messages"},
		{"Tab", "complete a command, or turn from a draft to a question"},
		{"Shift+Tab", "next mode"},
		{"Esc", "interrupt the agent"},
		{"Ctrl+C", "clear the draft, or interrupt; otherwise, twice, leave"},
		{"Ctrl+D", "leave, if there is no draft"},
	}, m.width))
}

// modes returns those that can be chosen, each behind prefix.
func (m *model) modes(prefix string) (terms []term) {
	for _, mode := range action.Modes() {
		if m.status.Offers(mode) {
			terms = append(terms, term{prefix + string(mode), mode.Summary()})
		}
	}
	return terms
}

func (m *model) chooseMode(name string) {
	if name != "" {
		m.setMode(func() action.Mode { return action.Mode(name) })
		return
	}
	m.print(append(draw.Prose(draw.Plain, fmt.Sprintf("The mode is %s. /mode MODE or Shift+Tab changes it.", m.status.Mode), m.width), glossary(m.modes(""), m.width)...))
	if m.status.NoReviewer != "" {
		m.alert(draw.Amber, "auto mode has no reviewer: "+m.status.NoReviewer)
	}
}

package tui

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"loopsh/cmd/loopcode/internal/tui/draw"
	"loopsh/gate/action"
)

// A command is what the person can type after a slash.
type command struct {
	name, argument, help string
	run                  func(argument string)
}

func (m *model) commands() []command {
	return []command{
		{"/clear", "", "start a new conversation", func(string) { m.do(m.agent.Clear) }},
		{"/diff", "[ID]", "show a change in full; with no ID, the newest", m.showDiff},
		{"/exit", "", "leave", func(string) { m.quit() }},
		{"/help", "", "list the keys and commands", m.showHelp},
		{"/mode", "[MODE]", "list the modes, or choose one", m.chooseMode},
		{"/output", "[ID]", "show a call's output; with no ID, the newest", m.showOutput},
		{"/permissions", "", "list the rules in force, and where each came from", m.showPermissions},
		{"/trust", "", "decide on the project's settings that wait", m.showTrust},
		{"/undo", "[ID]", "take a change back; with no ID, the newest", m.undo},
	}
}

// commandPattern does not match a path or several lines, which are sent as a message.
var commandPattern = regexp.MustCompile(`^(/[a-zA-Z]*)(?: +(.*?))? *$`)

// parseCommand returns the function that runs a draft, or nil if the draft is a message. If it
// looks like a command and is none, ok is false, and the draft is completed or a hint is shown.
func (m *model) parseCommand(text string) (run func(), ok bool) {
	match := commandPattern.FindStringSubmatch(text)
	if match == nil {
		return nil, true
	}
	name, argument := match[1], match[2]
	for _, c := range m.commands() {
		switch {
		case c.name != strings.ToLower(name):
		case c.argument == "" && argument != "":
			m.hint = c.name + " takes no argument."
			return nil, false
		default:
			return func() { c.run(argument) }, true
		}
	}
	m.complete()
	if len(m.completions()) == 0 {
		m.hint = fmt.Sprintf("There is no command %s. To send this as a message, put a space before it.", name)
	}
	return nil, false
}

// A helpEntry is a command, key or mode with its description.
type helpEntry struct{ name, meaning string }

// completions returns the commands that the draft could become.
func (m *model) completions() (found []helpEntry) {
	text := m.composer.draft().Text
	if !strings.HasPrefix(text, "/") {
		return nil
	}
	for _, c := range m.commands() {
		found = append(found, helpEntry{c.name, c.help})
	}
	if strings.HasPrefix(text, "/mode ") {
		found = m.modes("/mode ")
	}
	return slices.DeleteFunc(found, func(e helpEntry) bool { return !strings.HasPrefix(e.name, text) })
}

func (m *model) commandHints() []string {
	found := m.completions()
	if len(found) > m.height/3 {
		var names []string
		for _, e := range found {
			names = append(names, e.name)
		}
		return draw.Indent("  ", draw.Wrap(draw.Blue, strings.Join(names, " "), m.width-2))
	}
	return helpTable(found, m.width)
}

// complete extends the draft to the longest prefix that its completions share.
func (m *model) complete() {
	found := m.completions()
	if len(found) == 0 {
		return
	}
	common := found[0].name
	for _, e := range found {
		for !strings.HasPrefix(e.name, common) {
			common = common[:len(common)-1]
		}
	}
	d := m.composer.draft()
	d.Text = common
	m.composer.set(d)
}

// helpTable draws entries in two columns or, in a narrow window, each description below its name.
func helpTable(entries []helpEntry, width int) (rows []string) {
	longest := 0
	for _, e := range entries {
		longest = max(longest, len(e.name))
	}
	for _, e := range entries {
		name := "  " + draw.Blue.Render(e.name) + strings.Repeat(" ", longest-len(e.name)+2)
		if room := width - longest - 4; room >= 20 {
			rows = append(rows, draw.Hang(name, draw.Wrap(draw.Plain, e.meaning, room))...)
		} else {
			rows = append(rows, draw.Trim(name))
			rows = append(rows, draw.Indent("    ", draw.Wrap(draw.Plain, e.meaning, width-4))...)
		}
	}
	return rows
}

func (m *model) showHelp(string) {
	var entries []helpEntry
	for _, c := range m.commands() {
		entries = append(entries, helpEntry{strings.TrimSpace(c.name + " " + c.argument), c.help})
	}
	m.print(helpTable(entries, m.width))
	m.print(helpTable([]helpEntry{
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

// modes returns the modes that can be chosen, with prefix before each name.
func (m *model) modes(prefix string) (entries []helpEntry) {
	for _, mode := range action.Modes() {
		if m.status.Offers(mode) {
			entries = append(entries, helpEntry{prefix + string(mode), mode.Summary()})
		}
	}
	return entries
}

func (m *model) chooseMode(name string) {
	if name != "" {
		m.setMode(func() action.Mode { return action.Mode(name) })
		return
	}
	intro := fmt.Sprintf("The mode is %s. /mode MODE or Shift+Tab changes it.", m.status.Mode)
	m.print(append(draw.Wrap(draw.Plain, intro, m.width), helpTable(m.modes(""), m.width)...))
	if m.status.NoReviewer != "" {
		m.alert(draw.Amber, "auto mode has no reviewer: "+m.status.NoReviewer)
	}
}

package tui

import (
	"slices"
	"strings"

	"loopsh/cmd/loopcode/internal/agent"
	"loopsh/cmd/loopcode/internal/tui/draw"
	"loopsh/internal/display"
)

// welcome prints the greeting and warnings. The first message waits for the answer
// about trust, since that may change the rules.
func (m *model) welcome() {
	dir := display.Printable(m.withTilde(m.status.Dir))
	m.print(slices.Concat(
		draw.Fold(draw.Blue.Bold(true).Render("loopcode")+" in "+dir, m.width),
		draw.Wrap(draw.Dim, "Every action passes loopsh. /help lists the keys and commands.", m.width),
	))
	m.warn(agent.Status{})
	if len(m.status.Untrusted) > 0 {
		m.askTrust(m.status.Untrusted, m.sendFirstMessage)
	} else {
		m.sendFirstMessage()
	}
}

// sendFirstMessage sends the message from the command line. Without a model, that becomes the draft.
func (m *model) sendFirstMessage() {
	switch {
	case strings.TrimSpace(m.firstMessage) == "":
	case m.status.NoModel != "":
		m.composer.paste(m.firstMessage)
	default:
		first := newComposer(nil)
		first.paste(m.firstMessage)
		m.send(first.draft())
	}
}

// warn prints each problem in the status that before did not have.
func (m *model) warn(before agent.Status) {
	now := m.status
	for _, warning := range now.Warnings {
		if !slices.Contains(before.Warnings, warning) {
			m.alert(draw.Amber, display.Printable(warning))
		}
	}
	if now.NoSandbox != "" && now.NoSandbox != before.NoSandbox {
		m.alert(draw.Amber, "lines are not confined, so more of them ask: "+now.NoSandbox)
	}
	if now.NoModel != "" && now.NoModel != before.NoModel {
		m.alert(draw.Amber, now.NoModel)
		m.say(draw.Dim, "A change to the settings counts at once. A new variable needs a restart.")
	}
}

// withTilde abbreviates the home folder in a path.
func (m *model) withTilde(path string) string {
	rest, ok := strings.CutPrefix(path, m.places.Home)
	if ok && m.places.Home != "" && (rest == "" || rest[0] == '/') {
		return "~" + rest
	}
	return path
}

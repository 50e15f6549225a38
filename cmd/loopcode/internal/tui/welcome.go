package tui

import (
	"slices"
	"strings"

	"loopsh/cmd/loopcode/internal/agent"
	"loopsh/cmd/loopcode/internal/tui/composer"
	"loopsh/cmd/loopcode/internal/tui/draw"
	"loopsh/internal/display"
)

// welcome opens the session. The first message waits for the answer about trust, which may change the rules.
func (m *model) welcome() {
	m.print(slices.Concat(
		draw.Fold(draw.Blue.Bold(true).Render("loopcode")+" in "+display.Printable(m.short(m.status.Dir)), m.width),
		draw.Prose(draw.Dim, "Every action passes loopsh. /help lists the keys and commands.", m.width),
	))
	m.warn(agent.Status{})
	start := func() {
		if strings.TrimSpace(m.first) == "" {
			return
		}
		first := composer.New(nil)
		if first.Paste(m.first); m.status.NoModel == "" {
			m.send(first.Draft())
		} else {
			m.composer.Paste(m.first)
		}
	}
	if len(m.status.Untrusted) > 0 {
		m.askTrust(m.status.Untrusted, start)
	} else {
		start()
	}
}

// warn tells of each fault in the status that is new since before.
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

// short writes home as ~.
func (m *model) short(path string) string {
	if rest, ok := strings.CutPrefix(path, m.places.Home); ok && m.places.Home != "" && (rest == "" || rest[0] == '/') {
		return "~" + rest
	}
	return path
}

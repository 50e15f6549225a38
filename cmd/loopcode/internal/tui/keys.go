package tui

import (
	"fmt"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"loopsh/gate/action"
)

// press gives a key to the first that wants it: the whole UI, a prompt, or the composer.
func (m *model) press(k tea.KeyPressMsg) tea.Cmd {
	again := m.again == k.String()
	m.hint, m.again = "", ""
	switch k.String() {
	case "shift+tab":
		m.cycleMode()
	case "ctrl+z":
		return tea.Suspend
	case "ctrl+l":
		return tea.ClearScreen
	default:
		if len(m.prompts) == 0 || !m.offer(k) {
			m.write(k, again)
		}
	}
	return nil
}

// write handles a key that no prompt has taken. again is set if it is the second of two that leave.
func (m *model) write(k tea.KeyPressMsg, again bool) {
	switch name := k.String(); {
	case name == "enter":
		m.submit()
	case name == "tab":
		m.complete()
	case name == "esc":
		m.interrupt()
	case again, name == "ctrl+d" && m.composer.Empty() && !m.busy():
		m.leave()
	case name == "ctrl+c" && !m.composer.Empty():
		m.composer.Take()
	case name == "ctrl+c" && m.busy():
		m.interrupt()
	case name == "ctrl+c":
		m.again, m.hint = name, "Ctrl+C again leaves."
	case name == "ctrl+d" && m.composer.Empty():
		m.again, m.hint = name, "Ctrl+D again stops the agent, and leaves."
	default:
		m.composer.Press(k)
	}
}

func (m *model) paste(text string) {
	m.hint, m.again = "", ""
	if len(m.prompts) > 0 {
		p := m.prompts[0]
		if p.reason != nil {
			p.reason.Paste(text)
			return
		}
		m.release(p)
	}
	m.composer.Paste(text)
}

// submit runs the draft if it is a command, and otherwise sends it.
func (m *model) submit() {
	text := m.composer.Draft().Message()
	if strings.TrimSpace(text) == "" {
		return
	}
	run, ready := m.command(text)
	if !ready {
		return
	}
	d := m.composer.Take()
	if run != nil {
		m.message(text)
		run()
	} else {
		m.send(d)
	}
	m.do(func() error {
		if err := m.history.Add(d); err != nil {
			return fmt.Errorf("the history of messages cannot be saved: %w", err)
		}
		return nil
	})
}

func (m *model) interrupt() {
	if m.busy() {
		m.agent.Interrupt()
		return
	}
	// A message may be on its way.
	m.do(func() error {
		m.agent.Interrupt()
		return nil
	})
}

// cycleMode starts from the mode in force, which may be newer than the one that is shown.
func (m *model) cycleMode() {
	modes := m.status.Modes
	m.setMode(func() action.Mode { return modes[(slices.Index(modes, m.agent.Settings(m.ctx).Mode)+1)%len(modes)] })
}

func (m *model) setMode(choose func() action.Mode) {
	m.do(func() error { return m.agent.SetMode(m.ctx, choose()) })
	m.refresh()
}

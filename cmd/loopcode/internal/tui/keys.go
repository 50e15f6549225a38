package tui

import (
	"fmt"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"loopsh/gate/action"
)

// handleKey deals with the keys that work everywhere, and gives any other to the prompt or else the composer.
func (m *model) handleKey(k tea.KeyPressMsg) tea.Cmd {
	confirmsQuit := m.quitKey == k.String()
	m.hint, m.quitKey = "", ""
	switch k.String() {
	case "shift+tab":
		m.cycleMode()
	case "ctrl+z":
		return tea.Suspend
	case "ctrl+l":
		return tea.ClearScreen
	default:
		if len(m.prompts) == 0 || !m.promptKey(k) {
			m.composerKey(k, confirmsQuit)
		}
	}
	return nil
}

// composerKey handles a key that no prompt has used.
func (m *model) composerKey(k tea.KeyPressMsg, confirmsQuit bool) {
	switch name := k.String(); {
	case name == "enter":
		m.submit()
	case name == "tab":
		m.complete()
	case name == "esc":
		m.interrupt()
	case confirmsQuit, name == "ctrl+d" && m.composer.empty() && !m.busy():
		m.quit()
	case name == "ctrl+c" && !m.composer.empty():
		m.composer.take()
	case name == "ctrl+c" && m.busy():
		m.interrupt()
	case name == "ctrl+c":
		m.quitKey, m.hint = name, "Ctrl+C again leaves."
	case name == "ctrl+d" && m.composer.empty():
		m.quitKey, m.hint = name, "Ctrl+D again stops the agent, and leaves."
	default:
		m.composer.press(k)
	}
}

func (m *model) paste(text string) {
	m.hint, m.quitKey = "", ""
	if len(m.prompts) > 0 {
		p := m.prompts[0]
		if p.reason != nil {
			p.reason.paste(text)
			return
		}
		m.releaseKey(p)
	}
	m.composer.paste(text)
}

// submit runs the draft if it is a command, and otherwise sends it.
func (m *model) submit() {
	text := m.composer.draft().message()
	if strings.TrimSpace(text) == "" {
		return
	}
	run, ok := m.parseCommand(text)
	if !ok {
		return
	}
	d := m.composer.take()
	if run != nil {
		m.printMessage(text)
		run()
	} else {
		m.send(d)
	}
	m.do(func() error {
		if err := m.history.add(d); err != nil {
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
	// A message may still be among the tasks, so the interruption must come after it.
	m.do(func() error {
		m.agent.Interrupt()
		return nil
	})
}

// cycleMode starts from the mode in force, which may be newer than the one that is shown.
func (m *model) cycleMode() {
	modes := m.status.Modes
	m.setMode(func() action.Mode {
		current := slices.Index(modes, m.agent.Settings(m.ctx).Mode)
		return modes[(current+1)%len(modes)]
	})
}

// setMode calls choose in the background, after the tasks that are queued already.
func (m *model) setMode(choose func() action.Mode) {
	m.do(func() error { return m.agent.SetMode(m.ctx, choose()) })
	m.refreshStatus()
}

package tui

import (
	"slices"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"

	"loopsh/cmd/loopcode/internal/tui/composer"
	"loopsh/cmd/loopcode/internal/tui/draw"
	"loopsh/gate/ask"
)

// A key answers only if it stands alone, with this many quiet beats before and after
// it. Pauses are counted in beats and not by the clock, so that a stall of this
// program, with keys waiting to be read, does not pass for one.
const quietBefore, quietAfter = 7, 5

// A guard tells an answer from a key that was meant for the composer.
type guard struct {
	// quiet counts the beats since the prompt appeared, or since the last key.
	quiet int
	// turned is set once the person has left their draft for the prompt, with Tab.
	turned bool
	// held is the key that answers, unless more is typed at once.
	held string
}

func (g *guard) counting() bool { return g.quiet < quietBefore }

// ready reports whether the next key could be an answer. One who pauses in mid-sentence has not turned to the prompt.
func (m *model) ready(p *prompt) bool {
	return p.held != "" || (!p.counting() && (p.turned || !m.needsTab(p)))
}

// needsTab reports whether a key could be meant for something else: a draft, or the prompt that this one replaced.
func (m *model) needsTab(p *prompt) bool { return p.replaces || !m.composer.Empty() }

// ask adds a prompt, behind those that wait already.
func (m *model) ask(p *prompt) {
	if !slices.ContainsFunc(m.prompts, func(other *prompt) bool { return other.id == p.id }) {
		p.replaces = len(m.prompts) == 0 && time.Since(m.withdrawn) < ask.Handover
		m.prompts = append(m.prompts, p)
	}
}

// withdraw takes away the prompt of a question that has ended, and says so if it was on the screen.
func (m *model) withdraw(id string) {
	delete(m.questions, id)
	if len(m.prompts) == 0 || m.prompts[0].id != id {
		m.dismiss(id)
		return
	}
	text := "The question was answered elsewhere, or withdrawn."
	if reason := m.prompts[0].reason; reason != nil && !reason.Empty() {
		text += " Your reason was not sent, and is now in your message."
	}
	m.say(draw.Dim, text)
	m.dismiss(id)
	m.withdrawn = time.Now()
	if len(m.prompts) > 0 {
		m.prompts[0].replaces = true
	}
}

// dismiss takes a prompt away. What was typed at it, and was no answer, goes to the composer.
func (m *model) dismiss(id string) {
	at := slices.IndexFunc(m.prompts, func(p *prompt) bool { return p.id == id })
	if at < 0 {
		return
	}
	p := m.prompts[at]
	if m.release(p); p.reason != nil {
		m.composer.Paste(p.reason.Draft().Message())
	}
	m.prompts = slices.Delete(m.prompts, at, at+1)
}

// release notes that the person is writing, and gives the composer any key that was held.
func (m *model) release(p *prompt) {
	m.composer.Paste(p.held)
	p.guard = guard{}
}

// offer shows a key to the first prompt, and reports whether that took it.
func (m *model) offer(k tea.KeyPressMsg) bool {
	p, name := m.prompts[0], k.String()
	switch {
	case p.scroll(name, m.composer.Empty() || p.turned):
	case p.reason != nil:
		m.explain(p, k)
	case name == "esc" && p.held != "":
		p.held, p.quiet = "", 0
	case name == "esc" && !m.busy():
		if !p.counting() { // otherwise it was meant for the reply, or the reason, that has just ended
			m.choose(p, "n")
		}
	case name == "tab" && !p.counting() && m.needsTab(p):
		p.turned = !p.turned
	case name == "enter" && p.held != "": // from habit
		p.quiet = 0
	case p.held == "" && m.ready(p) && p.option(strings.ToLower(k.Text)) != nil:
		p.held, p.quiet = k.Text, 0
	case name == "enter" && p.turned: // the draft is not what they are looking at
	default:
		m.release(p)
		return false
	}
	return true
}

// beat lets time pass for the first prompt.
func (m *model) beat() {
	m.beats++
	if len(m.prompts) == 0 {
		return
	}
	p := m.prompts[0]
	if p.quiet++; p.held != "" && p.quiet >= quietAfter {
		key := strings.ToLower(p.held)
		p.held, p.quiet = "", quietBefore
		m.choose(p, key)
	}
}

func (m *model) choose(p *prompt, key string) {
	chosen := p.option(key)
	if chosen.wantsReason {
		p.reason = composer.New(nil)
		return
	}
	m.dismiss(p.id)
	chosen.answer("")
}

// explain takes the keys of a reason for denying.
func (m *model) explain(p *prompt, k tea.KeyPressMsg) {
	switch k.String() {
	case "enter":
		reason := p.reason.Draft().Message()
		p.reason = nil
		m.dismiss(p.id)
		p.option("r").answer(reason)
	case "esc", "ctrl+c":
		p.reason, p.quiet = nil, 0
	default:
		p.reason.Press(k)
	}
}

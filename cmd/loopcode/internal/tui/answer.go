package tui

import (
	"slices"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"

	"loopsh/cmd/loopcode/internal/tui/draw"
	"loopsh/gate/ask"
)

// A key answers a prompt only if it is pressed alone, with this many idle ticks before and after it.
// Pauses are counted in ticks and not by the clock. Otherwise a stall of this program, with keys
// waiting to be read, would look like a pause.
const idleBefore, idleAfter = 7, 5

// A keyGuard keeps a key that was meant for the composer from answering a prompt.
type keyGuard struct {
	// idleTicks counts the ticks since the prompt appeared, or since the last key.
	idleTicks int
	// focused is set once the person has moved from their draft to the prompt, with Tab.
	focused bool
	// heldKey will be the answer, unless more is typed right after it.
	heldKey string
}

func (g *keyGuard) tooSoon() bool { return g.idleTicks < idleBefore }

// acceptsAnswer reports whether the next key could be an answer. A pause in the middle of a draft is not enough.
func (m *model) acceptsAnswer(p *prompt) bool {
	return p.heldKey != "" || (!p.tooSoon() && (p.focused || !m.needsTab(p)))
}

// needsTab reports whether a key could be meant for something else: a draft, or the prompt that this one replaced.
func (m *model) needsTab(p *prompt) bool { return p.replaces || !m.composer.empty() }

// addPrompt queues a prompt, unless one with its id is there already.
func (m *model) addPrompt(p *prompt) {
	if m.promptIndex(p.id) < 0 {
		p.replaces = len(m.prompts) == 0 && time.Since(m.withdrawnAt) < ask.LateKeyWindow
		m.prompts = append(m.prompts, p)
	}
}

func (m *model) promptIndex(id string) int {
	return slices.IndexFunc(m.prompts, func(p *prompt) bool { return p.id == id })
}

// withdraw removes the prompt of a question that has ended, and says so if it was on the screen.
func (m *model) withdraw(id string) {
	delete(m.questions, id)
	if m.promptIndex(id) != 0 {
		m.dismiss(id)
		return
	}
	text := "The question was answered elsewhere, or withdrawn."
	if reason := m.prompts[0].reason; reason != nil && !reason.empty() {
		text += " Your reason was not sent, and is now in your message."
	}
	m.say(draw.Dim, text)
	m.dismiss(id)
	m.withdrawnAt = time.Now()
	if len(m.prompts) > 0 {
		m.prompts[0].replaces = true
	}
}

// dismiss removes a prompt. Anything that was typed at it and not sent goes to the composer.
func (m *model) dismiss(id string) {
	at := m.promptIndex(id)
	if at < 0 {
		return
	}
	p := m.prompts[at]
	m.releaseKey(p)
	if p.reason != nil {
		m.composer.paste(p.reason.draft().message())
	}
	m.prompts = slices.Delete(m.prompts, at, at+1)
}

// releaseKey gives any held key to the composer and restarts the guard, because the person is still writing.
func (m *model) releaseKey(p *prompt) {
	m.composer.paste(p.heldKey)
	p.keyGuard = keyGuard{}
}

// promptKey offers a key to the first prompt, and reports whether the prompt used it.
func (m *model) promptKey(k tea.KeyPressMsg) bool {
	p, name := m.prompts[0], k.String()
	if p.scroll(name, m.composer.empty() || p.focused) {
		return true
	}
	switch {
	case p.reason != nil:
		m.reasonKey(p, k)
	case name == "esc" && p.heldKey != "":
		p.heldKey, p.idleTicks = "", 0
	case name == "esc" && !m.busy():
		if !p.tooSoon() { // otherwise it was meant for the reply, or the reason, that has just ended
			m.choose(p, "n")
		}
	case name == "tab" && !p.tooSoon() && m.needsTab(p):
		p.focused = !p.focused
	case name == "enter" && p.heldKey != "": // people press Enter after an answer out of habit
		p.idleTicks = 0
	case p.heldKey == "" && m.acceptsAnswer(p) && p.option(strings.ToLower(k.Text)) != nil:
		p.heldKey, p.idleTicks = k.Text, 0
	case name == "enter" && p.focused: // do not send a draft that the person is not looking at
	default:
		m.releaseKey(p)
		return false
	}
	return true
}

// tick moves the spinner, and takes a held key as the answer once enough idle ticks have followed it.
func (m *model) tick() {
	m.ticks++
	if len(m.prompts) == 0 {
		return
	}
	p := m.prompts[0]
	p.idleTicks++
	if p.heldKey != "" && p.idleTicks >= idleAfter {
		key := strings.ToLower(p.heldKey)
		p.heldKey, p.idleTicks = "", idleBefore
		m.choose(p, key)
	}
}

func (m *model) choose(p *prompt, key string) {
	chosen := p.option(key)
	if chosen.wantsReason {
		p.reason = newComposer(nil)
		return
	}
	m.dismiss(p.id)
	chosen.answer("")
}

// reasonKey handles a key while the person types their reason for denying.
func (m *model) reasonKey(p *prompt, k tea.KeyPressMsg) {
	switch k.String() {
	case "enter":
		reason := p.reason.draft().message()
		p.reason = nil
		m.dismiss(p.id)
		p.option("r").answer(reason)
	case "esc", "ctrl+c":
		p.reason, p.idleTicks = nil, 0
	default:
		p.reason.press(k)
	}
}

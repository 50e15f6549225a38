package tui

import (
	"context"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/colorprofile"

	"loopsh/cmd/loopcode/internal/agent"
	"loopsh/cmd/loopcode/internal/tui/composer"
	"loopsh/cmd/loopcode/internal/tui/draw"
	"loopsh/internal/paths"
)

// A beat moves the spinner and measures pauses. The settings are read again at
// each poll, since "loopsh mode" or an editor may have changed them.
const beat, poll = 100 * time.Millisecond, 2 * time.Second

// A model is the whole UI. Only Update changes it.
type model struct {
	ctx     context.Context
	agent   *agent.Agent
	events  chan agent.Event
	places  paths.Places
	profile colorprofile.Profile
	history composer.History

	height   int
	status   agent.Status
	composer *composer.Composer
	conversation
	// prompts wait for answers, and the first is shown.
	prompts []*prompt
	// questions holds the ids of the agent's open questions. withdrawn is when a shown one last ended unanswered.
	questions map[string]bool
	withdrawn time.Time
	// reported holds the log rows of the calls whose end is in the scrollback, with when that came.
	reported map[string]time.Time
	// drafted is when the person began the draft.
	drafted time.Time
	// first is the message from the command line, until it is sent.
	first string
	// hint is shown until the next key. again is the key that leaves if it is the next.
	hint, again string
	leaving     bool

	// chores are done one at a time, in order, and away from the keyboard.
	chores []chore
	// These are set while a chore, a print or a beat is under way.
	working, printing, beating bool
}

// A chore may block, and must not touch the model. What it returns, if anything, may.
type chore func() (then func())

type (
	choreDone func()
	printed   struct{}
	beaten    struct{}
	polled    struct{}
)

func after(wait time.Duration, msg tea.Msg) tea.Cmd {
	return tea.Tick(wait, func(time.Time) tea.Msg { return msg })
}

func (m *model) Init() tea.Cmd { return after(poll, polled{}) }

func (m *model) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	var cmd tea.Cmd
	if m.composer.Empty() {
		m.drafted = time.Now()
	}
	switch msg := msg.(type) {
	case tea.WindowSizeMsg:
		opening := m.width == 0
		if m.width, m.height = max(msg.Width, 1), msg.Height; opening {
			m.welcome()
			cmd = m.listen
		}
		m.composer.Resize(m.width-3, m.height/3)
	case tea.KeyPressMsg:
		cmd = m.press(msg)
	case tea.ResumeMsg:
		if len(m.prompts) > 0 {
			m.release(m.prompts[0]) // what follows may have been typed for the shell
		}
	case tea.PasteMsg:
		m.paste(msg.Content)
	case []agent.Event:
		cmd = m.listen
		for _, e := range msg {
			if m.receive(e) {
				cmd = tea.Batch(m.listen, tea.Raw("\a"))
			}
		}
		m.settleReply()
	case choreDone:
		if m.working = false; msg != nil {
			msg()
		}
	case printed:
		m.printing = false
	case beaten:
		m.beating = false
		m.beat()
	case polled:
		if cmd = after(poll, polled{}); !m.working {
			m.refresh()
		}
	}
	return m, tea.Batch(cmd, m.proceed())
}

// proceed starts whatever waits. Commands run side by side, so only one of each kind is let out at a time.
func (m *model) proceed() tea.Cmd {
	var cmds []tea.Cmd
	if !m.working && len(m.chores) > 0 {
		next := m.chores[0]
		m.working, m.chores = true, m.chores[1:]
		cmds = append(cmds, func() tea.Msg { return choreDone(next()) })
	}
	if !m.printing && len(m.finished) > 0 {
		var text strings.Builder
		// Bubble Tea fits the colours of a view to the terminal, but not those of what it prints.
		_, _ = (&colorprofile.Writer{Forward: &text, Profile: m.profile}).WriteString(draw.Guard(strings.Join(m.finished, "\n")))
		m.printing, m.finished = true, nil
		cmds = append(cmds, tea.Sequence(tea.Println(text.String()), func() tea.Msg { return printed{} }))
	}
	if !m.beating && (m.busy() || (len(m.prompts) > 0 && m.prompts[0].counting())) {
		m.beating = true
		cmds = append(cmds, after(beat, beaten{}))
	}
	if m.leaving && !m.printing {
		return tea.Quit
	}
	return tea.Batch(cmds...)
}

// listen waits for an event, and takes with it all that are ready.
func (m *model) listen() tea.Msg {
	select {
	case e := <-m.events:
		batch := []agent.Event{e}
		for range len(m.events) {
			batch = append(batch, <-m.events)
		}
		return batch
	case <-m.ctx.Done():
		return nil
	}
}

// receive takes in an event, and reports whether it calls for the person.
func (m *model) receive(e agent.Event) bool {
	m.follow(e)
	switch e := e.(type) {
	case agent.Question:
		m.questions[e.ID] = true
		m.ask(m.permission(e))
		return true
	case agent.Withdrawn:
		m.withdraw(e.ID)
	case agent.ToolEnded:
		m.reported[e.Row] = time.Now()
	case agent.JobEnded:
		m.reported[e.Row] = time.Now()
	case agent.ModeChanged:
		m.refresh()
	}
	return false
}

// do adds a chore whose only result is an error to show.
func (m *model) do(work func() error) {
	m.chores = append(m.chores, func() func() {
		if err := work(); err != nil {
			return func() { m.fail(err.Error()) }
		}
		return nil
	})
}

// refresh reads the status again.
func (m *model) refresh() {
	m.chores = append(m.chores, func() func() {
		status := m.agent.Status(m.ctx)
		return func() {
			before := m.status
			m.status = status
			m.warn(before)
		}
	})
}

// send gives the agent a draft, or puts it back if the agent will not have it.
func (m *model) send(d composer.Draft) {
	m.chores = append(m.chores, func() func() {
		err := m.agent.Send(strings.TrimSpace(d.Message()))
		if err == nil {
			return nil
		}
		return func() {
			if m.fail(err.Error()); m.composer.Empty() {
				m.composer.Set(d)
			}
		}
	})
}

func (m *model) leave() {
	if m.busy() {
		m.follow(agent.TurnEnded{Outcome: agent.Interrupted})
	}
	if m.spoken {
		m.say(draw.Dim, "loopcode --continue takes this conversation up again.")
	}
	m.leaving = true
}

package tui

import (
	"context"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/colorprofile"

	"loopsh/cmd/loopcode/internal/agent"
	"loopsh/cmd/loopcode/internal/tui/draw"
	"loopsh/internal/paths"
)

const (
	// Ticks move the spinner and measure pauses in typing.
	tickInterval = 100 * time.Millisecond
	// The settings are polled, since "loopsh mode" or an editor may have changed them.
	pollInterval = 2 * time.Second
)

// A model is the whole UI. Only Update changes it.
type model struct {
	ctx     context.Context
	agent   *agent.Agent
	events  chan agent.Event
	places  paths.Places
	profile colorprofile.Profile
	history history

	height   int
	status   agent.Status
	composer *composer
	conversation
	// prompts wait for answers, and the first is shown.
	prompts []*prompt
	// questions holds the ids of the agent's open questions.
	questions map[string]bool
	// withdrawnAt is when a question on the screen last ended without an answer from here.
	withdrawnAt time.Time
	// shownAt holds when the end of each call was printed, by the id of its log row.
	shownAt      map[string]time.Time
	draftStarted time.Time
	// firstMessage is the one from the command line.
	firstMessage string
	// hint is shown until the next key. If that is quitKey, the program ends.
	hint, quitKey string
	quitting      bool

	// tasks run one at a time, in order, so that calls of the agent never block the keyboard.
	tasks []task
	// These are set while a task, a print or a tick is under way.
	taskRunning, printing, ticking bool
}

// A task may block, and must not touch the model. Update then calls the function that it returns, unless that is nil.
type task func() (then func())

type (
	taskDoneMsg func()
	printedMsg  struct{}
	tickMsg     struct{}
	pollMsg     struct{}
)

func after(wait time.Duration, msg tea.Msg) tea.Cmd {
	return tea.Tick(wait, func(time.Time) tea.Msg { return msg })
}

func (m *model) Init() tea.Cmd { return after(pollInterval, pollMsg{}) }

func (m *model) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	var cmd tea.Cmd
	if m.composer.empty() {
		m.draftStarted = time.Now()
	}
	switch msg := msg.(type) {
	case tea.WindowSizeMsg:
		starting := m.width == 0
		m.width, m.height = max(msg.Width, 1), msg.Height
		if starting {
			m.welcome()
			cmd = m.listen
		}
		m.composer.resize(m.width-3, m.height/3)
	case tea.KeyPressMsg:
		cmd = m.handleKey(msg)
	case tea.ResumeMsg:
		if len(m.prompts) > 0 {
			m.releaseKey(m.prompts[0]) // what follows may have been typed for the shell
		}
	case tea.PasteMsg:
		m.paste(msg.Content)
	case []agent.Event:
		cmd = m.listen
		for _, e := range msg {
			m.receive(e)
			if _, asks := e.(agent.Question); asks {
				cmd = tea.Batch(m.listen, tea.Raw("\a"))
			}
		}
		m.printCompleteBlocks()
	case taskDoneMsg:
		m.taskRunning = false
		if msg != nil {
			msg()
		}
	case printedMsg:
		m.printing = false
	case tickMsg:
		m.ticking = false
		m.tick()
	case pollMsg:
		cmd = after(pollInterval, pollMsg{})
		if !m.taskRunning {
			m.refreshStatus()
		}
	}
	return m, tea.Batch(cmd, m.startPending())
}

// startPending starts the next task, print and tick. Bubble Tea runs commands
// concurrently, so only one of each kind is started at a time, to keep them in order.
func (m *model) startPending() tea.Cmd {
	var cmds []tea.Cmd
	if !m.taskRunning && len(m.tasks) > 0 {
		next := m.tasks[0]
		m.tasks = m.tasks[1:]
		m.taskRunning = true
		cmds = append(cmds, func() tea.Msg { return taskDoneMsg(next()) })
	}
	if !m.printing && len(m.unprinted) > 0 {
		// Bubble Tea fits the colours of a view to the terminal, but not those of what it prints.
		var text strings.Builder
		recolour := colorprofile.Writer{Forward: &text, Profile: m.profile}
		_, _ = recolour.WriteString(draw.Sanitize(strings.Join(m.unprinted, "\n")))
		m.printing, m.unprinted = true, nil
		cmds = append(cmds, tea.Sequence(tea.Println(text.String()), func() tea.Msg { return printedMsg{} }))
	}
	if !m.ticking && (m.busy() || (len(m.prompts) > 0 && m.prompts[0].tooSoon())) {
		m.ticking = true
		cmds = append(cmds, after(tickInterval, tickMsg{}))
	}
	if m.quitting && !m.printing {
		return tea.Quit
	}
	return tea.Batch(cmds...)
}

// listen waits for an event, and returns it with any others that are ready.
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

func (m *model) receive(e agent.Event) {
	m.apply(e)
	switch e := e.(type) {
	case agent.Question:
		m.questions[e.ID] = true
		m.addPrompt(m.permissionPrompt(e))
	case agent.Withdrawn:
		m.withdraw(e.ID)
	case agent.ToolEnded:
		m.shownAt[e.Row] = time.Now()
	case agent.JobEnded:
		m.shownAt[e.Row] = time.Now()
	case agent.ModeChanged:
		m.refreshStatus()
	}
}

// queue runs work as a task. Update then calls done with its error.
func (m *model) queue(work func() error, done func(error)) {
	m.tasks = append(m.tasks, func() func() {
		err := work()
		return func() { done(err) }
	})
}

// do runs work as a task, and shows its error if it fails.
func (m *model) do(work func() error) {
	m.queue(work, func(err error) {
		if err != nil {
			m.fail(err.Error())
		}
	})
}

// withResult runs get as a task. Update then calls use with the result, or shows the error.
func withResult[T any](m *model, get func() (T, error), use func(T)) {
	m.tasks = append(m.tasks, func() func() {
		result, err := get()
		if err != nil {
			return func() { m.fail(err.Error()) }
		}
		return func() { use(result) }
	})
}

func (m *model) refreshStatus() {
	read := func() (agent.Status, error) { return m.agent.Status(m.ctx), nil }
	withResult(m, read, func(status agent.Status) {
		before := m.status
		m.status = status
		m.warn(before)
	})
}

// send gives the agent a draft. If the agent refuses it, the draft goes back to the composer.
func (m *model) send(d draft) {
	send := func() error { return m.agent.Send(strings.TrimSpace(d.message())) }
	m.queue(send, func(err error) {
		if err == nil {
			return
		}
		m.fail(err.Error())
		if m.composer.empty() {
			m.composer.set(d)
		}
	})
}

func (m *model) quit() {
	if m.busy() {
		m.apply(agent.TurnEnded{Outcome: agent.Interrupted})
	}
	if m.hasMessages {
		m.say(draw.Dim, "loopcode --continue takes this conversation up again.")
	}
	m.quitting = true
}

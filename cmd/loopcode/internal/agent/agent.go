package agent

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"loopsh/cmd/loopcode/internal/bash"
	"loopsh/cmd/loopcode/internal/model"
	"loopsh/cmd/loopcode/internal/tools"
	"loopsh/gate/action"
	"loopsh/gate/ask"
	"loopsh/gate/session"
	"loopsh/gate/settings"
	"loopsh/internal/paths"
	"loopsh/shim"
)

// Options say how an Agent starts.
type Options struct {
	// Attended is set when a person can answer questions. Otherwise what would ask is denied.
	Attended bool
	// Mode and SettingsFile take the place of LOOPSH_MODE and LOOPSH_SETTINGS.
	Mode         action.Mode
	SettingsFile string
	// Allow holds rules for this session.
	Allow []string
	// Continue takes up the latest conversation of the workspace.
	Continue bool
}

// An Agent works in the current folder.
type Agent struct {
	dir     string
	places  paths.Places
	session session.Session
	// modes are those that a key cycles through.
	modes        []action.Mode
	probeSandbox func() error
	restore      func()
	shell        *bash.Shell
	files        *tools.Set
	tools        []tools.Tool
	events       eventLog
	transcript   transcript

	// turnMu is held to start a turn, and by whoever needs there to be none.
	turnMu sync.Mutex
	// conv belongs to the turn, or with none to whoever holds control.
	conv conversation
	// settingsMu keeps older settings from being taken for newer ones.
	settingsMu sync.Mutex

	mu           sync.Mutex
	client       shim.Client
	lastSettings *settings.Settings
	closed       bool
	// turn is the one that is going, and call its call.
	turn *turn
	call toolCall
	// queued holds the messages, and news the notes, that the model has yet to be given.
	queued    []userMessage
	notes     []string
	questions []Question
	usage     Usage
}

// A userMessage is a message of the person's, with any material that is not their own words.
type userMessage struct{ text, stdin string }

// MaxMessage bounds a message in bytes, with its material.
const MaxMessage = 1 << 20

// ErrClosed is the answer of an Agent that has been closed.
var ErrClosed = errors.New("the session has ended")

// Open starts a session. It needs no model: Status says if there is none.
func Open(ctx context.Context, options Options) (*Agent, error) {
	a := &Agent{client: shim.Client{Attended: options.Attended}}
	a.call.agent = a
	loopsh, err := a.startSession(ctx, options)
	if err != nil {
		return nil, err
	}
	a.shell = &bash.Shell{
		Program: loopsh, Dir: a.dir, Requests: ask.QueueIn(a.places.State), Client: a.currentClient, Watch: a.watcher,
		Places: func(ctx context.Context) paths.Places { return a.Settings(ctx).Places },
	}
	a.files = tools.New(toolGate{a}, a.dir)
	a.tools = slices.Concat(a.shell.Tools(), a.files.Tools())
	a.transcript = transcript{folder: transcriptFolder(a.places), session: a.session.ID, warn: func(text string) { a.events.add(Notice{text}) }}
	if options.Continue {
		if err := a.resume(); err != nil {
			a.Close()
			return nil, err
		}
	}
	return a, nil
}

// Send gives the model a message of the person's, and starts a turn unless one is
// going. The reviewer takes it for the person's word, so nothing else may be sent.
// After an error, such as model.ErrNotConfigured, nothing has happened.
func (a *Agent) Send(text string) error { return a.SendWith(text, "") }

// SendWith is Send with material that the person did not write, such as piped
// input. The reviewer is not shown that.
func (a *Agent) SendWith(text, material string) error {
	switch {
	case strings.TrimSpace(text) == "":
		return errors.New("the message is empty")
	case len(text)+len(material) > MaxMessage:
		return fmt.Errorf("the message is over %d MiB: put it in a file, and name that", MaxMessage>>20)
	}
	text, material = strings.ToValidUTF8(text, "\uFFFD"), strings.ToValidUTF8(material, "\uFFFD")
	a.turnMu.Lock()
	defer a.turnMu.Unlock()
	endpoint, err := findModel(a.Settings(context.Background()))
	if err != nil {
		return err
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.closed {
		return ErrClosed
	}
	if err := a.session.AddMessage(text); err != nil {
		return fmt.Errorf("the message cannot be recorded for the reviewer: %w", err)
	}
	if a.queued = append(a.queued, userMessage{text, material}); a.turn == nil {
		a.startTurn(endpoint)
	} else {
		a.emit(Queued{text})
	}
	return nil
}

// Interrupt ends the turn, with its request, command or question. Background jobs
// go on. It returns at once. Queued messages then start the next turn.
func (a *Agent) Interrupt() {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.turn != nil {
		a.turn.cancel()
	}
}

// stopTurn drops the queued messages, and waits for the turn to end. The caller holds control.
func (a *Agent) stopTurn() {
	a.mu.Lock()
	t := a.turn
	a.queued = nil
	a.mu.Unlock()
	if t != nil {
		t.cancel()
		<-t.done
	}
}

// Clear interrupts any turn and starts a new conversation. The session goes on,
// with its mode, rules and jobs.
func (a *Agent) Clear() error {
	a.turnMu.Lock()
	defer a.turnMu.Unlock()
	a.stopTurn()
	if err := a.session.ClearMessages(); err != nil {
		return fmt.Errorf("the reviewer's history cannot be written: %w", err)
	}
	a.transcript.addEvent(Cleared{})
	a.transcript.close()
	a.conv = conversation{}
	a.resetTools()
	a.mu.Lock()
	defer a.mu.Unlock()
	a.usage = Usage{}
	a.emit(Cleared{})
	for _, q := range a.questions { // those of jobs
		a.emit(q)
	}
	return nil
}

// resetTools is for when the model loses its history.
func (a *Agent) resetTools() {
	a.files.Forget()
	a.shell.ResetDir()
	a.conv.mode = ""
	a.addNotes(a.shell.RunningJobs()...)
}

// addNotes leaves notes for the model's next request.
func (a *Agent) addNotes(news ...string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.notes = append(a.notes, news...)
}

// Close ends the turn, the jobs and the language servers, and then the readers of Events.
func (a *Agent) Close() {
	a.turnMu.Lock()
	defer a.turnMu.Unlock()
	a.mu.Lock()
	again := a.closed
	a.closed = true
	a.mu.Unlock()
	if again {
		return
	}
	a.stopTurn()
	a.shell.Close()
	a.files.Close()
	a.transcript.close()
	a.events.close()
	a.restore()
}

// emit gives out an event, and saves it if it is needed to redraw the conversation.
func (a *Agent) emit(e Event) {
	a.transcript.addEvent(e)
	a.events.add(e)
}

// A conversation is the conversation as the model has it.
type conversation struct {
	system   string
	messages []model.Message
	// mode is the one that the model was last told of.
	mode action.Mode
	// tokens is the size of the first counted messages, by the server's count.
	tokens  int64
	counted int
	// window is the size of the context, if the server has let it be known. It holds for the model windowOf.
	window   int64
	windowOf settings.Model
	// serverReached is set once the server has replied.
	serverReached bool
	// lastPrompt is the person's latest message.
	lastPrompt string
}

func (a *Agent) record(m model.Message) {
	a.conv.messages = append(a.conv.messages, m)
	a.transcript.addEntry(entry{Message: &m})
}

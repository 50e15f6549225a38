package agent

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"loopsh/cmd/loopcode/internal/bash"
	"loopsh/cmd/loopcode/internal/tools"
	"loopsh/gate/action"
	"loopsh/gate/ask"
	"loopsh/gate/session"
	"loopsh/gate/settings"
	"loopsh/internal/paths"
	"loopsh/sandbox/undo"
	"loopsh/shim"
)

// Options say how an Agent starts.
type Options struct {
	// Attended is set when a person can answer questions. Otherwise what would ask is denied.
	Attended bool
	// Mode and SettingsFile override LOOPSH_MODE and LOOPSH_SETTINGS.
	Mode         action.Mode
	SettingsFile string
	// Allow holds rules for this session.
	Allow []string
	// Continue takes up the latest conversation of the workspace.
	Continue bool
}

// An Agent is one loopsh session in the current folder, with one conversation at a time.
type Agent struct {
	dir     string
	places  paths.Places
	session session.Session
	// options name the session to shim, in this process and in each loopsh that it starts.
	options shim.Options
	// modes are those that Shift+Tab cycles through.
	modes        []action.Mode
	probeSandbox func() error
	shell        *bash.Shell
	files        *tools.Set
	tools        []tools.Tool
	events       eventLog
	transcript   transcript
	pushWarner   undo.PushWarner

	// turnMu is held to start a turn, and to keep one from starting.
	turnMu sync.Mutex
	// conv belongs to the running turn or, if there is none, to the holder of turnMu.
	conv conversation
	// settingsMu makes loads of the settings take turns, so that an older one cannot overwrite lastSettings.
	settingsMu sync.Mutex

	// mu guards the fields below it.
	mu           sync.Mutex
	client       shim.Client
	lastSettings *settings.Settings
	closed       bool
	// turn and call are those that are running, if any.
	turn *turn
	call toolCall
	// queued and notes wait for the next request to the model. The notes are loopcode's own.
	queued    []userMessage
	notes     []string
	questions []Question
}

// A userMessage is a message of the person's, with any piped input, which is not their own words.
type userMessage struct{ text, stdin string }

// MaxMessage is the most bytes that a message and its piped input may have.
const MaxMessage = 1 << 20

// ErrClosed is returned by an Agent that has been closed.
var ErrClosed = errors.New("the session has ended")

// Open starts a session. It succeeds even if no model is configured, which Status then reports.
func Open(ctx context.Context, options Options) (*Agent, error) {
	a := &Agent{client: shim.Client{Attended: options.Attended}}
	a.call.agent = a
	loopsh, err := a.startSession(ctx, options)
	if err != nil {
		return nil, err
	}
	a.shell = &bash.Shell{
		Program: loopsh, Dir: a.dir, Requests: ask.QueueIn(a.places.State), Options: a.clientOptions, Watch: a.watcher,
		Places: func(ctx context.Context) paths.Places { return a.Settings(ctx).Places },
	}
	a.files = tools.New(toolGate{a}, a.dir)
	a.tools = slices.Concat(a.shell.Tools(), a.files.Tools())
	a.transcript = transcript{
		folder: transcriptFolder(a.places), session: a.session.ID,
		warn: func(text string) { a.events.add(Notice{text}) },
	}
	if options.Continue {
		if err := a.resume(); err != nil {
			a.Close()
			return nil, err
		}
	}
	return a, nil
}

// Send gives the model a message of the person's, and starts a turn unless one is running.
// The reviewer treats the text as the person's own instructions, so nothing else may be sent this way.
// After an error, such as model.ErrNotConfigured, nothing has happened.
func (a *Agent) Send(text string) error { return a.SendWith(text, "") }

// SendWith is Send with piped input. The person did not write that, so the reviewer is not shown it.
func (a *Agent) SendWith(text, stdin string) error {
	switch {
	case strings.TrimSpace(text) == "":
		return errors.New("the message is empty")
	case len(text)+len(stdin) > MaxMessage:
		return fmt.Errorf("the message is over %d MiB: put it in a file, and name that", MaxMessage>>20)
	}
	text, stdin = strings.ToValidUTF8(text, "\uFFFD"), strings.ToValidUTF8(stdin, "\uFFFD")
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
	a.queued = append(a.queued, userMessage{text, stdin})
	if a.turn == nil {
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

// stopTurn drops the queued messages, cancels the turn and waits for it to end. The caller holds turnMu.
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
	a.emit(Cleared{})
	for _, q := range a.questions { // background jobs may still be asking
		a.emit(q)
	}
	return nil
}

// resetTools puts the tools back in their first state. Call it when the model loses its history.
func (a *Agent) resetTools() {
	a.files.Forget()
	a.shell.ResetDir()
	a.conv.mode = ""
	a.addNotes(a.shell.RunningJobs()...)
}

// addNotes adds notes to the model's next request.
func (a *Agent) addNotes(notes ...string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.notes = append(a.notes, notes...)
}

// Close ends the turn, the jobs and the language servers, and then the readers of Events.
func (a *Agent) Close() {
	a.turnMu.Lock()
	defer a.turnMu.Unlock()
	a.mu.Lock()
	wasClosed := a.closed
	a.closed = true
	a.mu.Unlock()
	if wasClosed {
		return
	}
	a.stopTurn()
	a.shell.Close()
	a.files.Close()
	a.transcript.close()
	a.events.close()
}

// emit publishes an event, and saves it if it is needed to redraw the conversation.
func (a *Agent) emit(e Event) {
	a.transcript.addEvent(e)
	a.events.add(e)
}

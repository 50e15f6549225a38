package agent

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"time"

	"loopsh/cmd/loopcode/internal/model"
	"loopsh/gate/session"
)

// A savedConversation is what a transcript holds.
type savedConversation struct {
	session  string
	messages []model.Message
	events   []Event
}

// resume takes up the workspace's latest conversation.
func (a *Agent) resume() error {
	path := latestTranscript(a.transcript.folder)
	if path == "" {
		return fmt.Errorf("there is no conversation to continue in %s", a.places.Root)
	}
	if err := a.transcript.open(path); err != nil {
		return err
	}
	p, err := readTranscript(a.transcript.file)
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	if err := a.copyReviewerHistory(p); err != nil {
		return fmt.Errorf("the reviewer's history cannot be carried over: %w", err)
	}
	a.transcript.addEntry(entry{Session: a.session.ID})
	a.conv.messages = pairResults(p.messages)
	for _, e := range endOpenEvents(p.events) {
		if used, ok := e.(Usage); ok {
			a.usage.Context, a.usage.Window = used.Context, used.Window
		}
		a.events.add(e)
	}
	a.emit(Resumed{})
	a.addNotes("loopcode was started again. Earlier jobs and files in /tmp are gone, and Bash is in " + a.dir + ". Read a file again before you edit it.")
	return nil
}

func latestTranscript(folder string) (path string) {
	var newest time.Time
	files, _ := os.ReadDir(folder) // with no folder, there are none
	for _, file := range files {
		if info, err := file.Info(); err == nil && filepath.Ext(file.Name()) == ".jsonl" && !info.ModTime().Before(newest) {
			path, newest = filepath.Join(folder, file.Name()), info.ModTime()
		}
	}
	return path
}

func readTranscript(from io.Reader) (p savedConversation, err error) {
	data, err := io.ReadAll(from)
	for line := range bytes.Lines(data) {
		var e entry
		switch {
		case json.Unmarshal(bytes.Trim(line, "\x00\n"), &e) != nil:
			// A crash cut it short, or left zeros in its place.
		case e.Version != transcriptVersion:
			return p, fmt.Errorf("it has format %d, from a newer loopcode", e.Version)
		case e.Session != "":
			p.session = e.Session
		case e.Message != nil:
			p.messages = append(p.messages, *e.Message)
		case e.Restart != nil:
			p.messages = *e.Restart
		case e.Kind == Kind(Cleared{}):
			p.messages, p.events = nil, nil
		case savedEvents[e.Kind] != nil:
			if event, err := savedEvents[e.Kind](e.Event); err == nil {
				p.events = append(p.events, event)
			}
		}
	}
	return p, err
}

// copyReviewerHistory gives this session's reviewer what the last one's knew. The person's
// messages come from the transcript if that history no longer has them.
func (a *Agent) copyReviewerHistory(p savedConversation) error {
	history, err := session.Named(a.places.State, p.session).History()
	if !slices.ContainsFunc(history, func(e session.Entry) bool { return e.Message != nil }) {
		for _, e := range p.events {
			if m, ok := e.(Message); ok {
				history = append(history, session.Entry{Message: &session.Message{Text: m.Text}})
			}
		}
	}
	for _, e := range history {
		if e.Message != nil {
			err = errors.Join(err, a.session.AddMessage(e.Message.Text))
		} else {
			err = errors.Join(err, a.session.AddAttempt(*e.Attempt))
		}
	}
	return err
}

const unknownResult = "loopcode ended before this call had its result. It may have run in full, in part or not at all: check before you repeat it"

// pairResults gives each call one result, and drops a result whose call was lost.
func pairResults(messages []model.Message) (whole []model.Message) {
	var open []model.Call
	settle := func() {
		for _, c := range open {
			whole = append(whole, model.Message{Role: model.Result, CallID: c.ID, Failed: true, Text: unknownResult})
		}
	}
	for _, m := range messages {
		if m.Role != model.Result {
			settle()
			whole, open = append(whole, m), slices.Clone(m.Calls)
		} else if at := slices.IndexFunc(open, func(c model.Call) bool { return c.ID == m.CallID }); at >= 0 {
			whole, open = append(whole, m), slices.Delete(open, at, at+1)
		}
	}
	settle()
	return whole
}

// endOpenEvents ends each call and turn that a crash left open.
func endOpenEvents(events []Event) (whole []Event) {
	var ends []Event
	for _, e := range events {
		switch e := e.(type) {
		case TurnStarted:
			whole, ends = append(whole, ends...), []Event{TurnEnded{Outcome: Interrupted}}
		case ToolStarted:
			ends = []Event{ToolEnded{Call: e.Call, Text: unknownResult, Summary: "loopcode ended during this call", Failed: true}, TurnEnded{Outcome: Interrupted}}
		case ToolEnded:
			ends = []Event{TurnEnded{Outcome: Interrupted}}
		case TurnEnded:
			ends = nil
		}
		whole = append(whole, e)
	}
	return append(whole, ends...)
}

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
	saved, err := readTranscript(a.transcript.file)
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	if err := a.copyReviewerHistory(saved); err != nil {
		return fmt.Errorf("the reviewer's history cannot be carried over: %w", err)
	}
	a.transcript.addEntry(entry{Session: a.session.ID})
	a.conv.messages = pairResults(saved.messages)
	for _, e := range endOpenEvents(saved.events) {
		a.events.add(e)
	}
	a.emit(Resumed{})
	a.addNotes("loopcode was started again. Earlier jobs and files in /tmp are gone, and Bash is in " + a.dir +
		". Read a file again before you edit it.")
	return nil
}

func latestTranscript(folder string) (path string) {
	var newest time.Time
	files, _ := os.ReadDir(folder) // with no folder, there are none
	for _, file := range files {
		info, err := file.Info()
		if err == nil && filepath.Ext(file.Name()) == ".jsonl" && !info.ModTime().Before(newest) {
			path, newest = filepath.Join(folder, file.Name()), info.ModTime()
		}
	}
	return path
}

func readTranscript(from io.Reader) (saved savedConversation, err error) {
	data, err := io.ReadAll(from)
	for line := range bytes.Lines(data) {
		var e entry
		if json.Unmarshal(bytes.Trim(line, "\x00\n"), &e) != nil {
			continue // a crash cut the line short, or left zeros in its place
		}
		switch {
		case e.Version != transcriptVersion:
			return saved, fmt.Errorf("it has format %d, from a newer loopcode", e.Version)
		case e.Session != "":
			saved.session = e.Session
		case e.Message != nil:
			saved.messages = append(saved.messages, *e.Message)
		case e.Restart != nil:
			saved.messages = *e.Restart
		case e.Kind == Kind(Cleared{}):
			saved.messages, saved.events = nil, nil
		case savedEvents[e.Kind] != nil:
			if event, err := savedEvents[e.Kind](e.Event); err == nil {
				saved.events = append(saved.events, event)
			}
		}
	}
	return saved, err
}

// copyReviewerHistory gives this session's reviewer what the last session's knew. The
// person's messages come from the transcript if that history no longer has them.
func (a *Agent) copyReviewerHistory(saved savedConversation) error {
	history, err := session.WithID(a.places.State, saved.session).History()
	if !slices.ContainsFunc(history, func(e session.Entry) bool { return e.Message != nil }) {
		for _, e := range saved.events {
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

const unknownResult = "loopcode ended before this call had its result. " +
	"It may have run in full, in part or not at all: check before you repeat it"

// pairResults gives each call exactly one result, and drops a result whose call was lost.
func pairResults(messages []model.Message) (paired []model.Message) {
	var open []model.Call
	failOpenCalls := func() {
		for _, c := range open {
			paired = append(paired, model.Message{Role: model.Result, CallID: c.ID, Failed: true, Text: unknownResult})
		}
	}
	for _, m := range messages {
		if m.Role != model.Result {
			failOpenCalls()
			paired = append(paired, m)
			open = slices.Clone(m.Calls)
		} else if at := slices.IndexFunc(open, func(c model.Call) bool { return c.ID == m.CallID }); at >= 0 {
			paired = append(paired, m)
			open = slices.Delete(open, at, at+1)
		}
	}
	failOpenCalls()
	return paired
}

// endOpenEvents adds an ending to each call and turn that a crash left open.
func endOpenEvents(events []Event) (complete []Event) {
	const summary = "loopcode ended during this call"
	endTurn := TurnEnded{Outcome: Interrupted}
	var missing []Event // what would end the call and turn that are open
	for _, e := range events {
		switch e := e.(type) {
		case TurnStarted:
			complete = append(complete, missing...)
			missing = []Event{endTurn}
		case ToolStarted:
			missing = []Event{ToolEnded{Call: e.Call, Text: unknownResult, Summary: summary, Failed: true}, endTurn}
		case ToolEnded:
			missing = []Event{endTurn}
		case TurnEnded:
			missing = nil
		}
		complete = append(complete, e)
	}
	return append(complete, missing...)
}

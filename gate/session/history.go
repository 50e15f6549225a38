package session

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"loopsh/gate/action"
)

// A History is what the person said and the agent did, oldest first. It has no
// place for what the agent thought or wrote to the person, nor for any output.
type History []Entry

// An Entry has one of its fields set.
type Entry struct {
	Message *Message `json:"message,omitempty"`
	Attempt *Attempt `json:"deed,omitempty"`
}

// A Message is something that the person said to the agent.
type Message struct {
	Text string `json:"text"`
	// Unverified is set when the model may have sent it to itself, so that it authorises nothing.
	Unverified bool `json:"-"`
}

// A Attempt is an action that the agent attempted.
type Attempt struct {
	Tool  action.Tool `json:"tool,omitempty"`
	Input string      `json:"input"`
	// Text is what an edit writes.
	Text    string  `json:"text,omitempty"`
	Dir     string  `json:"cwd,omitempty"`
	Outcome Outcome `json:"outcome"`
	// Words are the person's reason, with the outcome PersonRefused.
	Words string `json:"words,omitempty"`
}

// An Outcome is what was decided about a deed.
type Outcome string

// The outcomes. Allowed and Refused are those that neither reviewer nor person gave.
const (
	Allowed         Outcome = "allowed"
	Refused         Outcome = "refused"
	ReviewerAllowed Outcome = "allowed by the reviewer"
	ReviewerBlocked Outcome = "blocked by the reviewer"
	PersonAllowed   Outcome = "allowed by the person"
	PersonRefused   Outcome = "refused by the person"
)

// Blocks counts the reviewer's blocks since it last allowed something, or the person last spoke.
func (h History) Blocks() (n int) {
	for _, e := range slices.Backward(h) {
		switch {
		case e.Message != nil || slices.Contains([]Outcome{ReviewerAllowed, PersonAllowed, PersonRefused}, e.Attempt.Outcome):
			return n
		case e.Attempt.Outcome == ReviewerBlocked:
			n++
		}
	}
	return n
}

type storedEntry struct {
	Version int       `json:"version"`
	Time    time.Time `json:"time"`
	Entry
	// Disowned is a text of the model's own.
	Disowned string `json:"disowned,omitempty"`
	// Cleared ends the effect of the messages before it.
	Cleared bool `json:"cleared,omitempty"`
}

// Named returns the session that an id names, as far as its memory and history go.
func Named(state, id string) Session { return Session{ID: id, state: state} }

// historyPath is in the state folder, so no confined command can read an entry or add one.
func (s Session) historyPath() string { return filepath.Join(s.state, "history", s.Key()+".jsonl") }

// AddMessage records the person's words. The caller must know that they are the person's.
func (s Session) AddMessage(text string) error {
	return s.store(storedEntry{Entry: Entry{Message: &Message{Text: text}}})
}

// AddAttempt records an action of the agent's.
func (s Session) AddAttempt(d Attempt) error { return s.store(storedEntry{Entry: Entry{Attempt: &d}}) }

// AddModelPrompt records a prompt that the model has scheduled for itself. The agent will
// later present it as the person's, and History will not.
func (s Session) AddModelPrompt(text string) error {
	return s.store(storedEntry{Disowned: strings.TrimSpace(text)})
}

// ClearMessages is for when the person starts a new conversation. What they said in
// the last one authorises nothing any more. What the agent did is still done.
func (s Session) ClearMessages() error { return s.store(storedEntry{Cleared: true}) }

func (s Session) store(row storedEntry) error {
	row.Version, row.Time = version, time.Now()
	data, err := json.Marshal(row)
	if err != nil {
		return err
	}
	if _, err := os.Lstat(s.historyPath()); err != nil {
		if err := os.MkdirAll(filepath.Dir(s.historyPath()), 0o700); err != nil {
			return err
		}
		forgetHistories(filepath.Dir(s.historyPath()))
	}
	file, err := os.OpenFile(s.historyPath(), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	// The newline comes first, so that a row which was cut short cannot take this one with it.
	_, err = file.Write(append([]byte{'\n'}, data...))
	return errors.Join(err, file.Close())
}

// History returns the session's history.
func (s Session) History() (History, error) {
	data, err := os.ReadFile(s.historyPath())
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var history History
	var disowned []string
	for line := range bytes.Lines(data) {
		var row storedEntry
		switch {
		case json.Unmarshal(line, &row) != nil:
			// Whoever wrote it got an error, and did not go on.
		case row.Version != version:
			return nil, fmt.Errorf("%s has format %d, from a newer loopsh", s.historyPath(), row.Version)
		case row.Cleared:
			history = slices.DeleteFunc(history, func(e Entry) bool { return e.Message != nil })
		case row.Disowned != "":
			disowned = append(disowned, row.Disowned)
		case row.Attempt != nil || (row.Message != nil && row.Message.vet(disowned)):
			history = append(history, row.Entry)
		}
	}
	return history, nil
}

// vet reports whether a message may be the person's. By scheduling a few common
// words, the model must not be able to silence whatever the person says with them.
func (m *Message) vet(disowned []string) bool {
	const unguessable = 80
	for _, text := range disowned {
		if strings.Contains(m.Text, text) {
			if m.Unverified = true; len(text) >= unguessable {
				return false
			}
		}
	}
	return true
}

// forgetHistories removes those of the sessions in which nothing has happened for long.
func forgetHistories(folder string) {
	const kept = 30 * 24 * time.Hour
	entries, _ := os.ReadDir(folder)
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > kept {
			os.Remove(filepath.Join(folder, entry.Name()))
		}
	}
}

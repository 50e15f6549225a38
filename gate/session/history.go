package session

import (
	"bytes"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"loopsh/gate/action"
)

// A History is what the person said and the agent did, oldest first. The reviewer reads it, so it has no place for
// text that could steer the reviewer: neither the agent's thoughts and replies, nor any command's output.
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

// An Attempt is an action that the agent asked for, allowed or not.
type Attempt struct {
	Tool  action.Tool `json:"tool,omitempty"`
	Input string      `json:"input"`
	// Text is what an edit writes.
	Text    string  `json:"text,omitempty"`
	Dir     string  `json:"cwd,omitempty"`
	Outcome Outcome `json:"outcome"`
	// Reason is the one that the person gave, with the outcome PersonRefused.
	Reason string `json:"words,omitempty"`
}

// An Outcome is what was decided about an attempt.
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

// Blocks counts the reviewer's blocks since it last allowed something, or the person last spoke or answered.
func (h History) Blocks() (n int) {
	for _, e := range slices.Backward(h) {
		if e.Message != nil {
			return n
		}
		switch e.Attempt.Outcome {
		case ReviewerAllowed, PersonAllowed, PersonRefused:
			return n
		case ReviewerBlocked:
			n++
		}
	}
	return n
}

// A historyRow is one line of a history file.
type historyRow struct {
	Version int       `json:"version"`
	Time    time.Time `json:"time"`
	Entry
	// ModelPrompt is the text of AddModelPrompt.
	ModelPrompt string `json:"disowned,omitempty"`
	// Cleared ends the effect of the messages before it.
	Cleared bool `json:"cleared,omitempty"`
}

// historyPath is in the state directory, so no confined command can read an entry or add one.
func (s Session) historyPath() string { return filepath.Join(s.stateDir, "history", s.Key()+".jsonl") }

// AddMessage records the person's words. The caller must know that they are the person's.
func (s Session) AddMessage(text string) error {
	return s.appendRow(historyRow{Entry: Entry{Message: &Message{Text: text}}})
}

// AddAttempt records an action of the agent's.
func (s Session) AddAttempt(a Attempt) error {
	return s.appendRow(historyRow{Entry: Entry{Attempt: &a}})
}

// AddModelPrompt records a prompt that the model has scheduled for itself. The agent
// will later present it as a message from the person, and History will not believe that.
func (s Session) AddModelPrompt(text string) error {
	return s.appendRow(historyRow{ModelPrompt: strings.TrimSpace(text)})
}

// ClearMessages is for when the person starts a new conversation. What they said in
// the last one no longer authorises anything. The agent's attempts are kept.
func (s Session) ClearMessages() error { return s.appendRow(historyRow{Cleared: true}) }

func (s Session) appendRow(row historyRow) error {
	row.Version = formatVersion
	row.Time = time.Now()
	data, err := json.Marshal(row)
	if err != nil {
		return err
	}
	path := s.historyPath()
	if _, err := os.Lstat(path); err != nil {
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			return err
		}
		pruneHistories(filepath.Dir(path))
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	// The newline comes first, so that a row which was cut short cannot spoil this one.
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
	var modelPrompts []string
	for line := range bytes.Lines(data) {
		var row historyRow
		if err := json.Unmarshal(line, &row); err != nil {
			continue // the row was cut short, so its writer got an error and did not go on
		}
		switch {
		case row.Version != formatVersion:
			return nil, newerFormat(s.historyPath(), row.Version)
		case row.Cleared:
			history = slices.DeleteFunc(history, func(e Entry) bool { return e.Message != nil })
		case row.ModelPrompt != "":
			modelPrompts = append(modelPrompts, row.ModelPrompt)
		case row.Attempt != nil:
			history = append(history, row.Entry)
		case row.Message != nil:
			// A message that contains a long prompt of the model's is the model's. With a short one it is only
			// unverified, or the model could silence the person by scheduling a few common words.
			const unguessable = 80
			length := longestIn(row.Message.Text, modelPrompts)
			row.Message.Unverified = length > 0
			if length < unguessable {
				history = append(history, row.Entry)
			}
		}
	}
	return history, nil
}

// longestIn returns the length of the longest of the prompts that text contains, or 0.
func longestIn(text string, prompts []string) (length int) {
	for _, prompt := range prompts {
		if strings.Contains(text, prompt) {
			length = max(length, len(prompt))
		}
	}
	return length
}

// pruneHistories removes the histories that have not changed for a month.
func pruneHistories(dir string) {
	const maxAge = 30 * 24 * time.Hour
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > maxAge {
			os.Remove(filepath.Join(dir, entry.Name()))
		}
	}
}

package session

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// A Message is something that the person said to the agent.
type Message struct {
	Time time.Time `json:"time"`
	Text string    `json:"text"`
}

type storedMessage struct {
	Version int `json:"version"`
	Message
	// Disowned marks a text of the model's own.
	Disowned bool `json:"disowned,omitempty"`
}

// Named returns the session that an id names, as far as its memory and messages go.
func Named(state, id string) Session { return Session{ID: id, state: state} }

// messagesPath is in the state folder, so no confined command can read a message or add one.
func (s Session) messagesPath() string { return filepath.Join(s.state, "messages", s.Key()+".jsonl") }

// AddMessage records the person's words. The caller must know that they are the person's.
func (s Session) AddMessage(text string) error {
	return s.store(storedMessage{Version: version, Message: Message{time.Now(), text}})
}

// Disown records a prompt that the model has scheduled for itself. The agent will
// later present it as the person's, and Messages will leave it out.
func (s Session) Disown(text string) error {
	return s.store(storedMessage{version, Message{time.Now(), strings.TrimSpace(text)}, true})
}

func (s Session) store(row storedMessage) error {
	folder := filepath.Dir(s.messagesPath())
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return err
	}
	forgetMessages(folder)
	file, err := os.OpenFile(s.messagesPath(), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	if err = unix.Flock(int(file.Fd()), unix.LOCK_EX); err == nil {
		err = json.NewEncoder(file).Encode(row)
	}
	return errors.Join(err, file.Close())
}

// Messages returns what the person has said in the session, oldest first.
func (s Session) Messages() ([]Message, error) {
	file, err := os.Open(s.messagesPath())
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	defer file.Close()
	if err := unix.Flock(int(file.Fd()), unix.LOCK_SH); err != nil {
		return nil, err
	}
	var messages []Message
	var disowned []string
	for rows := json.NewDecoder(file); ; {
		var row storedMessage
		switch err := rows.Decode(&row); {
		case errors.Is(err, io.EOF):
			return messages, nil
		case err != nil:
			return nil, fmt.Errorf("%s: %w", file.Name(), err)
		case row.Version != version:
			return nil, fmt.Errorf("%s has format %d, from a newer loopsh", file.Name(), row.Version)
		case row.Disowned:
			disowned = append(disowned, row.Text)
		case !slices.ContainsFunc(disowned, func(text string) bool { return text != "" && strings.Contains(row.Text, text) }):
			messages = append(messages, row.Message)
		}
	}
}

// forgetMessages removes those of the sessions in which nothing has been said for long.
func forgetMessages(folder string) {
	entries, _ := os.ReadDir(folder)
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > maxIdle {
			os.Remove(filepath.Join(folder, entry.Name()))
		}
	}
}

// Package audit keeps the log of every line that loopsh receives.
//
//	log := audit.In(state)
//	err := log.Add(row)       // before the line starts
//	err = log.End(row.ID, 0)  // once it has ended
//	rows, _, err := log.Tail(20)
//
// The file only grows: a later event about a row is a further line with the same
// id. Secrets are redacted on the way in.
package audit

import (
	"crypto/rand"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"

	"loopsh/gate/action"
)

// A Row is one line that loopsh received, with what became of it.
type Row struct {
	ID        string    `json:"id"`
	Time      time.Time `json:"time"`
	Session   string    `json:"session"`
	Cwd       string    `json:"cwd"`
	Workspace string    `json:"workspace"`
	Line      string    `json:"line"`
	// Tool is set for a Read, Edit or WebFetch, whose Line is written as a rule is.
	Tool action.Tool `json:"tool,omitempty"`
	// Parent is the id of the line that started this command, if it is a nested one.
	Parent string `json:"parent,omitempty"`
	// Args are the line's $0, $1 and so on, if it was given any.
	Args []string    `json:"args,omitempty"`
	Mode action.Mode `json:"mode"`
	action.Verdict
	// Asked is set when the gate's own verdict was to ask.
	Asked bool `json:"asked,omitempty"`
	// Exit is nil until the line has ended.
	Exit *int `json:"exit,omitempty"`
}

const version = 1

// The kinds of event.
const (
	received = "received"
	settled  = "settled"
	ended    = "ended"
)

// A header starts each line of the file. The fields after it are a Row's.
type header struct {
	Version int    `json:"v"`
	Event   string `json:"event"`
}

// NewID returns an id for a row, short enough to type.
func NewID() string {
	var id [5]byte
	_, _ = rand.Read(id[:]) // it cannot fail
	return hex.EncodeToString(id[:])
}

// A Log is the file of one state folder.
type Log struct{ Path string }

// In returns the log in a state folder.
func In(state string) Log { return Log{filepath.Join(state, "audit.jsonl")} }

// Add records a line as it is received.
func (l Log) Add(row Row) error {
	return write(l, struct {
		header
		Row
	}{header{version, received}, row.Redacted()})
}

// Settle records the row's verdict in place of the one that it was added with.
func (l Log) Settle(row Row) error {
	return write(l, struct {
		header
		ID string `json:"id"`
		action.Verdict
	}{header{version, settled}, row.ID, row.Redacted().Verdict})
}

// End records a line's exit status.
func (l Log) End(id string, exit int) error {
	return write(l, struct {
		header
		ID   string `json:"id"`
		Exit int    `json:"exit"`
	}{header{version, ended}, id, exit})
}

// Redacted returns the row as it is logged.
func (row Row) Redacted() Row {
	var r redactor
	each := func(texts []string) []string {
		all := make([]string, len(texts))
		for i, text := range texts {
			all[i] = r.redact(text)
		}
		return all
	}
	row.Line, row.Args = r.redact(row.Line), each(row.Args)
	row.Reason, row.Rule, row.Remember = r.redact(row.Reason), r.redact(row.Rule), each(row.Remember)
	return row
}

func write[Event any](l Log, event Event) error {
	data, err := json.Marshal(event)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(l.Path), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(l.Path, os.O_RDWR|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	defer file.Close()
	if err := unix.Flock(int(file.Fd()), unix.LOCK_EX); err != nil {
		return fmt.Errorf("lock %s: %w", l.Path, err)
	}
	info, err := file.Stat()
	if err != nil {
		return err
	}
	// A line that a crash or a full disk cut short must not take this one with it.
	var last [1]byte
	if _, err := file.ReadAt(last[:], info.Size()-1); err == nil && last[0] != '\n' {
		data = append([]byte{'\n'}, data...)
	}
	if _, err := file.Write(append(data, '\n')); err != nil {
		return err
	}
	return file.Close()
}

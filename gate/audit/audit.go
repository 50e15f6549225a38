// Package audit keeps the log of every line that loopsh receives.
//
//	log := audit.In(state)
//	err := log.Add(row)       // before the line starts
//	err = log.End(row.ID, 0)  // once it has ended
//	rows, _, err := log.Tail(20)
//
// Nothing is rewritten: a later event about a row is a further line with the same
// id. A full file is set aside, and the oldest removed. Secrets are redacted on the way in.
package audit

import (
	"crypto/rand"
	"encoding/hex"
	"path/filepath"
	"slices"
	"time"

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
	// Tool is set for a Read, Edit or WebFetch, whose Line is written as a rule is, and for an Undo.
	Tool action.Tool `json:"tool,omitempty"`
	// Parent is the id of the line that started this command, if it is a nested one.
	Parent string `json:"parent,omitempty"`
	// Args are the line's $0, $1 and so on, if it was given any.
	Args []string    `json:"args,omitempty"`
	Mode action.Mode `json:"mode"`
	action.Verdict
	// Asked is set when the gate's own verdict was to ask, and Question is the reason that it gave.
	Asked    bool   `json:"asked,omitempty"`
	Question string `json:"question,omitempty"`
	// Each is the verdict's RememberEach.
	Each []string `json:"rememberEach,omitempty"`
	Effect
	// Exit is nil until the line has ended.
	Exit *int `json:"exit,omitempty"`
}

// Undo is the Tool of a row in which the person took a change back.
const Undo action.Tool = "Undo"

// An Effect is what a row did to the files.
type Effect struct {
	// Changed are the first MaxChanged of the paths, and More counts the rest.
	Changed []File `json:"changed,omitempty"`
	More    int    `json:"moreChanged,omitempty"`
	// Unsaved says why the checkpoint was missing or incomplete.
	Unsaved string `json:"unsaved,omitempty"`
	// Undoes is the id of the row that an Undo took back.
	Undoes string `json:"undoes,omitempty"`
}

// MaxChanged is how many paths a row lists.
const MaxChanged = 20

// A File is one path that a row changed.
type File struct {
	// Path starts at the top of the workspace, at "~" or at "/". A folder's ends in a slash.
	Path string `json:"path"`
	// Op is "added", "modified", "deleted" or "moved".
	Op string `json:"op"`
	// Lost says why undo cannot put it back.
	Lost string `json:"lost,omitempty"`
}

const version = 1

// The kinds of event.
const (
	received = "received"
	settled  = "settled"
	changed  = "changed"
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

// A Log is the files of one state folder.
type Log struct {
	// Path is the file that is being written.
	Path string
	// FileSize is the size from which it is set aside, and Files is how many such are kept.
	FileSize int64
	Files    int
}

// In returns the log in a state folder.
func In(state string) Log { return Log{filepath.Join(state, "audit.jsonl"), 32 << 20, 15} }

// Add records a line as it is received.
func (l Log) Add(row Row) error {
	row.Each = row.RememberEach
	return write(l, struct {
		header
		Row
	}{header{version, received}, row.Redacted()})
}

// Settle records the row's verdict in place of the one that it had.
func (l Log) Settle(row Row) error {
	return write(l, struct {
		header
		ID string `json:"id"`
		action.Verdict
	}{header{version, settled}, row.ID, row.Redacted().Verdict})
}

// Change records the row's Effect in place of the one that it had.
func (l Log) Change(row Row) error {
	return write(l, struct {
		header
		ID string `json:"id"`
		Effect
	}{header{version, changed}, row.ID, row.Redacted().Effect})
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
	row.Question, row.Each, row.Unsaved = r.redact(row.Question), each(row.Each), r.redact(row.Unsaved)
	row.Reviews, row.Changed = slices.Clone(row.Reviews), slices.Clone(row.Changed)
	for i, review := range row.Reviews {
		row.Reviews[i].Reason, row.Reviews[i].Quote = r.redact(review.Reason), r.redact(review.Quote)
	}
	for i, file := range row.Changed {
		row.Changed[i].Path = r.redact(file.Path)
	}
	return row
}

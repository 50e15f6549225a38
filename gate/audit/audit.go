// Package audit keeps the log of every line that loopsh receives.
//
//	log := audit.In(state)
//	err := log.Add(row)       // before the line starts
//	err = log.End(row.ID, 0)  // once it has ended
//	rows, _, err := log.Tail(20)
//
// A Row is stored as several events with its id, each a line of JSON, so that nothing is
// ever rewritten. Reading puts them together again. Secrets are redacted before they
// are written. A full file is rotated, and the oldest file is then removed.
package audit

import (
	"crypto/rand"
	"encoding/hex"
	"path/filepath"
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
	// Tool is set for a Read, Edit, WebFetch or Connect, whose Line is in a rule's form,
	// and for an Undo or a Quarantine.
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
	// Each stores the verdict's RememberEach, which is not part of a verdict's JSON.
	Each []string `json:"rememberEach,omitempty"`
	Effect
	// Contacts are what the line reached, or tried to, through the proxy.
	Contacts []action.Contact `json:"contacts,omitempty"`
	// Exit is nil until the line has ended.
	Exit *int `json:"exit,omitempty"`
}

// Undo is the Tool of a row in which the person undid a change.
const Undo action.Tool = "Undo"

// Quarantine is the Tool of a row in which a protected file was set aside or restored.
const Quarantine action.Tool = "Quarantine"

// An Effect is what a row did to the files.
type Effect struct {
	// Changed are the first MaxChanged of the paths, and More counts the rest.
	Changed []File `json:"changed,omitempty"`
	More    int    `json:"moreChanged,omitempty"`
	// Repository says in words what it did to git repositories.
	Repository []string `json:"repository,omitempty"`
	// Unsaved says why the checkpoint was missing or incomplete.
	Unsaved string `json:"unsaved,omitempty"`
	// Undoes is the id of the row that an Undo undid.
	Undoes string `json:"undoes,omitempty"`
}

// ChangedAnything reports whether it changed a file or a repository.
func (e Effect) ChangedAnything() bool { return len(e.Changed)+len(e.Repository) > 0 }

// MaxChanged is how many paths a row lists.
const MaxChanged = 20

// A File is one path that a row changed.
type File struct {
	// Path starts at the top of the workspace, at "~" or at "/". A folder's ends in a slash.
	Path string `json:"path"`
	// Op is "added", "modified", "deleted" or "moved".
	Op string `json:"op"`
	// Lost says why undo cannot restore it.
	Lost string `json:"lost,omitempty"`
}

// NewID returns an id for a row, short enough to type.
func NewID() string {
	var id [5]byte
	_, _ = rand.Read(id[:]) // it cannot fail
	return hex.EncodeToString(id[:])
}

// A Log is the log files of one state folder.
type Log struct {
	// Path is the file that is being written.
	Path string
	// FileSize is the size at which that file is rotated, and Files is how many rotated files are kept.
	FileSize int64
	Files    int
}

// In returns the log in a state folder.
func In(state string) Log {
	return Log{Path: filepath.Join(state, "audit.jsonl"), FileSize: 32 << 20, Files: 15}
}

package undo

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"loopsh/sandbox/undo/internal/snap"
)

// Each edit has a file in one of two folders. Every use of the store looks at the open ones. A closed one has been
// recorded or given up, and is kept only in case the agent still reports on it. Calls that the agent gives no ids
// can share a file, so there may be several reports.
const (
	openEdits   = "edits"
	closedEdits = "edits-closed"
)

// maxEditWait is how long a call may wait, as for the person's yes, before its saved files are dropped.
const maxEditWait = 3 * 24 * time.Hour

// A pendingEdit is an Edit as it is stored.
type pendingEdit struct {
	versioned
	Call
	ID       string          `json:"id"`
	Line     string          `json:"line"`
	Expected snap.Sum        `json:"expected,omitzero"`
	Note     json.RawMessage `json:"note,omitempty"`
	// Began is on the clock of history.now.
	Began int64 `json:"began"`
	// Files have only their Path and Before. Omitted are the paths of which nothing is known.
	Files   []step     `json:"files"`
	Omitted []jsonPath `json:"omitted,omitempty"`
	Unsaved string     `json:"unsaved,omitempty"`
	// RecordedLate is set while the history has a change with its ID on which the agent has not reported.
	RecordedLate bool `json:"recordedLate,omitempty"`
}

// explains reports whether the steps leave exactly what the call was going to write, and so are surely its work.
func (p pendingEdit) explains(steps []step) bool {
	return !slices.ContainsFunc(steps, func(st step) bool {
		written := st.After.Saved() && st.After.Sum == p.Expected && !st.Before.SameContents(st.After)
		return !written && !st.After.IsFolder()
	})
}

func (s *Store) editPath(folder string, call Call) string {
	sum := sha256.Sum256([]byte(call.Session + "\x00" + call.Key))
	return filepath.Join(s.dir, folder, fmt.Sprintf("%x.json", sum[:12]))
}

// readEdit returns the edit of a call, open or closed.
func (s *Store) readEdit(call Call) (pendingEdit, error) {
	for _, folder := range []string{openEdits, closedEdits} {
		p, err := readJSON[pendingEdit](s.editPath(folder, call))
		if !errors.Is(err, fs.ErrNotExist) {
			return p, err
		}
	}
	return pendingEdit{}, ErrNoEdit
}

// editFiles returns the paths in one of the two folders.
func (s *Store) editFiles(folder string) (files []string) {
	entries, _ := os.ReadDir(filepath.Join(s.dir, folder))
	for _, entry := range entries {
		files = append(files, filepath.Join(s.dir, folder, entry.Name()))
	}
	return files
}

func (s *Store) hasOpenEdits() bool { return len(s.editFiles(openEdits)) > 0 }

// closeEdit stores an edit among the closed ones. The store must be locked.
func (s *Store) closeEdit(p pendingEdit) error {
	if err := writeJSON(s.editPath(closedEdits, p.Call), p); err != nil {
		return err
	}
	if err := os.Remove(s.editPath(openEdits, p.Call)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// pruneEdits removes the closed edits that are too old for a report, and calls keep with each state that the remaining
// edits need. The store must be locked.
func (s *Store) pruneEdits(keep func(snap.State)) {
	for _, folder := range []string{openEdits, closedEdits} {
		for _, path := range s.editFiles(folder) {
			p, err := readJSON[pendingEdit](path)
			if err != nil || (folder == closedEdits && p.expired()) {
				os.Remove(path)
				continue
			}
			for _, st := range p.Files {
				keep(st.Before)
			}
		}
	}
}

func (p pendingEdit) expired() bool { return time.Since(time.Unix(0, p.Began)) > maxEditWait }

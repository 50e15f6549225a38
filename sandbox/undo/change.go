package undo

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"loopsh/internal/paths"
	"loopsh/sandbox/undo/internal/scope"
	"loopsh/sandbox/undo/internal/snap"
)

// A Change is what one line, edit or undo did to the files.
type Change struct {
	// ID is that of its row in the log, and Line is the row's line.
	ID, Line string
	// Time is when it ended.
	Time time.Time
	// Undoes is the id of the change that this one took back, if it is an undo.
	Undoes string
	// UndoneBy is the id of the undo that took this one back, if that still stands.
	UndoneBy string
	// Between is set if it is no row's: it came between two lines while a job of an
	// earlier one could run, so it is that job's work or the person's.
	Between bool
	// Caveat says why Files may be more or less than the line's own work.
	Caveat string
	// Mixed is set if it was recorded late and has paths that its line did not name, which may be the person's work.
	Mixed bool
	// Files are sorted by path. A folder that came or went with files in it is not listed.
	Files []File

	began int64
	steps []step
}

// An Op is what happened to a path.
type Op string

// The things that can happen to a path. Only what is too large to keep counts as
// moved: any other file is deleted in one place and added in another.
const (
	Added    Op = "added"
	Modified Op = "modified"
	Deleted  Op = "deleted"
	Moved    Op = "moved"
)

// Letter returns the capital that stands for o in a list, as in git's.
func (o Op) Letter() string {
	return map[Op]string{Added: "A", Modified: "M", Deleted: "D", Moved: "R"}[o]
}

// A File is one path in a change.
type File struct {
	// Path is absolute, as is From, where a moved one was.
	Path, From string
	Op         Op
	Folder     bool
	// Lost says why undo cannot put the path back, as in "is too large to keep".
	Lost string
}

// Name returns the path for a person, with a slash after a folder's.
func (f File) Name(places paths.Places) string {
	if f.Folder {
		return places.Display(f.Path) + "/"
	}
	return places.Display(f.Path)
}

// A step takes one path from one state to another.
type step struct {
	Path   quoted     `json:"path"`
	From   quoted     `json:"from,omitempty"`
	Before snap.State `json:"before,omitzero"`
	After  snap.State `json:"after,omitzero"`
	// Stays says why undo must leave the path as it is.
	Stays string `json:"stays,omitempty"`
}

// lost says what keeps undo from restoring all that was at the path.
func (st step) lost() string {
	if st.Stays != "" || st.From != "" || st.Before.Gap == scope.None || st.Before.SameContents(st.After) {
		return st.Stays
	}
	return st.Before.Gap.String()
}

func (st step) file() File {
	f := File{Path: string(st.Path), From: string(st.From), Op: Modified, Folder: st.After.IsFolder(), Lost: st.lost()}
	switch {
	case st.From != "":
		f.Op = Moved
	case !st.Before.Exists():
		f.Op = Added
	case !st.After.Exists():
		f.Op, f.Folder = Deleted, st.Before.IsFolder()
	}
	return f
}

// listed returns the steps that a person is shown.
func listed(steps []step) []step {
	holds := map[string]bool{}
	for _, st := range steps {
		holds[st.Path.folder()], holds[st.From.folder()] = true, true
	}
	return slices.DeleteFunc(slices.Clone(steps), func(st step) bool {
		f := st.file()
		return f.Folder && (f.Op == Added || f.Op == Deleted) && f.Lost == "" && holds[f.Path]
	})
}

// ErrNoChange is in the error for an id that the store does not have, and for a store with nothing left to undo.
var ErrNoChange = errors.New("no change")

// Changes returns the workspace's changes, undos included, newest first. It passes over a damaged one.
func (s *Store) Changes() ([]Change, error) {
	h, err := s.settledHistory()
	var changes []Change
	for _, name := range slices.Backward(h) {
		if change, err := s.read(h, name); err == nil {
			changes = append(changes, change)
		}
	}
	return changes, err
}

// Change returns the change with an id. With "" it returns the newest that is not
// undone. That passes over undos, so that undoing it again and again goes back
// step by step, and over those that came Between lines.
func (s *Store) Change(id string) (Change, error) {
	h, err := s.settledHistory()
	if err != nil {
		return Change{}, err
	}
	return s.find(h, id)
}

func (s *Store) find(h history, id string) (Change, error) {
	undone := h.undone()
	for _, name := range slices.Backward(h) {
		if name.id == id || (id == "" && name.undoes == "" && !name.between() && undone[name.id] == "") {
			return s.read(h, name)
		}
	}
	if id == "" {
		return Change{}, fmt.Errorf("%w is left to undo in %s", ErrNoChange, s.places.Display(s.places.Root))
	}
	return Change{}, fmt.Errorf("%w has the id %q in %s", ErrNoChange, id, s.places.Display(s.places.Root))
}

// settledHistory is the history once the lines that were killed, and jobs, have their place in it.
func (s *Store) settledHistory() (history, error) {
	if _, err := os.Stat(s.betweenPath(snapshotSuffix)); err == nil || len(s.running()) > 0 {
		unlock, err := s.lock()
		if err != nil {
			return nil, err
		}
		defer unlock()
		defer s.tidy()
		s.recover()
	}
	return s.history()
}

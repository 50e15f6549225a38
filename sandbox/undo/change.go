package undo

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"loopsh/internal/paths"
)

// A Change is what one line, edit or undo did to the files.
type Change struct {
	// ID is that of its row in the log, and Line is the row's line.
	ID, Line string
	// Time is when it ended.
	Time time.Time
	// Undoes is the id of the change that this one took back, if it is an undo.
	Undoes string
	// UndoneBy is the id of the undo that took this one back, unless that undo was itself undone.
	UndoneBy string
	// Between is set if it came between two lines, while a background job could run, or in a work
	// tree that others use. It may then be anyone's work, and has no row in the log.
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

// Abbrev returns the capital that stands for o in a list, as in git's.
func (o Op) Abbrev() string {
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

// ErrNoChange is in the error for an id that the store does not have, and for a store with nothing left to undo.
var ErrNoChange = errors.New("no change")

// Changes returns the workspace's changes, undos included, newest first. It skips a damaged one.
func (s *Store) Changes() ([]Change, error) {
	h, err := s.currentHistory()
	var changes []Change
	for _, name := range slices.Backward(h) {
		if change, err := s.read(h, name); err == nil {
			changes = append(changes, change)
		}
	}
	return changes, err
}

// Change returns the change with an id. With "" it returns the newest that is not
// undone. That skips undos, so that repeated undoing goes further and further
// back. It also skips the changes that came Between lines.
func (s *Store) Change(id string) (Change, error) {
	h, err := s.currentHistory()
	if err != nil {
		return Change{}, err
	}
	return s.find(h, id)
}

func (s *Store) find(h history, id string) (Change, error) {
	undoneBy := h.undoneBy()
	for _, name := range slices.Backward(h) {
		isDefault := name.undoes == "" && !name.betweenLines() && undoneBy[name.id] == ""
		if name.id == id || (id == "" && isDefault) {
			return s.read(h, name)
		}
	}
	if id == "" {
		return Change{}, fmt.Errorf("%w is left to undo in %s", ErrNoChange, s.places.Display(s.places.Root))
	}
	return Change{}, fmt.Errorf("%w has the id %q in %s", ErrNoChange, id, s.places.Display(s.places.Root))
}

// currentHistory returns the history, after recording what killed lines and background jobs have done.
func (s *Store) currentHistory() (history, error) {
	if _, err := os.Stat(s.jobsPath(snapshotSuffix)); err == nil || len(s.runningIDs()) > 0 {
		unlock, err := s.lock()
		if err != nil {
			return nil, err
		}
		defer unlock()
		s.catchUp()
	}
	return s.history()
}

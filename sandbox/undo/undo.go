package undo

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// A ConflictError says that an undo changed nothing, because some of the paths have been changed again.
type ConflictError struct {
	// ID is that of the change, and Paths are absolute and sorted.
	ID    string
	Paths []string
	// Later are the ids of the lines since, not undone, that touched them, newest first.
	Later []string

	// shown are the Paths as a person reads them.
	shown []string
}

func (e *ConflictError) Error() string {
	const maxShown = 10
	list := strings.Join(e.shown[:min(maxShown, len(e.shown))], ", ")
	if len(e.shown) > maxShown {
		list += fmt.Sprintf(" and %d more", len(e.shown)-maxShown)
	}
	verb := "have"
	if len(e.shown) == 1 {
		verb = "has"
	}
	return fmt.Sprintf("%s %s changed since %s, so nothing was undone", list, verb, e.ID)
}

// WithAdvice adds to a *ConflictError which changes to undo first, if there are any.
func WithAdvice(err error) error {
	if conflict, ok := errors.AsType[*ConflictError](err); ok && len(conflict.Later) > 0 {
		return fmt.Errorf("%w: first undo %s", err, strings.Join(conflict.Later, ", then "))
	}
	return err
}

// An Outcome is what an undo did.
type Outcome struct {
	// Change is the undo, as a change that can itself be undone, and Undone is what it took back.
	Change, Undone Change
	// Left are the paths that it did not put back, each with the reason in Lost.
	Left []File
}

// Complete reports whether nothing was left but new folders that are still in use, which are no loss.
func (o Outcome) Complete() bool {
	return !slices.ContainsFunc(o.Left, func(f File) bool { return !f.Folder || f.Op != Added })
}

// Undo takes back the change with an id, or with "" the one that Store.Change("") returns. It records
// the undo as the work given. If any of the paths has changed since, it changes nothing and
// returns a *ConflictError. An undo that was cut short is finished by calling it again.
func (s *Store) Undo(id string, as Work) (Outcome, error) {
	if err := checkID(as.ID); err != nil {
		return Outcome{}, err
	}
	if !s.Exists() {
		_, err := s.find(nil, id)
		return Outcome{}, err
	}
	unlock, err := s.lock()
	if err != nil {
		return Outcome{}, err
	}
	defer unlock()
	s.catchUp()
	h, err := s.history()
	if err != nil {
		return Outcome{}, err
	}
	change, err := s.find(h, id)
	if err != nil {
		return Outcome{}, err
	}
	if change.UndoneBy != "" {
		return Outcome{}, fmt.Errorf("%s has already been undone, by %s", change.ID, change.UndoneBy)
	}

	marker := s.undoingPath(change.ID)
	_, err = os.Stat(marker)
	p := plan{store: s, resumed: err == nil, later: s.changesAfter(h, change)}
	if err := p.build(change); err != nil {
		return Outcome{}, err
	}
	if err := writeJSON(marker, versioned{version}); err != nil {
		return Outcome{}, err
	}
	outcome := Outcome{Undone: change, Left: p.left}
	if err = s.apply(p.todo); err == nil {
		outcome.Change, err = s.add(h, as.ID, change.ID, record{Line: as.Line, Steps: append(p.todo, p.done...)})
	}
	if err != nil {
		const partly = "%s is only partly undone, and undoing it again will go on from there: %w"
		return Outcome{}, fmt.Errorf(partly, change.ID, err)
	}
	os.Remove(marker)
	return outcome, nil
}

// undoingPath is the file that exists while a change is partly undone.
func (s *Store) undoingPath(id string) string { return filepath.Join(s.dir, "undoing", id) }

package undo

import (
	"errors"
	"fmt"
	"slices"
	"time"
)

// A Selection picks changes. The zero value picks the newest that is not undone. That skips undos,
// so that repeated undoing goes further and further back, and what came between lines.
type Selection struct {
	// ID picks one change.
	ID string
	// Session picks what a session has changed, less what is undone.
	Session string
	// Since picks the changes that ended at that time or later, and SinceID that change and all after it.
	Since   time.Time
	SinceID string
	// Paths, if there are any, leave out all but the files at or under them. They are absolute.
	Paths []string
	// BetweenLines adds the changes between lines that may be the person's own work.
	BetweenLines bool
	// Logged are the ids under which the log lists changes of this Session, or since that time. They show
	// what has been pruned, and give a session to the records of a version that stored none.
	Logged []string
}

// IsRange reports whether it can pick more than one change.
func (sel Selection) IsRange() bool {
	return sel.Session != "" || sel.SinceID != "" || !sel.Since.IsZero()
}

// ErrNoChange is in the error for a selection that picks nothing.
var ErrNoChange = errors.New("no change")

// Changes returns the workspace's changes, undos included, newest first. It skips a damaged one.
func (s *Store) Changes() ([]Change, error) {
	t, err := s.currentTimeline()
	if err != nil {
		return nil, err
	}
	var changes []Change
	for _, name := range slices.Backward(t.names) {
		if change, err := t.read(name); err == nil {
			changes = append(changes, change)
		}
	}
	return changes, nil
}

// Change returns the change with an id, or with "" the newest that is not undone.
func (s *Store) Change(id string) (Change, error) { return s.Select(Selection{ID: id}) }

// Select returns the change that sel picks, or the sum of several.
func (s *Store) Select(sel Selection) (Change, error) {
	t, err := s.currentTimeline()
	if err != nil {
		return Change{}, err
	}
	return t.pick(sel)
}

func (t *timeline) pick(sel Selection) (Change, error) {
	switch {
	case sel.IsRange():
		return t.pickRange(sel)
	case sel.ID == "":
		return t.pickNewest(sel.Paths, len(t.names))
	}
	at, err := t.find(sel.ID)
	if err != nil {
		return Change{}, err
	}
	change, err := t.read(t.names[at])
	change = change.under(sel.Paths)
	if err == nil && change.isEmpty() && len(sel.Paths) > 0 {
		return Change{}, fmt.Errorf("%s made %w to %s", sel.ID, ErrNoChange, t.store.listPaths(sel.Paths))
	}
	return change, err
}

// find returns the position of the change with an id.
func (t *timeline) find(id string) (int, error) {
	at := slices.IndexFunc(t.names, func(name recordName) bool { return name.id == id })
	if at < 0 {
		return 0, fmt.Errorf("%w has the id %q in %s", ErrNoChange, id, t.store.workspaceName())
	}
	return at, nil
}

// pickNewest returns the newest line or edit before the position end of which something is not undone.
func (t *timeline) pickNewest(paths []string, end int) (Change, error) {
	for _, name := range slices.Backward(t.names[:end]) {
		if name.undoes != "" || name.betweenLines() {
			continue
		}
		change, err := t.read(name)
		if err != nil && t.undoneAt("")[name.id] == "" {
			return Change{}, err
		}
		if rest := t.inForce(change).under(paths); !rest.isEmpty() {
			return rest, nil
		}
	}
	if len(paths) > 0 {
		return Change{}, fmt.Errorf("%w to %s is left to undo", ErrNoChange, t.store.listPaths(paths))
	}
	return Change{}, fmt.Errorf("%w is left to undo in %s", ErrNoChange, t.store.workspaceName())
}

// pickRange returns the sum of a session's changes, or of those since some point.
func (t *timeline) pickRange(sel Selection) (Change, error) {
	names := t.names
	if sel.SinceID != "" {
		at, err := t.find(sel.SinceID)
		if err != nil {
			return Change{}, err
		}
		names = names[at:]
	}
	logged := map[string]bool{}
	for _, id := range sel.Logged {
		logged[id] = true
	}
	var parts, leftOut []Change
	for _, name := range names {
		if time.Unix(0, name.time).Before(sel.Since) {
			continue
		}
		change, err := t.read(name)
		if err != nil && (sel.Session == "" || logged[name.id]) {
			return Change{}, err
		}
		// Since a point, the undos are added up too. They may have taken back what came before it.
		if sel.Session != "" {
			if name.undoes != "" || (change.Session != sel.Session && !logged[name.id]) {
				continue
			}
			change = t.inForce(change)
		}
		change = change.under(sel.Paths)
		switch {
		case change.isEmpty():
		case change.Between && !change.Own && !sel.BetweenLines && name.id != sel.SinceID && change.UndoneBy == "":
			leftOut = append(leftOut, change)
		default:
			parts = append(parts, change)
		}
	}
	for _, name := range t.names {
		delete(logged, name.id)
	}
	if len(parts)+len(leftOut)+len(logged) == 0 {
		return Change{}, fmt.Errorf("%w of those is left to undo in %s", ErrNoChange, t.store.workspaceName())
	}
	total := sum(parts)
	total.LeftOut, total.Pruned = leftOut, len(logged)
	return total, nil
}

func (s *Store) workspaceName() string { return s.places.Display(s.places.Root) }

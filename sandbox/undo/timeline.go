package undo

import (
	"cmp"
	"slices"
)

// severalChanges stands in a record's name for what it undoes, if that is not all of just one change.
const severalChanges = "+"

// A timeline is the history, with which of its changes are undone. An undo can be
// of some paths only, and can itself be undone, so that is decided for each path.
type timeline struct {
	store *Store
	names history
	// undos are those of the history, newest first.
	undos []reversal
	// undone caches the results of undoneAt, by the ids of the undos of some paths that count.
	undone map[string]map[string]string
}

// A reversal is what one undo took back.
type reversal struct {
	id      string
	changes []string
	// only is nil if the undo was not limited to some paths.
	only *pathSet
}

func (s *Store) timeline() (*timeline, error) {
	names, err := s.history()
	t := &timeline{store: s, names: names, undone: map[string]map[string]string{}}
	for _, name := range slices.Backward(names) {
		switch name.undoes {
		case "":
		case severalChanges:
			r, _ := readJSON[record](s.recordPath(name)) // a damaged one counts for nothing
			undo := reversal{id: name.id, changes: r.Undoes}
			if len(r.Only) > 0 {
				undo.only = new(newPathSet(plainPaths(r.Only)))
			}
			t.undos = append(t.undos, undo)
		default:
			t.undos = append(t.undos, reversal{id: name.id, changes: []string{name.undoes}})
		}
	}
	return t, err
}

// undoneAt maps the id of each change that is undone at a path to that of its undo.
// The path "" stands for all that is not a file, which only a whole undo takes back.
func (t *timeline) undoneAt(path jsonPath) map[string]string {
	counts := func(undo reversal) bool { return undo.only == nil || undo.only.includes(string(path)) }
	var key string
	for _, undo := range t.undos {
		if undo.only != nil && counts(undo) {
			key += undo.id + " "
		}
	}
	if by, ok := t.undone[key]; ok {
		return by
	}
	by := map[string]string{}
	for _, undo := range t.undos {
		if counts(undo) && by[undo.id] == "" {
			for _, id := range undo.changes {
				by[id] = cmp.Or(by[id], undo.id)
			}
		}
	}
	t.undone[key] = by
	return by
}

// read returns a change as it was recorded.
func (t *timeline) read(name recordName) (Change, error) {
	r, err := readJSON[record](t.store.recordPath(name))
	if err != nil {
		return Change{}, err
	}
	change := r.change(name)
	if rest := t.inForce(change); rest.isEmpty() {
		change.UndoneBy = t.undoneAt("")[name.id]
		if change.UndoneBy == "" && len(change.steps) > 0 {
			change.UndoneBy = t.undoneAt(change.steps[0].Path)[name.id]
		}
	}
	return change, nil
}

// inForce returns the part of a change that is not undone.
func (t *timeline) inForce(change Change) Change {
	if t.undoneAt("")[change.ID] != "" {
		change = change.filesOnly()
	}
	return change.keepSteps(func(st step) bool { return t.undoneAt(st.Path)[change.ID] == "" })
}

// currentTimeline returns the timeline, after recording what killed lines and background jobs have done.
func (s *Store) currentTimeline() (*timeline, error) {
	if !s.Exists() {
		return &timeline{store: s}, nil
	}
	unlock, err := s.lock()
	if err != nil {
		return nil, err
	}
	defer unlock()
	s.catchUp()
	return s.timeline()
}

func plainPaths(stored []jsonPath) []string {
	plain := make([]string, len(stored))
	for i, path := range stored {
		plain[i] = string(path)
	}
	return plain
}

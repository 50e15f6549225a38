package undo

import (
	"slices"

	"loopsh/sandbox/undo/internal/snap"
)

// laterChanges is what the records after a change say about its paths.
//
// Two lines that ran at once can each have seen a path in another state. Undoing one of them then
// restores a state that the other never recorded. That is nobody's new work, so it is no conflict.
type laterChanges struct {
	// active are the later changes that are not undone, newest first.
	active []Change
	// restoredBefore and restoredDuring hold such states: from before the change began, and from while it ran.
	restoredBefore, restoredDuring map[jsonPath][]snap.State
}

func (s *Store) changesAfter(h history, change Change) laterChanges {
	later := laterChanges{restoredBefore: map[jsonPath][]snap.State{}, restoredDuring: map[jsonPath][]snap.State{}}
	undoneBy := h.undoneBy()
	for _, name := range slices.Backward(h) {
		if name.id == change.ID {
			break
		}
		if name.undoes != "" {
			continue
		}
		r, _ := readJSON[record](s.recordPath(name))
		overlapped := r.Began != 0 && r.Began <= change.Time.UnixNano()
		switch {
		case undoneBy[name.id] == "":
			later.active = append(later.active, Change{ID: name.id, steps: r.Steps})
		case overlapped:
			states := later.restoredDuring
			if r.Began < change.began {
				states = later.restoredBefore
			}
			for _, st := range r.Steps {
				states[st.Path] = append(states[st.Path], st.Before)
			}
		}
	}
	return later
}

// touching returns the ids of the active changes that changed any of some sorted paths.
func (l laterChanges) touching(paths []string) (ids []string) {
	touches := func(st step) bool {
		_, found := slices.BinarySearch(paths, string(st.Path))
		return found
	}
	for _, change := range l.active {
		if slices.ContainsFunc(change.steps, touches) {
			ids = append(ids, change.ID)
		}
	}
	return ids
}

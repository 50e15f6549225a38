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

// changesAfter looks at the changes since the first part of a change, other than its own parts.
func (t *timeline) changesAfter(change Change) laterChanges {
	later := laterChanges{restoredBefore: map[jsonPath][]snap.State{}, restoredDuring: map[jsonPath][]snap.State{}}
	parts := change.ids()
	for _, name := range slices.Backward(t.names) {
		if len(parts) > 0 && name.id == parts[len(parts)-1] {
			parts = parts[:len(parts)-1]
			continue
		}
		if len(parts) == 0 {
			break
		}
		other, err := t.read(name)
		overlapped := other.began != 0 && other.began <= change.Time.UnixNano()
		switch {
		case err != nil || name.undoes != "":
		case other.UndoneBy == "":
			later.active = append(later.active, t.inForce(other))
		case overlapped:
			states := later.restoredDuring
			if other.began < change.began {
				states = later.restoredBefore
			}
			for _, st := range other.steps {
				states[st.Path] = append(states[st.Path], st.Before)
			}
		}
	}
	return later
}

// touchesAny reports whether the change has a step on any of some sorted paths.
func (c Change) touchesAny(paths []string) bool {
	return slices.ContainsFunc(c.steps, func(st step) bool {
		_, found := slices.BinarySearch(paths, string(st.Path))
		return found
	})
}

package undo

import (
	"slices"

	"loopsh/sandbox/undo/internal/snap"
)

// A sequel is what the records after a change say about its paths.
//
// Lines that run at once can each have seen a path in another state. Undoing one of
// them then leaves a state that the other never recorded, and that is nobody's own work.
type sequel struct {
	// standing are the later lines that are not undone, newest first.
	standing []laterLine
	// earlier and midway hold such states: from before the change began, and from while it ran.
	earlier, midway map[quoted][]snap.State
}

type laterLine struct {
	id    string
	steps []step
}

func (s *Store) sequelOf(h history, change Change) sequel {
	q := sequel{earlier: map[quoted][]snap.State{}, midway: map[quoted][]snap.State{}}
	undone := h.undone()
	for i := len(h) - 1; h[i].id != change.ID; i-- {
		if h[i].undoes != "" {
			continue
		}
		r, _ := readJSON[record](s.recordPath(h[i]))
		switch states := q.midway; {
		case undone[h[i].id] == "":
			q.standing = append(q.standing, laterLine{h[i].id, r.Steps})
		case r.Began != 0 && r.Began <= change.Time.UnixNano():
			if r.Began < change.began {
				states = q.earlier
			}
			for _, st := range r.Steps {
				states[st.Path] = append(states[st.Path], st.Before)
			}
		}
	}
	return q
}

// touching returns the ids of the standing lines that changed any of some sorted paths.
func (q sequel) touching(paths []string) (ids []string) {
	for _, line := range q.standing {
		if slices.ContainsFunc(line.steps, func(st step) bool { _, found := slices.BinarySearch(paths, string(st.Path)); return found }) {
			ids = append(ids, line.id)
		}
	}
	return ids
}

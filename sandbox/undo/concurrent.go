package undo

import (
	"slices"

	"loopsh/sandbox/undo/internal/snap"
)

// Lines can run at the same time, and each one's scan then sees the other's work.

// withoutConcurrent leaves out the steps that belong to work that ran at the same time: those
// that it has recorded, and those on paths that it names and this work does not.
func (c *Checkpoint) withoutConcurrent(h history, steps []step) []step {
	s := c.store
	stepAt := map[jsonPath]*step{}
	for i := range steps {
		stepAt[steps[i].Path] = &steps[i]
	}
	for _, name := range h {
		if name.time < c.began {
			continue
		}
		other, _ := readJSON[record](s.recordPath(name))
		for _, theirs := range other.Steps {
			if st := stepAt[theirs.Path]; st != nil && st.From == theirs.From && st.Before.Same(theirs.Before) {
				st.Before = theirs.After
				st.From = ""
			}
		}
	}
	mine := newPathSet(c.work.Named)
	for _, id := range s.runningIDs() {
		other, err := s.readRunning(id)
		if id == c.work.ID || err != nil {
			continue
		}
		theirs := newPathSet(other.work.Named)
		for i, st := range steps {
			path := string(st.Path)
			if theirs.paths[path] && !mine.includes(path) && st.From == "" && other.willRecord(st) {
				steps[i].Before = st.After
			}
		}
	}
	return slices.DeleteFunc(steps, func(st step) bool { return st.From == "" && st.Before.Same(st.After) })
}

// willRecord reports whether the checkpoint was taken before a step, so that its Finish will see that step.
func (c *Checkpoint) willRecord(st step) bool {
	err := c.loadSnapshot()
	return err == nil && c.before.At(string(st.Path)).Same(st.Before)
}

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

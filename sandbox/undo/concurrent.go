package undo

import "slices"

// Lines can run at the same time, and each one's scan then sees the other's work.

// withoutConcurrent leaves out the steps that belong to work that ran at the same time: those
// that it has recorded, and those on paths that it names and this work does not.
func (c *Checkpoint) withoutConcurrent(h history, steps []step) []step {
	if len(steps) == 0 {
		return nil
	}
	s := c.store
	stepAt := map[jsonPath]*step{}
	for i := range steps {
		stepAt[steps[i].Path] = &steps[i]
	}
	for _, name := range h {
		if name.time < c.before.Time {
			continue
		}
		other, _ := readJSON[record](s.recordPath(name))
		for _, theirs := range other.Steps {
			st := stepAt[theirs.Path]
			// Between lines, a state from before another record is of no use: undoing that record does not lead to it.
			if st != nil && st.From == theirs.From && (st.Before.Same(theirs.Before) || c.isBetweenLines()) {
				st.Before = theirs.After
				st.From = ""
			}
		}
	}
	mine := newPathSet(c.work.Named)
	for _, id := range s.runningIDs() {
		if id == c.work.ID {
			continue
		}
		other, err := s.readRunning(id)
		if err != nil {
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
	err := c.importSnapshot()
	return err == nil && c.store.listings.Finder(c.before.Snapshot)(string(st.Path)).Same(st.Before)
}

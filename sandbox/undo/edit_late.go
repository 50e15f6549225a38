package undo

import (
	"slices"

	"loopsh/sandbox/undo/internal/snap"
)

// An agent does not report the end of a call if the person refuses it, if the agent is killed, or if it was set up
// with only the first hook. What then happens to the call's files may be the tool's work or the person's. It is surely
// the tool's only if the file holds exactly what the call was going to write.

const unreportedCaveat = "the agent did not report that it made this edit, so it may be your own"

// recordEdits records what has happened to the files of the open edits. It is for catchUp, so the store must be
// locked. What fails is tried again next time.
func (s *Store) recordEdits() {
	// Several calls can name one file. A call that explains the change gets it.
	for _, p := range s.recordExpectedEdits() {
		s.recordLate(p, func([]step) bool { return true })
	}
}

// recordExpectedEdits records the open edits that have surely been made, and returns the others, newest first.
// The store must be locked.
func (s *Store) recordExpectedEdits() (others []pendingEdit) {
	for _, path := range s.editFiles(openEdits) {
		p, err := readJSON[pendingEdit](path)
		if err == nil && !s.recordLate(p, p.explains) {
			others = append(others, p)
		}
	}
	slices.SortFunc(others, func(a, b pendingEdit) int { return int(b.Began - a.Began) })
	return others
}

// recordLate records and closes an open edit if its files have changed and accept agrees. It reports whether it did.
func (s *Store) recordLate(p pendingEdit, accept func([]step) bool) bool {
	h, err := s.historySince(p.Began)
	if err != nil {
		return false
	}
	r, err := s.editRecord(h, &p)
	if err == nil && len(r.Steps) == 0 && p.expired() {
		_ = s.closeEdit(p)
	}
	if err != nil || len(r.Steps) == 0 || !accept(r.Steps) {
		return false
	}
	if !p.explains(r.Steps) {
		r.Mixed = true
		r.Caveat = unreportedCaveat
	}
	// It is closed last. If this process dies before that, the record explains the change, so it is not made twice.
	change, err := s.add(h, p.ID, "", r)
	if err != nil {
		return false
	}
	if s.RecoveredEdit != nil {
		s.RecoveredEdit(EditResult{Change: change, Note: p.Note, Unsaved: p.Unsaved, Late: true})
	}
	p.RecordedLate = true
	_ = s.closeEdit(p)
	return true
}

// confirmEdit returns the change with an id, which was recorded late. If its call has now ended well, it takes away
// the doubt about whose work the change is.
func (s *Store) confirmEdit(h history, id string, end EditEnd) (Change, error) {
	i := slices.IndexFunc(h, func(name recordName) bool { return name.id == id })
	if i < 0 {
		return Change{ID: id}, nil // it has been pruned
	}
	r, err := readJSON[record](s.recordPath(h[i]))
	if err == nil && r.Mixed && !end.Failed {
		r.Mixed = false
		r.Caveat = ""
		err = writeJSON(s.recordPath(h[i]), r)
	}
	return r.change(h[i]), err
}

// DismissEdits closes the open edits of a session, so that what the person does to their files is not recorded. Call it
// when an agent that reports the end of its calls has stopped work: those that it has not reported were refused.
func (s *Store) DismissEdits(session string) error {
	if !s.hasOpenEdits() {
		return nil
	}
	unlock, err := s.lock()
	if err != nil {
		return err
	}
	defer unlock()
	for _, p := range s.recordExpectedEdits() {
		if p.Session != session {
			continue
		}
		// A call can also be interrupted just as it writes. Without an expected result, that cannot be ruled out.
		if s.recordLate(p, func([]step) bool { return p.Expected == snap.Sum{} }) {
			continue
		}
		if err := s.closeEdit(p); err != nil {
			return err
		}
	}
	return nil
}

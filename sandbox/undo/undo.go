package undo

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"loopsh/internal/display"
)

// Options change what Rewind does.
type Options struct {
	// DryRun returns the outcome or the error that the undo would have, and changes nothing.
	DryRun bool
	// Force replaces files that have changed since, and leaves what cannot be restored, where it would refuse.
	// What it replaces is saved, so that the undo can be undone.
	Force bool
}

// An Outcome is what an undo did.
type Outcome struct {
	// Change is the undo, as a change that can itself be undone, and Undone is what it took back.
	Change, Undone Change
	// Left are the paths that it did not put back, each with the reason in Lost.
	Left []File
	// Shortfalls are sentences on all that keeps the job from being complete. Only a forced undo has any.
	Shortfalls []string
	// Pushed are sentences on the commits that it takes off a branch although a remote has them.
	Pushed []string
	// Notes are sentences on what the undone lines may have done beyond undo's reach.
	Notes []string
}

// Complete reports whether all of the job was done.
func (o Outcome) Complete() bool { return len(o.Shortfalls) == 0 }

// Undo is Rewind for the change with an id, or with "" for the newest that is not undone.
func (s *Store) Undo(id string, as Work) (Outcome, error) {
	return s.Rewind(Selection{ID: id}, Options{}, as)
}

// Rewind takes back all of the changes that sel picks, or else nothing. It records the undo as the work
// given. An undo that was killed is finished by calling it again. Advice knows the errors that it refuses with.
func (s *Store) Rewind(sel Selection, options Options, as Work) (Outcome, error) {
	if err := checkID(as.ID); err != nil && !options.DryRun {
		return Outcome{}, err
	}
	if !s.Exists() {
		_, err := s.Select(sel)
		return Outcome{}, err
	}
	unlock, err := s.lock()
	if err != nil {
		return Outcome{}, err
	}
	defer unlock()
	s.catchUp()
	return s.rewind(sel, options, as)
}

// rewind is Rewind for a store that is locked already.
func (s *Store) rewind(sel Selection, options Options, as Work) (Outcome, error) {
	t, err := s.timeline()
	if err != nil {
		return Outcome{}, err
	}
	change, err := t.pickToUndo(sel)
	if err != nil {
		return Outcome{}, err
	}

	undo := record{Line: as.Line}
	undoes := change.ID
	if undoes == "" || len(sel.Paths) > 0 {
		undoes, undo.Undoes = severalChanges, change.ids()
		for _, path := range sel.Paths {
			undo.Only = append(undo.Only, jsonPath(path))
		}
	}
	marker := s.undoingPath(undoingName(undoes, undo))
	if s.recordKilledUndos(marker) {
		return s.rewind(sel, options, as) // the selection may take that record in
	}
	firstTry, err := readJSON[record](marker)
	p := plan{store: s, resumed: err == nil, force: options.Force, later: t.changesAfter(change)}
	if err := p.build(change); err != nil {
		return Outcome{}, err
	}
	outcome := p.outcome(change)
	if !outcome.Complete() && !options.Force {
		return Outcome{}, &IncompleteError{outcome.Shortfalls, change.restoresAnything(), t.changeBefore(change)}
	}
	undo.Version, undo.Steps, undo.Repo = version, p.stepsToRecord(firstTry.Steps), p.repo.Steps
	if len(firstTry.Repo) > 0 {
		undo.Repo = firstTry.Repo // what that try has removed cannot be saved again
	}
	slices.SortFunc(undo.Steps, byPath)
	if options.DryRun {
		outcome.Change = undo.change(recordName{time: time.Now().UnixNano(), undoes: undoes})
		return outcome, nil
	}

	planned := undo
	planned.Began = t.names.now()
	if err := writeJSON(marker, planned); err != nil {
		return Outcome{}, err
	}
	err = p.apply()
	if err == nil {
		outcome.Change, err = s.add(t.names, as.ID, undoes, undo)
	}
	switch {
	case err == nil:
	case p.resumed || p.rollBack() != nil:
		return Outcome{}, fmt.Errorf("the undo stopped halfway, and running it again will go on from there: %w", err)
	default:
		outcome, err = Outcome{}, fmt.Errorf("nothing was undone: %w", err)
	}
	os.Remove(marker)
	return outcome, err
}

// pickToUndo returns what is to be taken back of the changes that sel picks.
func (t *timeline) pickToUndo(sel Selection) (Change, error) {
	change, err := t.pick(sel)
	if err != nil {
		return Change{}, err
	}
	if !sel.IsRange() {
		rest := t.inForce(change)
		if rest.isEmpty() {
			by := change.UndoneBy
			if by == "" && len(change.steps) > 0 {
				by = t.undoneAt(change.steps[0].Path)[change.ID]
			}
			return Change{}, fmt.Errorf("%s has already been undone, by %s", change.ID, by)
		}
		change = rest
	}
	if running := t.store.runningSince(sel, change); running != nil {
		return Change{}, running
	}
	for _, part := range change.parts() {
		if part.Mixed && sel.ID == "" && !sel.BetweenLines && part.UndoneBy == "" {
			return Change{}, &MixedError{part}
		}
	}
	for _, path := range sel.Paths {
		if change.under([]string{path}).isEmpty() {
			name := t.store.places.Display(path)
			return Change{}, fmt.Errorf("nothing was undone, as there is %w to %s", ErrNoChange, name)
		}
	}
	if sel.IsRange() && !change.restoresAnything() && change.Pruned+len(change.interrupted) == 0 {
		reasons := append([]string{"is left to undo there"}, t.store.Remarks(change)...)
		return Change{}, fmt.Errorf("%w %s", ErrNoChange, strings.Join(reasons, "; "))
	}
	return change, nil
}

// runningSince returns an error if sel would also pick a line that has not ended, and so has no record yet.
// change is what sel has picked.
func (s *Store) runningSince(sel Selection, change Change) *RunningError {
	since := change.Time
	switch {
	case sel.ID != "" || len(sel.Paths) > 0:
		return nil
	case sel.IsRange() && len(change.Parts) > 0:
		since = change.Parts[0].Time
	}
	for _, id := range s.runningIDs() {
		c, err := s.readRunning(id)
		if err == nil && c.before.Time > since.UnixNano() && (sel.Session == "" || sel.Session == c.work.Session) {
			return &RunningError{ID: id, Line: c.work.Line, Earlier: change.ID}
		}
	}
	return nil
}

// changeBefore returns the id of the newest change before another of which something can be undone, or "".
func (t *timeline) changeBefore(change Change) string {
	for {
		at, err := t.find(change.ID)
		if err != nil {
			return ""
		}
		change, _ = t.pickNewest(nil, at) // with none, the next round ends the search
		if change.restoresAnything() {
			return change.ID
		}
	}
}

// outcome returns what the plan leaves of a change, and what else a person has to know.
func (p *plan) outcome(change Change) Outcome {
	o := Outcome{Undone: change, Left: p.left}
	o.Notes = slices.Concat(notesOn(change), p.store.leftOutInWords(change), p.notes)
	if change.Pruned > 0 {
		o.Shortfalls = append(o.Shortfalls, change.prunedInWords())
	}
	o.Pushed = p.repo.Pushed
	var lasting []string
	for _, push := range p.repo.Left {
		lasting = append(lasting, push+" cannot be taken back")
	}
	if len(p.repo.Committed) > 0 {
		lasting = append(lasting, "what was staged has been committed since: "+shortList(p.repo.Committed))
	}
	switch {
	case change.ID == "": // the job is to take the workspace back, and that can be done in full
		o.Notes = append(o.Notes, lasting...)
	case len(lasting) > 0:
		o.Shortfalls = append(o.Shortfalls, lasting...)
	case !change.restoresAnything():
		o.Shortfalls = append(o.Shortfalls, change.beyondInWords())
	}
	for _, f := range p.left {
		reason := f.Name(p.store.places) + " " + f.Lost
		if f.Folder && f.Op == Added { // a new folder that is still in use is no loss
			o.Notes = append(o.Notes, reason+", so it stays")
		} else {
			o.Shortfalls = append(o.Shortfalls, reason)
		}
	}
	return o
}

// notesOn returns what a person has to know about changes that are undone.
func notesOn(change Change) (notes []string) {
	var reasons []string
	byReason := map[string][]Change{}
	for _, part := range change.parts() {
		if part.Caveat != "" && !slices.Contains(notes, part.Caveat) {
			notes = append(notes, part.Caveat)
		}
		if part.Beyond != "" && (change.ID == "" || change.restoresAnything()) {
			if byReason[part.Beyond] == nil {
				reasons = append(reasons, part.Beyond)
			}
			byReason[part.Beyond] = append(byReason[part.Beyond], part)
		}
	}
	const maxNamed = 3 // with no sandbox, every line has the same reason
	for _, reason := range reasons {
		parts := byReason[reason]
		for _, part := range parts[:min(maxNamed, len(parts))] {
			notes = append(notes, part.beyondInWords())
		}
		if len(parts) > maxNamed {
			notes = append(notes, display.Count(len(parts)-maxNamed, "more line")+" "+reason)
		}
	}
	return notes
}

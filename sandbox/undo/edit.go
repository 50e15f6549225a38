package undo

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"

	"loopsh/internal/paths"
	"loopsh/sandbox/undo/internal/snap"
)

// An agent carries out its own file tools, and tells loopsh in two separate processes: one before the call, and one
// after. This file has those two steps. edit_late.go is for a call whose second step does not come.

// An Edit is a call of one of an agent's own file tools, which is about to start.
type Edit struct {
	Call
	// ID is that of the change if it has to be recorded late. Line is stored as it is, so redact it first.
	ID, Line string
	// Paths are absolute. They may go through symlinks, and need not exist.
	Paths []string
	// Expected is the SHA-256 of what the call will leave in its file, or zero if that is not known.
	Expected [32]byte
	// Guessed says that the tool is unknown, and may only read the paths. Such a call is never recorded late.
	Guessed bool
	// OnlyIfSaved says that the call will be stopped if one of its files cannot be saved.
	OnlyIfSaved bool
	// Note is kept for the caller, and comes back in the EditResult.
	Note json.RawMessage
}

// A Call names one call of a tool, in the same way before and after it.
type Call struct{ Session, Key string }

// An EditResult is what an Edit did.
type EditResult struct {
	// Change has no Files if nothing was changed.
	Change Change
	Note   json.RawMessage
	// Unsaved is what BeginEdit returned.
	Unsaved string
	// Late is set if Change was recorded before the agent reported it, and so has been given to Store.RecoveredEdit.
	Late bool
}

// ErrNoEdit is returned for a call that did not begin in this store.
var ErrNoEdit = errors.New("its files were not saved beforehand")

// BeginEdit saves the files that a call names. If undo could not restore one of them, unsaved says why.
func (s *Store) BeginEdit(edit Edit) (unsaved string, err error) {
	if err := checkID(edit.ID); err != nil {
		return "", err
	}
	unlock, err := s.lock()
	if err != nil {
		return "", err
	}
	defer unlock()
	// A parallel call on other files may be halfway through its write, so it is left to report that itself.
	doubtful := s.recordExpectedEdits()
	sharesFile := func(other pendingEdit) bool { return other.hasFileAmong(edit.Paths) }
	if len(doubtful) == 0 || slices.ContainsFunc(doubtful, sharesFile) {
		s.catchUp()
	}
	s.recordKilledUndos("")
	p := pendingEdit{
		versioned: versioned{version}, Call: edit.Call, ID: edit.ID, Line: edit.Line, Expected: edit.Expected,
		Note: edit.Note, Began: s.now(),
	}
	for _, path := range affectedPaths(edit.Paths) {
		state, err := s.saveForEdit(path)
		switch {
		case err != nil:
			p.Unsaved = s.places.Display(path) + " " + err.Error()
			p.Omitted = append(p.Omitted, jsonPath(path))
			continue
		case state.IsFolder(), state.Skipped == snap.SpecialFile:
			continue // a file tool replaces neither
		case state.Skipped != snap.NotSkipped:
			p.Unsaved = s.places.Display(path) + " " + state.Skipped.String()
		}
		p.Files = append(p.Files, step{Path: jsonPath(path), Before: state})
	}
	switch {
	case edit.Guessed:
		return p.Unsaved, s.closeEdit(p)
	case edit.OnlyIfSaved && p.Unsaved != "":
		return p.Unsaved, nil
	}
	return p.Unsaved, writeJSON(s.editPath(openEdits, p.Call), p)
}

// hasFileAmong reports whether the edit has saved the file that one of some paths leads to.
func (p pendingEdit) hasFileAmong(named []string) bool {
	return slices.ContainsFunc(named, func(path string) bool {
		target := jsonPath(paths.Resolve(path))
		return slices.ContainsFunc(p.Files, func(st step) bool { return st.Path == target })
	})
}

// affectedPaths returns all that a write to the paths can change, sorted and free of symlinks. A tool may write through
// a symlink or replace it, and it makes the folders that are missing.
func affectedPaths(named []string) []string {
	var all []string
	for _, path := range named {
		folder, name := filepath.Split(path)
		for _, resolved := range []string{filepath.Join(paths.Resolve(folder), name), paths.Resolve(path)} {
			all = append(all, resolved)
			for _, parent := range paths.Parents(resolved) {
				if _, err := os.Lstat(parent); !errors.Is(err, fs.ErrNotExist) {
					break
				}
				all = append(all, parent)
			}
		}
	}
	slices.Sort(all)
	return slices.Compact(all)
}

// saveForEdit is saveCurrent for any path that a tool names. Its error completes a sentence that starts with the path.
func (s *Store) saveForEdit(path string) (snap.State, error) {
	if s.places.Credential(path) {
		return snap.State{}, errors.New("is in a credential store, of which no copy is made")
	}
	state, err := s.saveCurrent(jsonPath(path))
	if errors.Is(err, unix.ENAMETOOLONG) {
		return snap.State{}, nil // nothing can be there
	}
	if err != nil {
		return state, errors.New("could not be saved: " + err.Error())
	}
	return state, nil
}

// An EditEnd is an agent's report that a call has ended.
type EditEnd struct {
	Call
	// ID is for the change.
	ID string
	// Failed is set if the tool reported an error.
	Failed bool
}

// FinishEdit records what a call has changed since BeginEdit.
func (s *Store) FinishEdit(end EditEnd) (EditResult, error) {
	if err := checkID(end.ID); err != nil {
		return EditResult{}, err
	}
	if !s.Exists() {
		return EditResult{}, ErrNoEdit
	}
	unlock, err := s.lock()
	if err != nil {
		return EditResult{}, err
	}
	defer unlock()
	p, err := s.readEdit(end.Call)
	if err != nil {
		return EditResult{}, err
	}
	result := EditResult{Change: Change{ID: end.ID}, Note: p.Note, Unsaved: p.Unsaved}
	h, err := s.historySince(p.Began)
	if err != nil {
		return result, err
	}
	r, err := s.editRecord(h, &p)
	if err != nil {
		return result, err
	}
	if end.Failed && !p.explains(r.Steps) {
		// A tool fails if the person has changed its file while it waited for their yes.
		r.Mixed = true
		r.Caveat = failedCaveat
	}
	if !end.Failed && len(p.Omitted) > 0 {
		r.Beyond = "changed " + s.places.Display(string(p.Omitted[0])) + ", of which undo has no copy"
	}
	switch {
	case len(r.Steps) == 0 && p.RecordedLate:
		result.Late = true
		result.Change, err = s.confirmEdit(h, p.ID, end)
	case len(r.Steps) > 0 || r.Beyond != "":
		result.Change, err = s.add(h, end.ID, "", r)
	}
	if err != nil {
		return result, err
	}
	p.RecordedLate = false
	return result, s.closeEdit(p)
}

const failedCaveat = "the tool reported a failure, so this may be your own edit"

// editRecord returns what has happened to an edit's files, apart from what other records have since explained.
func (s *Store) editRecord(h history, p *pendingEdit) (record, error) {
	r := record{Line: p.Line, Session: p.Session, Began: p.Began}
	s.applyLaterRecords(h, p)
	for _, st := range p.Files {
		var err error
		st.After, err = s.saveForEdit(string(st.Path))
		if err != nil {
			return r, errors.New(s.places.Display(string(st.Path)) + " " + err.Error())
		}
		if !st.Before.Same(st.After) {
			r.Steps = append(r.Steps, st)
		}
	}
	if !slices.ContainsFunc(r.Steps, func(st step) bool { return !st.After.IsFolder() }) {
		r.Steps = nil // the folders were made for something else
	}
	return r, nil
}

// applyLaterRecords makes an edit start from the states in which the changes since it began have left its files.
func (s *Store) applyLaterRecords(h history, p *pendingEdit) {
	before := map[jsonPath]*snap.State{}
	for i := range p.Files {
		before[p.Files[i].Path] = &p.Files[i].Before
	}
	for _, name := range h {
		if name.time < p.Began {
			continue
		}
		other, _ := readJSON[record](s.recordPath(name)) // a damaged one explains nothing
		for _, theirs := range other.Steps {
			if state := before[theirs.From]; state != nil {
				*state = snap.State{}
			}
			if state := before[theirs.Path]; state != nil {
				*state = theirs.After
			}
		}
	}
}

package undo

import (
	"bytes"
	"cmp"
	"fmt"
	"iter"
	"strings"

	"loopsh/internal/display"
	"loopsh/sandbox/undo/internal/snap"
)

// A FileDiff is how one path changed.
type FileDiff struct {
	File
	// OldMode and NewMode are stat's, with the type, and 0 where there was nothing.
	OldMode, NewMode uint32
	// Hunks is a unified diff from its first "@@" on. A link's text is its target.
	// It holds the file's own bytes, so escape it before printing.
	Hunks string
	// Added and Removed count the lines in it.
	Added, Removed int
	// Joins counts the change's Files that it stands for: two for most renames, and otherwise one.
	Joins int
	// Note says why changed contents have no Hunks, as in "is binary: 10 to 12 bytes".
	Note string
}

// maxShownSize is that of the largest file whose contents a diff shows.
const maxShownSize = 2 << 20

// Diff yields the diff of each of a change's Files, in their order. A renamed file comes once, by its new name.
func (s *Store) Diff(change Change) iter.Seq[FileDiff] {
	return func(yield func(FileDiff) bool) {
		for _, st := range s.withRenames(visibleSteps(change.steps)) {
			if !yield(s.fileDiff(st)) {
				return
			}
		}
	}
}

func (s *Store) fileDiff(st step) FileDiff {
	d := FileDiff{File: st.file(), OldMode: st.Before.Mode, NewMode: st.After.Mode, Joins: 1}
	if st.From != "" && st.Before.Saved() {
		d.Joins = 2
	}
	if !st.Before.SameContents(st.After) {
		d.Hunks, d.Note = s.hunks(st)
		d.Added = strings.Count(d.Hunks, "\n+")
		d.Removed = strings.Count(d.Hunks, "\n-")
	}
	return d
}

// hunks returns the unified diff of a step's contents, or says why there is none.
func (s *Store) hunks(st step) (hunks, note string) {
	withheld := s.Withheld(string(st.Path)) || (st.From != "" && s.Withheld(string(st.From)))
	if (st.Before.Saved() || st.After.Saved()) && withheld {
		return "", "is sensitive or denied, so its contents are not shown"
	}
	if reason := cmp.Or(st.Before.Skipped, st.After.Skipped); reason != snap.NotSkipped {
		return "", reason.String()
	}
	sizes := fmt.Sprintf("%d to %d bytes", savedSize(st.Before), savedSize(st.After))
	if max(savedSize(st.Before), savedSize(st.After)) > maxShownSize {
		return "", "is too long to show: " + sizes
	}
	before, beforeErr := s.contents(st.Before)
	after, afterErr := s.contents(st.After)
	if err := cmp.Or(beforeErr, afterErr); err != nil {
		return "", "cannot be shown: " + err.Error()
	}
	if isBinary(before) || isBinary(after) {
		return "", "is binary: " + sizes
	}
	return display.Hunks(string(before), string(after)), ""
}

func isBinary(contents []byte) bool { return bytes.IndexByte(contents, 0) >= 0 }

// savedSize returns the length of what contents returns.
func savedSize(state snap.State) int64 {
	if !state.Saved() {
		return 0
	}
	return state.Size
}

// contents returns what was in a file. For a folder or a missing path, that is nothing.
func (s *Store) contents(state snap.State) ([]byte, error) {
	if !state.Saved() {
		return nil, nil
	}
	var contents bytes.Buffer
	err := s.objects.CopyTo(&contents, state.Sum)
	return contents.Bytes(), err
}

// Remarks returns sentences on all of a change that its files do not show.
func (s *Store) Remarks(change Change) []string {
	remarks := append(change.Repository(s.places), notesOn(change)...)
	if change.Beyond != "" && !change.restoresAnything() {
		remarks = append(remarks, change.beyondInWords())
	}
	if change.Pruned > 0 {
		remarks = append(remarks, change.prunedInWords())
	}
	if len(change.interrupted) > 0 {
		remarks = append(remarks, "this includes other changes to "+s.listPaths(plainPaths(change.interrupted)))
	}
	if len(change.repoInterrupted) > 0 {
		remarks = append(remarks, "this includes other changes to "+shortList(change.repoInterrupted))
	}
	return append(remarks, s.leftOutInWords(change)...)
}

// leftOutInWords returns a sentence on what a sum leaves out, if there is anything.
func (s *Store) leftOutInWords(change Change) []string {
	var paths []string
	for _, f := range sum(change.LeftOut).Files {
		paths = append(paths, f.Path)
	}
	if len(paths) == 0 {
		return nil
	}
	const why = "left out, as it changed between lines and may be your own work (--between-lines takes it along): "
	return []string{why + s.listPaths(paths)}
}

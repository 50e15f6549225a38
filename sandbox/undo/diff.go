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
	// Note says why changed contents have no Hunks, as in "is binary: 10 to 12 bytes".
	Note string
}

// Diff yields the diff of each of a change's Files, in their order.
func (s *Store) Diff(change Change) iter.Seq[FileDiff] {
	return func(yield func(FileDiff) bool) {
		for _, st := range visibleSteps(change.steps) {
			if !yield(s.fileDiff(st)) {
				return
			}
		}
	}
}

func (s *Store) fileDiff(st step) FileDiff {
	d := FileDiff{File: st.file(), OldMode: st.Before.Mode, NewMode: st.After.Mode}
	if st.From == "" && !st.Before.SameContents(st.After) {
		d.Hunks, d.Note = s.hunks(st)
		d.Added = strings.Count(d.Hunks, "\n+")
		d.Removed = strings.Count(d.Hunks, "\n-")
	}
	return d
}

// hunks returns the unified diff of a step's contents, or says why there is none.
func (s *Store) hunks(st step) (hunks, note string) {
	const maxSize = 2 << 20
	if (st.Before.Saved() || st.After.Saved()) && s.Withheld(string(st.Path)) {
		return "", "is sensitive or denied, so its contents are not shown"
	}
	if reason := cmp.Or(st.Before.Skipped, st.After.Skipped); reason != snap.NotSkipped {
		return "", reason.String()
	}
	before, beforeErr := s.contents(st.Before)
	after, afterErr := s.contents(st.After)
	sizes := fmt.Sprintf("%d to %d bytes", len(before), len(after))
	switch err := cmp.Or(beforeErr, afterErr); {
	case err != nil:
		return "", "cannot be shown: " + err.Error()
	case bytes.IndexByte(before, 0) >= 0 || bytes.IndexByte(after, 0) >= 0:
		return "", "is binary: " + sizes
	case max(len(before), len(after)) > maxSize:
		return "", "is too long to show: " + sizes
	}
	return display.Hunks(string(before), string(after)), ""
}

// contents returns what was in a file. For a folder or a missing path, that is nothing.
func (s *Store) contents(state snap.State) ([]byte, error) {
	if !state.Saved() {
		return nil, nil
	}
	return s.objects.Get(state.Sum)
}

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
		for _, st := range listed(change.steps) {
			d := FileDiff{File: st.file(), OldMode: st.Before.Mode, NewMode: st.After.Mode}
			if st.From == "" && !st.Before.SameContents(st.After) {
				d.Note = s.compare(&d, st)
			}
			if !yield(d) {
				return
			}
		}
	}
}

// compare fills in the hunks, or says why there are none.
func (s *Store) compare(d *FileDiff, st step) string {
	const most = 2 << 20
	if s.Withheld != nil && (st.Before.Saved() || st.After.Saved()) && s.Withheld(d.Path) {
		return "is sensitive or denied, so its contents are not shown"
	}
	if gap := cmp.Or(st.Before.Gap, st.After.Gap); gap != 0 {
		return gap.String()
	}
	var sides [2][]byte
	for i, state := range []snap.State{st.Before, st.After} {
		if state.Saved() {
			var err error
			if sides[i], err = s.objects.Get(state.Sum); err != nil {
				return "cannot be shown: " + err.Error()
			}
		}
	}
	sizes := fmt.Sprintf("%d to %d bytes", len(sides[0]), len(sides[1]))
	switch {
	case bytes.IndexByte(sides[0], 0) >= 0 || bytes.IndexByte(sides[1], 0) >= 0:
		return "is binary: " + sizes
	case max(len(sides[0]), len(sides[1])) > most:
		return "is too long to show: " + sizes
	}
	d.Hunks = display.Hunks(string(sides[0]), string(sides[1]))
	d.Added, d.Removed = strings.Count(d.Hunks, "\n+"), strings.Count(d.Hunks, "\n-")
	return ""
}

package undo

import (
	"bytes"
	"cmp"
	"fmt"
	"iter"
	"strings"

	"github.com/aymanbagabas/go-udiff"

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
	before := string(sides[0])
	unified, err := udiff.ToUnifiedDiff("", "", before, udiff.Lines(before, string(sides[1])), udiff.DefaultContextLines)
	if err != nil {
		return "cannot be shown: " + err.Error()
	}
	var text strings.Builder
	for _, hunk := range unified.Hunks {
		d.write(&text, hunk)
	}
	d.Hunks = text.String()
	return ""
}

// write adds a hunk to the text, and its lines to the counts.
func (d *FileDiff) write(text *strings.Builder, hunk *udiff.Hunk) {
	var body strings.Builder
	counts := map[udiff.OpKind]int{}
	signs := map[udiff.OpKind]string{udiff.Insert: "+", udiff.Delete: "-", udiff.Equal: " "}
	for _, line := range hunk.Lines {
		counts[line.Kind]++
		if body.WriteString(signs[line.Kind] + line.Content); !strings.HasSuffix(line.Content, "\n") {
			body.WriteString("\n\\ No newline at end of file\n")
		}
	}
	span := func(start, lines int) string {
		if lines == 0 {
			start-- // an empty side is placed after the line before it
		}
		return fmt.Sprintf("%d,%d", start, lines)
	}
	fmt.Fprintf(text, "@@ -%s +%s @@\n%s", span(hunk.FromLine, counts[udiff.Equal]+counts[udiff.Delete]),
		span(hunk.FromLine+d.Added-d.Removed, counts[udiff.Equal]+counts[udiff.Insert]), body.String())
	d.Added, d.Removed = d.Added+counts[udiff.Insert], d.Removed+counts[udiff.Delete]
}

package undo

import (
	"bytes"
	"cmp"
	"hash/maphash"
	"slices"

	"golang.org/x/sys/unix"

	"loopsh/internal/paths"
	"loopsh/sandbox/undo/internal/snap"
)

// A file whose contents are saved is recorded as deleted in one place and added in
// another. A diff shows the two as a rename if they hold the same, or mostly the same.

// maxCompared bounds the deleted files, and the added ones, that are compared line by line.
const maxCompared = 500

// withRenames returns steps with the two halves of each rename joined, at the place of the new name.
func (s *Store) withRenames(steps []step) []step {
	steps = slices.Clone(steps)
	var deleted, added []*step
	for i, st := range steps {
		switch {
		case st.From != "", !paths.Within(s.places.Root, string(st.Path)): // another work tree has copies of every file
		case st.Before.Saved() && st.Before.Size > 0 && !st.After.Exists():
			deleted = append(deleted, &steps[i])
		case st.After.Saved() && st.After.Size > 0 && !st.Before.Exists():
			added = append(added, &steps[i])
		}
	}
	joinIdentical(deleted, added)
	s.joinSimilar(slices.DeleteFunc(deleted, isJoined), slices.DeleteFunc(added, isJoined))
	return slices.DeleteFunc(steps, func(st step) bool { return !st.Before.Exists() && !st.After.Exists() })
}

// join makes the step that added a file a rename, and empties the step that deleted it.
func join(deleted, added *step) {
	added.From, added.Before = deleted.Path, deleted.Before
	deleted.Before = snap.State{}
}

func isJoined(st *step) bool { return st.Before.Exists() == st.After.Exists() }

// joinIdentical joins the files with the same contents. Among copies, those of the same name go together.
func joinIdentical(deleted, added []*step) {
	type identity struct {
		sum  snap.Sum
		kind uint32
		name string
	}
	for _, nameOf := range []func(jsonPath) string{jsonPath.name, func(jsonPath) string { return "" }} {
		origins := map[identity][]*step{}
		for _, st := range deleted {
			if !isJoined(st) {
				key := identity{st.Before.Sum, st.Before.Kind(), nameOf(st.Path)}
				origins[key] = append(origins[key], st)
			}
		}
		for _, st := range added {
			key := identity{st.After.Sum, st.After.Kind(), nameOf(st.Path)}
			if same := origins[key]; len(same) > 0 && !isJoined(st) {
				join(same[0], st)
				origins[key] = same[1:]
			}
		}
	}
}

// joinSimilar joins the texts that have at least half of their lines in common, the most alike first.
func (s *Store) joinSimilar(deleted, added []*step) {
	if len(deleted) == 0 || len(added) == 0 || max(len(deleted), len(added)) > maxCompared {
		return
	}
	type candidate struct {
		deleted, added *step
		similarity     float64
	}
	seed := maphash.MakeSeed()
	before := make([][]uint64, len(deleted))
	for i, st := range deleted {
		before[i] = s.lineHashes(st.Path, st.Before, seed)
	}
	var candidates []candidate
	for _, st := range added {
		after := s.lineHashes(st.Path, st.After, seed)
		for i, lines := range before {
			if similarity := shareInCommon(lines, after); similarity >= 0.5 {
				candidates = append(candidates, candidate{deleted[i], st, similarity})
			}
		}
	}
	slices.SortStableFunc(candidates, func(a, b candidate) int { return cmp.Compare(b.similarity, a.similarity) })
	for _, c := range candidates {
		if !isJoined(c.deleted) && !isJoined(c.added) {
			join(c.deleted, c.added)
		}
	}
}

// lineHashes returns the sorted hashes of a text's lines. A file that a diff would not show has none.
func (s *Store) lineHashes(path jsonPath, state snap.State, seed maphash.Seed) []uint64 {
	if state.Kind() != unix.S_IFREG || state.Size > maxShownSize || s.Withheld(string(path)) {
		return nil
	}
	text, err := s.contents(state)
	if err != nil || isBinary(text) {
		return nil
	}
	var hashes []uint64
	for line := range bytes.Lines(text) {
		hashes = append(hashes, maphash.Bytes(seed, line))
	}
	slices.Sort(hashes)
	return hashes
}

// shareInCommon returns how much of the longer of two sorted lists is also in the other, from 0 to 1.
func shareInCommon(a, b []uint64) float64 {
	longer, common := max(len(a), len(b), 1), 0
	for len(a) > 0 && len(b) > 0 {
		switch {
		case a[0] < b[0]:
			a = a[1:]
		case a[0] > b[0]:
			b = b[1:]
		default:
			common++
			a, b = a[1:], b[1:]
		}
	}
	return float64(common) / float64(longer)
}

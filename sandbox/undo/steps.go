package undo

import (
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"loopsh/sandbox/undo/internal/scope"
	"loopsh/sandbox/undo/internal/snap"
)

// steps turns the differences between two snapshots into what is worth recording.
func (c *Checkpoint) steps(pairs []snap.Pair) []step {
	var steps []step
	for _, pair := range pairs {
		st := step{Path: quoted(pair.Path), Before: pair.Before.State, After: pair.After.State}
		// A protected file that came or went under a confined line is the person's, or
		// was planted and has been set aside. Undo must not be a way to bring that back.
		foreign := c.work.Confined && c.store.places.Protected(pair.Path)
		// The sandbox makes an empty settings folder, and removes it again.
		placeholder := st.Path.name() == ".loopcode" && st.Before.Exists() != st.After.Exists() && (st.Before.IsFolder() || st.After.IsFolder())
		if !foreign && !placeholder && !st.Before.Same(st.After) {
			steps = append(steps, st)
		}
	}
	c.keepArrivals(steps)
	steps = slices.DeleteFunc(withMoves(steps), func(st step) bool {
		return st.From == "" && (!st.Before.Exists() || st.Before.Gap.Quiet()) && (!st.After.Exists() || st.After.Gap.Quiet())
	})
	// After "gzip big", the new file is all that is left of the old one.
	if slices.ContainsFunc(steps, func(st step) bool { return st.lost() != "" && !st.After.Exists() }) {
		for i, st := range steps {
			if !st.Before.Exists() && !st.After.IsFolder() && !st.After.Saved() {
				steps[i].Stays = "may be all that is left of what could not be kept"
			}
		}
	}
	for i, st := range steps {
		if st.From == "" && st.Before.Gap.Quiet() && !st.Before.SameContents(st.After) {
			steps[i].Before = snap.State{}
		}
	}
	return steps
}

// keepArrivals marks the new paths whose files are older than the work and were in
// no snapshot. They were moved from where undo does not look, and may be the only copies.
func (c *Checkpoint) keepArrivals(steps []step) {
	began := time.Unix(0, c.began).Add(-20 * time.Millisecond) // the clock that stamps files lags
	seen := map[uint64]bool{}
	for _, st := range steps {
		seen[st.Before.Inode] = true
	}
	for i, st := range steps {
		if a := st.After; !st.Before.Exists() && a.Kind() == unix.S_IFREG && !a.Gap.Quiet() && !seen[a.Inode] && a.Modified < began.UnixNano() && snap.Predates(string(st.Path), began) {
			steps[i].Stays = "was moved here from a place that undo does not cover"
		}
	}
}

// withMoves joins the two steps of each path that was not saved and has turned up
// elsewhere. Undo can then move it back, where it would have removed the only copy.
func withMoves(steps []step) []step {
	type identity struct {
		inode          uint64
		size, modified int64
	}
	unsaved := map[identity]int{}
	for i, st := range steps {
		if b := st.Before; b.Gap != scope.None && b.Gap != scope.Outside && !b.SameContents(st.After) {
			unsaved[identity{b.Inode, b.Size, b.Modified}] = i
		}
	}
	var moved []string
	for i := range steps {
		to := &steps[i]
		key := identity{to.After.Inode, to.After.Size, to.After.Modified}
		j, ok := unsaved[key]
		switch {
		case !ok || i == j || !to.After.SameFile(steps[j].Before):
		case to.Before.Exists() || steps[j].After.Exists() || to.After.Mode != steps[j].Before.Mode:
			to.Stays = "holds the only copy of " + steps[j].Path.name()
		case !setOf(moved).covers(string(to.Path)):
			to.From, to.Before = steps[j].Path, steps[j].Before
			steps[j].Before = snap.State{}
			if delete(unsaved, key); to.After.IsFolder() {
				moved = append(moved, string(to.Path), string(to.From))
			}
		}
	}
	inside := setOf(moved)
	return slices.DeleteFunc(steps, func(st step) bool { return inside.covers(st.Path.folder()) })
}

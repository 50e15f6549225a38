package undo

import (
	"cmp"
	"maps"
	"slices"

	"loopsh/sandbox/undo/internal/repo"
)

// sum adds changes up, oldest first. The result takes each path
// from where the first found it to where the last left it.
func sum(parts []Change) Change {
	total := Change{Parts: parts}
	a := adder{byPath: map[jsonPath]*summedStep{}}
	for _, part := range parts {
		for _, st := range inOrderTaken(part.steps) {
			a.add(st, part)
		}
		var gaps []string
		total.repo, gaps = repo.Sum(total.repo, part.repo)
		total.repoInterrupted = append(total.repoInterrupted, gaps...)
		total.Time = part.Time
		total.Mixed = total.Mixed || part.Mixed
		total.began = cmp.Or(total.began, part.began)
	}
	a.settleMoves()
	for _, path := range slices.Sorted(maps.Keys(a.byPath)) {
		st := a.byPath[path]
		if st.changesAnything() {
			total.steps = append(total.steps, st.step)
		}
		// A path that ends as it began counts too, as after "git checkout ." has dropped the person's edit.
		if st.interrupted {
			total.interrupted = append(total.interrupted, path)
		}
	}
	total.Files = filesOf(total.steps)
	return total
}

func (st step) changesAnything() bool { return st.moves() || !st.Before.Same(st.After) }

// An adder sums steps by their paths. A step in a folder that has been moved is kept under the folder's last path.
type adder struct{ byPath map[jsonPath]*summedStep }

// A summedStep is all that some changes did to one path.
type summedStep struct {
	step
	// began and ended are the times of the first and the last of them.
	began, ended int64
	// interrupted is set if something else changed the path between two of them.
	interrupted bool
	// replaced is set on a move if what it moved was then changed, removed or replaced.
	replaced bool
}

func (a adder) add(st step, part Change) {
	next := &summedStep{step: st, began: part.began, ended: part.Time.UnixNano()}
	if st.moves() {
		a.addMove(next)
		return
	}
	if earlier := a.byPath[st.Path]; earlier != nil {
		next = earlier.followedBy(next)
	}
	a.byPath[st.Path] = next
}

// followedBy returns the sum of two steps of one file.
func (first *summedStep) followedBy(second *summedStep) *summedStep {
	both := *first
	both.Path, both.After, both.ended = second.Path, second.After, second.ended
	both.KeepReason = cmp.Or(first.KeepReason, second.KeepReason)
	switch {
	case first.moves() && !second.moves():
		both.replaced = true
	case first.After.Same(second.Before), first.After.Skipped.Disposable(): // later builds are not recorded
	case second.began == 0 || second.began > first.ended:
		both.interrupted = true
	case second.began < first.began:
		// The two ran at the same time, and the one that ended last saw the older state.
		both.Before, both.began = second.Before, second.began
	}
	if both.From == both.Path && !both.replaced {
		both.From = ""
	}
	return &both
}

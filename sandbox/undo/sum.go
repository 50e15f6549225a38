package undo

import (
	"cmp"
	"maps"
	"slices"

	"loopsh/internal/paths"
	"loopsh/sandbox/undo/internal/repo"
)

// sum adds changes up, oldest first. The result takes each path
// from where the first found it to where the last left it.
func sum(parts []Change) Change {
	total := Change{Parts: parts}
	a := adder{byPath: map[jsonPath]*summedStep{}}
	for _, part := range parts {
		for _, st := range part.steps {
			a.add(st, part)
		}
		var gaps []string
		total.repo, gaps = repo.Sum(total.repo, part.repo)
		total.repoInterrupted = append(total.repoInterrupted, gaps...)
		total.Time = part.Time
		total.Mixed = total.Mixed || part.Mixed
		total.began = cmp.Or(total.began, part.began)
	}
	for _, path := range slices.Sorted(maps.Keys(a.byPath)) {
		st := a.byPath[path]
		if st.From != "" && a.touchesEitherEnd(st) {
			st.KeepReason = "was moved and also changed, so these changes can only be undone one by one"
		}
		if st.From != "" || !st.Before.Same(st.After) {
			total.steps = append(total.steps, st.step)
			if st.interrupted {
				total.interrupted = append(total.interrupted, path)
			}
		}
	}
	total.Files = filesOf(total.steps)
	return total
}

// An adder sums steps by their paths.
type adder struct{ byPath map[jsonPath]*summedStep }

// A summedStep is all that some changes did to one path.
type summedStep struct {
	step
	// began and ended are the times of the first and the last of them.
	began, ended int64
	// interrupted is set if something else changed the path between two of them.
	interrupted bool
}

func (a adder) add(st step, part Change) {
	next := &summedStep{step: st, began: part.began, ended: part.Time.UnixNano()}
	// A move carries on what was done at its origin, if the file is not one that was there from the start.
	origin := cmp.Or(st.From, st.Path)
	earlier := a.byPath[origin]
	if st.From != "" && earlier != nil && earlier.From == "" && earlier.Before.Exists() {
		earlier = nil
	}
	if earlier != nil {
		delete(a.byPath, origin)
		next = earlier.followedBy(next)
	}
	if replaced := a.byPath[st.Path]; replaced != nil {
		next.From, next.Before = "", replaced.Before
		next.KeepReason = "holds the only copy of " + origin.name()
	}
	a.byPath[st.Path] = next
}

// followedBy returns the sum of two steps of one file.
func (first *summedStep) followedBy(second *summedStep) *summedStep {
	both := *first
	both.Path, both.After, both.ended = second.Path, second.After, second.ended
	both.KeepReason = cmp.Or(first.KeepReason, second.KeepReason)
	switch {
	case first.From != "" && second.From == "":
		// What was only moved has no copy, so it is lost by a later change.
		both.KeepReason = cmp.Or(both.KeepReason, second.lost(), "was moved and then changed, and has no copy")
	case first.After.Same(second.Before):
	case second.began == 0 || second.began > first.ended:
		both.interrupted = true
	case second.began < first.began:
		// The two ran at the same time, and the one that ended last saw the older state.
		both.Before, both.began = second.Before, second.began
	}
	if both.From == both.Path {
		both.From = ""
	}
	return &both
}

// touchesEitherEnd reports whether another step is at the place that a move left, or in the folder that it moved.
func (a adder) touchesEitherEnd(move *summedStep) bool {
	for path, other := range a.byPath {
		within := paths.Within(string(move.From), string(path)) || paths.Within(string(move.Path), string(path))
		if other != move && within && (other.From != "" || !other.Before.Same(other.After)) {
			return true
		}
	}
	return false
}

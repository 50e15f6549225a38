package undo

import (
	"slices"

	"loopsh/internal/paths"
)

// The person and other agents work in the repository's other work trees while a line runs.
// Undoing the line must not take back their work, so what changed there is recorded apart.

const otherTreeCaveat = "this changed in another work tree while a line ran, so it may be the work of someone there"

// splitByTree separates the steps that are in a work tree which others use, and which the work did not visibly enter.
func (c *Checkpoint) splitByTree(steps []step) (own, others []step) {
	places := c.store.places
	inUse := slices.DeleteFunc(slices.Clone(places.Worktrees), func(tree string) bool {
		inTree := func(path string) bool { return places.TreeOf(path) == tree }
		if slices.ContainsFunc(c.work.Named, inTree) || slices.ContainsFunc(c.work.Visits, inTree) {
			return true
		}
		return tree != places.MainTree && !Open(paths.Places{State: places.State, Root: tree}).Exists()
	})
	for _, st := range steps {
		if st.From == "" && slices.Contains(inUse, places.TreeOf(string(st.Path))) {
			others = append(others, st)
		} else {
			own = append(own, st)
		}
	}
	return own, others
}

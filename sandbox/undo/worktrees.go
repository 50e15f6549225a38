package undo

import (
	"slices"

	"loopsh/internal/paths"
	"loopsh/sandbox/undo/internal/repo"
)

// The person and other agents work in the repository's other work trees while a line runs.
// Undoing the line must not take back their work, so what changed there is recorded apart.

const otherTreeCaveat = "this changed in another work tree while a line ran, so it may be the work of someone there"

// splitByTree separates the steps that are in a work tree which others use, and which the work did not visibly enter.
func (c *Checkpoint) splitByTree(r record) (own, others record) {
	places := c.store.places
	inUse := slices.DeleteFunc(slices.Clone(places.Worktrees), func(tree string) bool {
		inTree := func(path string) bool { return places.TreeOf(path) == tree }
		if slices.ContainsFunc(slices.Concat(c.work.Named, c.work.Visits, c.work.Repos), inTree) {
			return true
		}
		return tree != places.MainTree && !Open(paths.Places{State: places.State, Root: tree}).Exists()
	})
	own, others = r, record{Caveat: otherTreeCaveat, Began: r.Began}
	own.Steps = nil
	own.Repo, others.Repo = repo.SplitByTree(r.Repo, inUse)
	for _, st := range r.Steps {
		if st.From == "" && slices.Contains(inUse, places.TreeOf(string(st.Path))) {
			others.Steps = append(others.Steps, st)
		} else {
			own.Steps = append(own.Steps, st)
		}
	}
	return own, others
}

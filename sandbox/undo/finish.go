package undo

import (
	"cmp"
	"slices"

	"loopsh/sandbox/undo/internal/snap"
)

// Finish records what has changed since the checkpoint. If nothing has, the
// change is empty, and is kept only for the sake of Work.Beyond.
func (c *Checkpoint) Finish() (Change, error) {
	defer c.lock.Close()
	unlock, err := c.store.lock()
	if err != nil {
		return Change{}, err
	}
	defer unlock()
	c.store.recordExpectedEdits() // or an edit that has just been made would count as this work's
	if c.Jobs {
		c.store.noteJobs(c.work)
	}
	return c.finish(record{}, c.writerOf())
}

// Drop takes the place of Finish for work that did not start.
func (c *Checkpoint) Drop() {
	defer c.lock.Close()
	_ = c.store.removeRunning(c.work.ID) // what is left is finished like a killed line's
}

// finish is Finish for a store that is locked already. r is the start of the record.
func (c *Checkpoint) finish(r record, writer snap.Writer) (Change, error) {
	s := c.store
	changed, token := s.changesSince(c.before, plainPaths(c.before.Trees))
	after, pairs, err := c.compare(changed, writer)
	if err != nil {
		return Change{}, err
	}
	if moved := c.findMovedIn(pairs, after); len(moved) > 0 && len(c.before.Trees) > 0 {
		c.before.MovedIn = append(c.before.MovedIn, toJSONPaths(moved)...)
		after, pairs, err = c.compare(append(changed, moved...), writer)
		if err != nil {
			return Change{}, err
		}
	}
	r.Line, r.Session, r.Beyond = c.work.Line, c.work.Session, c.work.Beyond
	change, err := c.record(r, pairs)
	if err != nil {
		return Change{}, err
	}
	if len(c.before.Trees) > 0 {
		s.state.Latest = c.before.updated(after, token, s.now())
	}
	return change, s.removeRunning(c.work.ID)
}

// compare takes a snapshot that differs from the checkpoint's only in some paths, and returns the differences too.
func (c *Checkpoint) compare(changed []string, writer snap.Writer) (snap.Snapshot, []snap.Pair, error) {
	after, err := c.store.scan(scan{
		scope: c.scope(), previous: c.before.Snapshot, changed: slices.Concat(changed, c.work.Named, c.work.Granted),
		sameScope: true, writer: writer,
	})
	if err != nil {
		return after, nil, err
	}
	pairs, err := c.store.listings.Compare(c.before.Snapshot, after)
	return after, pairs, err
}

// record completes r with the differences since the checkpoint, and adds it to the history if it tells of anything.
func (c *Checkpoint) record(r record, pairs []snap.Pair) (Change, error) {
	s := c.store
	h, err := s.historySince(c.before.Time)
	if err != nil {
		return Change{}, err
	}
	pairs = c.compareRepos(&r, h, pairs)
	r.Steps, r.Began = c.withoutConcurrent(h, c.steps(pairs)), c.before.Time
	r, apart := c.splitByTree(r)
	if !apart.isEmpty() {
		if _, err := s.add(h, newJobID(), "", apart); err != nil {
			return Change{}, err
		}
		h, err = s.historySince(c.before.Time)
	}
	if !c.isBetweenLines() && onlyRemovesOutput(pairs) {
		r.Beyond = cmp.Or(r.Beyond, "removed dependencies or build output, which undo does not keep")
	}
	if err != nil || (r.isEmpty() && r.Beyond == "") {
		return Change{ID: c.work.ID, Line: c.work.Line}, err
	}
	if r.Caveat == killedCaveat {
		named := newPathSet(c.work.Named)
		unnamed := func(st step) bool { return !named.includes(string(st.Path)) }
		r.Mixed = len(r.Repo) > 0 || slices.ContainsFunc(r.Steps, unnamed)
	}
	return s.add(h, c.work.ID, "", r)
}

func (r record) isEmpty() bool { return len(r.Steps)+len(r.Repo) == 0 }

// onlyRemovesOutput reports whether some output has gone and none has been written, as after "make clean".
func onlyRemovesOutput(pairs []snap.Pair) bool {
	found := map[uint64]snap.State{}
	for _, p := range pairs {
		found[p.After.Inode] = p.After
	}
	removed := func(p snap.Pair) bool {
		moved := found[p.Before.Inode].SameFile(p.Before)
		return p.Before.Skipped == snap.BuildOutput && !p.After.Exists() && !moved
	}
	written := func(p snap.Pair) bool { return p.After.Skipped == snap.BuildOutput }
	return slices.ContainsFunc(pairs, removed) && !slices.ContainsFunc(pairs, written)
}

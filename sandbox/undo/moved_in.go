package undo

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"loopsh/sandbox/undo/internal/snap"
)

// A snapshot does not look inside dependencies and caches, so what a line moves there would seem
// to be deleted, and the next line could destroy it unseen. It is looked for, and saved from then on.

// findMovedIn returns the paths in dependencies and caches to which the work has moved what the pairs show as deleted.
// It enters only the folders that have changed, and those that the work names.
func (c *Checkpoint) findMovedIn(pairs []snap.Pair, after snap.Snapshot) []string {
	search := moveSearch{gone: map[uint64]snap.State{}, since: time.Unix(0, c.before.Time).Add(-snap.ClockLag)}
	for _, pair := range pairs {
		if pair.Before.Exists() && pair.Before.Skipped == snap.NotSkipped {
			search.gone[pair.Before.Inode] = pair.Before
		}
	}
	for _, pair := range pairs {
		if pair.After.Skipped == snap.NotSkipped {
			delete(search.gone, pair.After.Inode) // it is still in sight, or its inode has been used again
		}
	}
	if len(search.gone) == 0 {
		return nil
	}
	named := newPathSet(c.work.Named)
	_ = c.store.listings.Walk(after, func(folder string, e *snap.Entry) bool { // the scan has just read it
		if e.IsFolder() && e.Skipped == snap.BuildOutput {
			search.lookIn(folder+e.Name, e.State, named)
			return false
		}
		return e.MayHoldDependencies()
	})
	return search.found
}

type moveSearch struct {
	// gone has the last state of each inode that is missing.
	gone  map[uint64]snap.State
	since time.Time
	found []string
}

func (m *moveSearch) lookIn(folder string, state snap.State, named pathSet) {
	if state.Modified < m.since.UnixNano() && !named.ancestors[folder] && !named.paths[folder] {
		return
	}
	dir, err := snap.OpenDir(folder)
	if err != nil {
		return
	}
	defer dir.Close()
	names, _ := dir.Names() // what is not found can still be restored to where it was
	for _, name := range names {
		e, _ := dir.Stat(name)
		path := filepath.Join(folder, name)
		if e.Exists() && m.gone[e.Inode].SameFile(e.State) {
			m.found = append(m.found, path)
		} else if e.IsFolder() {
			m.lookIn(path, e.State, named)
		}
	}
}

// stillThere returns those of some paths that have not been removed.
func stillThere(paths []jsonPath) []jsonPath {
	return slices.DeleteFunc(slices.Clone(paths), func(path jsonPath) bool {
		_, err := os.Lstat(string(path))
		return errors.Is(err, fs.ErrNotExist)
	})
}

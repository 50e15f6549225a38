package undo

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"loopsh/sandbox/undo/internal/snap"
)

// A ledger is what a store knows of itself without counting.
type ledger struct {
	versioned
	Workspace quoted    `json:"workspace"`
	Size      int64     `json:"size"`
	Pruned    time.Time `json:"pruned"`
}

const ledgerName = "store.json"

// markBusy leaves a mark in the locked store until done is called. One that is there
// already shows that a process was killed at work, with drafts lying about and
// its additions not booked. Without a ledger, the next tidy prunes and counts afresh.
func (s *Store) markBusy() (done func()) {
	mark := filepath.Join(s.dir, "busy")
	if errors.Is(os.Symlink(ledgerName, mark), fs.ErrExist) {
		os.Remove(filepath.Join(s.dir, ledgerName))
	}
	return func() { os.Remove(mark) }
}

// tidy books what has been added, and prunes if the store is over its size or has
// not been pruned lately. The store must be locked. What fails is tried again next time.
func (s *Store) tidy() {
	path := filepath.Join(s.dir, ledgerName)
	l, _ := readJSON[ledger](path)
	added := s.objects.Added.Swap(0)
	if l.Size += added; l.Size > s.Limits.Store || time.Since(l.Pruned).Abs() > min(s.Limits.Age, 24*time.Hour) {
		l.Size, l.Pruned = s.prune(), time.Now()
		s.pruneOthers()
	} else if added == 0 {
		return
	}
	l.Version, l.Workspace = version, quoted(s.places.Root)
	_ = writeJSON(path, l)
}

// prune drops the changes that are too old, and the oldest of the rest until a
// quarter of the store is free. It returns the size of what is left.
func (s *Store) prune() int64 {
	kept, size := map[snap.Sum]bool{}, int64(0)
	keep := func(state snap.State) {
		if state.Saved() && !kept[state.Sum] {
			kept[state.Sum], size = true, size+snap.Cost(state.Size)
		}
	}
	snapshots := []string{s.latestPath(), s.betweenPath(snapshotSuffix)}
	for _, id := range s.running() {
		snapshots = append(snapshots, s.runningPath(id, snapshotSuffix))
	}
	for _, path := range snapshots {
		if top, err := snap.Read(path); err == nil {
			top.Walk(func(_ string, e *snap.Entry) { keep(e.State) })
		}
	}
	h, err := s.history()
	if err != nil {
		return size // without knowing what is needed, nothing can go
	}
	// Changes go from the old end alone, so an undo never goes before the change that it undid.
	var records int64
	first := len(h)
	for ; first > 0 && time.Since(time.Unix(0, h[first-1].time)) <= s.Limits.Age; first-- {
		r, _ := readJSON[record](s.recordPath(h[first-1]))
		if first < len(h) && size+records+r.cost(kept) > s.Limits.Store/4*3 {
			break
		}
		for _, st := range r.Steps {
			keep(st.Before)
			keep(st.After)
		}
		records += r.size()
	}
	for _, name := range h[:first] {
		os.Remove(s.recordPath(name))
		os.Remove(s.undoingPath(name.id))
	}
	s.removeLitter(snapshots)
	return records + s.objects.Sweep(func(sum snap.Sum) bool { return kept[sum] })
}

// size is about the room that the record's own file takes.
func (r record) size() int64 {
	const perStep = 512
	return snap.Cost(int64(len(r.Line) + perStep*len(r.Steps)))
}

// cost is its size with those of its contents that are not kept already.
func (r record) cost(kept map[snap.Sum]bool) int64 {
	cost := r.size()
	for _, st := range r.Steps {
		for _, state := range []snap.State{st.Before, st.After} {
			if state.Saved() && !kept[state.Sum] {
				cost += snap.Cost(state.Size)
			}
		}
	}
	return cost
}

// removeLitter removes the drafts and snapshots that killed processes have left.
func (s *Store) removeLitter(snapshots []string) {
	for _, folder := range []string{"", "changes", "running"} {
		entries, _ := os.ReadDir(filepath.Join(s.dir, folder))
		for _, entry := range entries {
			path := filepath.Join(s.dir, folder, entry.Name())
			if strings.HasSuffix(path, snap.DraftSuffix) || (strings.HasSuffix(path, snapshotSuffix) && !slices.Contains(snapshots, path)) {
				os.Remove(path)
			}
		}
	}
}

// pruneOthers removes the stores of workspaces in which nothing has run for longer than changes are kept.
func (s *Store) pruneOthers() {
	entries, _ := os.ReadDir(filepath.Dir(s.dir))
	for _, entry := range entries {
		dir := filepath.Join(filepath.Dir(s.dir), entry.Name())
		held, err := tryLock(dir) // which fails for this store too
		if err != nil {
			continue
		}
		if !slices.ContainsFunc([]string{"", "changes", "running"}, func(folder string) bool {
			info, err := os.Stat(filepath.Join(dir, folder))
			return err == nil && time.Since(info.ModTime()) <= s.Limits.Age
		}) {
			// First what refers to contents, in case this is cut short.
			for _, part := range []string{"latest" + snapshotSuffix, "between" + snapshotSuffix, "changes", "running", ""} {
				os.RemoveAll(filepath.Join(dir, part))
			}
		}
		held.Close()
	}
}

package undo

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"loopsh/sandbox/undo/internal/snap"
)

// storeFolders are the folders of a store that are written whenever it is used.
var storeFolders = []string{".", changesFolder, runningFolder, openEdits, closedEdits}

// pruneIfDue prunes if the store is over its size or has not been pruned lately. The store must be locked.
func (s *Store) pruneIfDue() {
	size := s.state.Size + s.objects.Added.Load() + s.listings.Added
	capacity := s.capacity(size, s.freeSpace())
	// Pruning looks at everything, so a store that it cannot shrink is left alone until it has grown.
	full := size > capacity && size > s.state.PrunedSize+capacity/16
	if !full && time.Since(s.state.Pruned).Abs() <= min(s.Limits.Age, 24*time.Hour) {
		if s.listings.Wasteful(s.state.Latest.Snapshot) {
			s.compact()
		}
		return
	}
	pruned := s.prune(capacity)
	s.objects.Added.Store(0)
	s.listings.Added = 0
	s.state.Size, s.state.PrunedSize, s.state.Pruned = pruned, pruned, time.Now()
	s.state.Listed = false
	s.pruneOthers()
}

// snapshots returns those that are in use.
func (s *Store) snapshots() []snap.Snapshot {
	snapshots := []snap.Snapshot{s.state.Latest.Snapshot}
	for _, id := range s.runningIDs() {
		if c, err := s.readRunning(id); err == nil && c.importSnapshot() == nil {
			snapshots = append(snapshots, c.before.Snapshot)
		}
	}
	return snapshots
}

// compact drops the listings that are no longer in use, and returns the size of the rest.
func (s *Store) compact() int64 {
	// A running line's snapshot would keep the old log, and have no listing in common with the new one.
	if len(s.runningIDs()) == 0 {
		compacted, err := s.listings.Compact(s.state.Latest.Snapshot)
		if err == nil {
			s.state.Latest.Snapshot = compacted
		}
	}
	if err := s.writeState(); err != nil {
		os.Remove(s.statePath()) // it refers to what is about to go
		s.stateText = nil
	}
	size, removed := s.listings.RemoveExcept(s.snapshots())
	s.state.Size -= removed
	return size
}

// prune drops the changes that are too old, and the oldest of the rest until a
// quarter of the store is free. It returns the size of what is left.
func (s *Store) prune(capacity int64) int64 {
	listed := s.compact()
	kept := map[snap.Sum]bool{}
	size := listed
	keepSum := func(sum snap.Sum, length int64) {
		if !kept[sum] {
			kept[sum] = true
			size += length
		}
	}
	keep := func(state snap.State) {
		if state.Saved() {
			keepSum(state.Sum, state.Size)
		}
	}
	keepRecord := func(r record) {
		for sum, length := range r.contents() {
			keepSum(sum, snap.DiskUsage(length))
		}
	}
	for _, snapshot := range slices.Compact(s.snapshots()) {
		// Of a damaged one, the next scan saves all files again.
		err := s.listings.Walk(snapshot, func(_ string, e *snap.Entry) bool { keep(e.State); return true })
		if err != nil && snapshot == s.state.Latest.Snapshot {
			s.state.Latest = view{}
		}
	}
	s.pruneEdits(keep)
	s.pruneRepos(keepSum)
	for _, r := range s.unfinishedUndos() {
		keepRecord(r)
	}
	h, err := s.history()
	if err != nil {
		return size // without knowing what is needed, nothing can go
	}
	// Only the oldest changes are dropped, so a change never outlives the undo that took it back.
	var records int64
	first := len(h)
	for ; first > 0 && time.Since(time.Unix(0, h[first-1].time)) <= s.Limits.Age; first-- {
		r, _ := readJSON[record](s.recordPath(h[first-1]))
		if first < len(h) && size+records+r.sizeWithContents(kept) > capacity/4*3 {
			break
		}
		keepRecord(r)
		records += r.size()
	}
	for _, name := range h[:first] {
		os.Remove(s.recordPath(name))
	}
	s.removeLeftovers()
	return listed + records + s.objects.RemoveExcept(kept)
}

// size is about the space that the record's own file takes.
func (r record) size() int64 {
	const perStep = 512
	return snap.DiskUsage(int64(len(r.Line) + perStep*(len(r.Steps)+len(r.Repo))))
}

// sizeWithContents is its size plus that of its contents that are not kept already.
func (r record) sizeWithContents(kept map[snap.Sum]bool) int64 {
	size := r.size()
	for sum, length := range r.contents() {
		if !kept[sum] {
			size += snap.DiskUsage(length)
		}
	}
	return size
}

// removeLeftovers removes the temporary files that killed processes have left, and the first release's snapshots.
func (s *Store) removeLeftovers() {
	for _, folder := range storeFolders {
		entries, _ := os.ReadDir(filepath.Join(s.dir, folder))
		for _, entry := range entries {
			path := filepath.Join(s.dir, folder, entry.Name())
			stem, isLegacy := strings.CutSuffix(path, legacySuffix)
			unused := isLegacy && !exists(stem+infoSuffix)
			if unused || strings.HasSuffix(path, snap.TempSuffix) {
				os.Remove(path)
			}
		}
	}
}

// pruneOthers removes the stores of workspaces in which nothing has run for longer than changes are kept.
func (s *Store) pruneOthers() {
	entries, _ := os.ReadDir(filepath.Dir(s.dir))
	for _, entry := range entries {
		other := Store{Limits: s.Limits, dir: filepath.Join(filepath.Dir(s.dir), entry.Name())}
		if held, err := tryLock(other.dir); err == nil { // this store is locked, so it is skipped
			other.removeIfUnused()
			held.Close()
		}
	}
}

func (s *Store) removeIfUnused() {
	for _, folder := range storeFolders {
		info, err := os.Stat(filepath.Join(s.dir, folder))
		if err == nil && time.Since(info.ModTime()) <= s.Limits.Age {
			return
		}
	}
	// What refers to contents goes first, in case this is cut short.
	os.Remove(s.statePath())
	os.RemoveAll(filepath.Join(s.dir, changesFolder))
	os.RemoveAll(filepath.Join(s.dir, runningFolder))
	os.RemoveAll(s.dir)
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

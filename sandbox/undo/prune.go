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

// A usage is the store's running total, so that its size is known without counting.
type usage struct {
	versioned
	Workspace jsonPath  `json:"workspace"`
	Size      int64     `json:"size"`
	Pruned    time.Time `json:"pruned"`
}

const usageFile = "store.json"

// storeFolders are the folders of a store that are written whenever it is used.
var storeFolders = []string{".", changesFolder, runningFolder, openEdits, closedEdits}

// markBusy leaves a marker in the locked store until unmark is called. If one is there already, a process
// was killed while it held the lock. It may have left temporary files, and additions that are not
// counted. So markBusy then removes the usage file, which makes updateUsage prune and count afresh.
func (s *Store) markBusy() (unmark func()) {
	marker := filepath.Join(s.dir, "busy")
	if err := os.Symlink(usageFile, marker); errors.Is(err, fs.ErrExist) {
		os.Remove(filepath.Join(s.dir, usageFile))
	}
	return func() { os.Remove(marker) }
}

// updateUsage counts what has been added, and prunes if the store is over its size or has
// not been pruned lately. The store must be locked. What fails is tried again next time.
func (s *Store) updateUsage() {
	path := filepath.Join(s.dir, usageFile)
	u, _ := readJSON[usage](path)
	added := s.objects.Added.Swap(0)
	u.Size += added
	if u.Size > s.Limits.Store || time.Since(u.Pruned).Abs() > min(s.Limits.Age, 24*time.Hour) {
		u.Size = s.prune()
		u.Pruned = time.Now()
		s.pruneOthers()
	} else if added == 0 {
		return
	}
	u.Version = version
	u.Workspace = jsonPath(s.places.Root)
	_ = writeJSON(path, u)
}

// prune drops the changes that are too old, and the oldest of the rest until a
// quarter of the store is free. It returns the size of what is left.
func (s *Store) prune() int64 {
	kept := map[snap.Sum]bool{}
	var size int64
	keep := func(state snap.State) {
		if state.Saved() && !kept[state.Sum] {
			kept[state.Sum] = true
			size += snap.DiskUsage(state.Size)
		}
	}
	snapshots := []string{s.latestPath(), s.jobsPath(snapshotSuffix)}
	for _, id := range s.runningIDs() {
		snapshots = append(snapshots, s.runningPath(id, snapshotSuffix))
	}
	for _, path := range snapshots {
		if root, err := snap.Read(path); err == nil {
			root.Walk(func(_ string, e *snap.Entry) { keep(e.State) })
		}
	}
	s.pruneEdits(keep)
	h, err := s.history()
	if err != nil {
		return size // without knowing what is needed, nothing can go
	}
	// Only the oldest changes are dropped, so a change never outlives the undo that took it back.
	var records int64
	first := len(h)
	for ; first > 0 && time.Since(time.Unix(0, h[first-1].time)) <= s.Limits.Age; first-- {
		r, _ := readJSON[record](s.recordPath(h[first-1]))
		if first < len(h) && size+records+r.sizeWithContents(kept) > s.Limits.Store/4*3 {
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
	s.removeLeftovers(snapshots)
	return records + s.objects.RemoveExcept(kept)
}

// size is about the space that the record's own file takes.
func (r record) size() int64 {
	const perStep = 512
	return snap.DiskUsage(int64(len(r.Line) + perStep*len(r.Steps)))
}

// sizeWithContents is its size plus that of its contents that are not kept already.
func (r record) sizeWithContents(kept map[snap.Sum]bool) int64 {
	size := r.size()
	for _, st := range r.Steps {
		for _, state := range []snap.State{st.Before, st.After} {
			if state.Saved() && !kept[state.Sum] {
				size += snap.DiskUsage(state.Size)
			}
		}
	}
	return size
}

// removeLeftovers removes the temporary files and the unused snapshots that killed processes have left.
func (s *Store) removeLeftovers(inUse []string) {
	for _, folder := range storeFolders {
		entries, _ := os.ReadDir(filepath.Join(s.dir, folder))
		for _, entry := range entries {
			path := filepath.Join(s.dir, folder, entry.Name())
			unused := strings.HasSuffix(path, snapshotSuffix) && !slices.Contains(inUse, path)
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
	os.Remove(s.latestPath())
	os.Remove(s.jobsPath(snapshotSuffix))
	os.RemoveAll(filepath.Join(s.dir, changesFolder))
	os.RemoveAll(filepath.Join(s.dir, runningFolder))
	os.RemoveAll(s.dir)
}

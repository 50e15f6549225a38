package undo

import (
	"fmt"
	"math"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"

	"loopsh/sandbox/undo/internal/scope"
	"loopsh/sandbox/undo/internal/snap"
)

// diskRoom returns how much may be written without being what fills the disk.
func (s *Store) diskRoom() int64 {
	const reserve = 256 << 20
	for dir := s.dir; dir != "/"; dir = filepath.Dir(dir) {
		var disk unix.Statfs_t
		if unix.Statfs(dir, &disk) == nil && disk.Blocks > 0 {
			size := int64(disk.Bsize) //nolint:unconvert // it is unsigned on macOS
			return int64(disk.Bavail)*size - min(reserve, int64(disk.Blocks)*size/10)
		}
	}
	return math.MaxInt64
}

// unsaved returns the files to be saved, those that the work names apart, and marks those for which there is no room.
func (s *Store) unsaved(top *snap.Entry, named pathSet) (urgent, rest []snap.Job) {
	share := s.Limits.Store / 2
	top.Walk(func(folder string, e *snap.Entry) {
		// The gate lets the work destroy what it names on the strength of these copies.
		if e.Saved() && named.covers(folder+e.Name) && !s.objects.Has(e.Sum, e.Size) {
			e.Gap = scope.Late
		}
		switch {
		case e.Saved():
			// What lines have named adds up, and must not crowd out the history.
			if share -= snap.Cost(e.Size); share < 0 && !named.covers(folder+e.Name) {
				e.Gap = scope.Full
			}
		case e.Gap != scope.Late || e.IsFolder():
		case named.covers(folder + e.Name):
			urgent = append(urgent, snap.Job{Folder: folder, Entry: e})
		default:
			rest = append(rest, snap.Job{Folder: folder, Entry: e})
		}
	})
	if len(urgent)+len(rest) == 0 {
		return nil, nil
	}
	free := s.diskRoom()
	urgent, taken := fitting(urgent, min(s.Limits.Store/4, free))
	rest, _ = fitting(rest, min(share, free-taken))
	return urgent, rest
}

// fitting returns the jobs for which there is room, and how much they take. It marks the others.
func fitting(jobs []snap.Job, room int64) (kept []snap.Job, taken int64) {
	for _, job := range jobs {
		if cost := snap.Cost(job.Size); taken+cost > room {
			job.Gap = scope.Full
		} else {
			kept, taken = append(kept, job), taken+cost
		}
	}
	return kept, taken
}

// shortfall says what is missing from a snapshot for want of time or room.
func (s *Store) shortfall(top *snap.Entry, failure error) string {
	var late, full int
	top.Walk(func(_ string, e *snap.Entry) {
		switch e.Gap {
		case scope.Late:
			late++
		case scope.Full:
			full++
		}
	})
	switch {
	case failure != nil:
		return fmt.Sprintf("%s not saved: %v", pathsOf(late+full), failure)
	case full > 0:
		return pathsOf(late+full) + " not saved, for want of room"
	case late > 0:
		return fmt.Sprintf("%s not saved within %v", pathsOf(late), s.Limits.Budget)
	}
	return ""
}

func pathsOf(n int) string {
	if n == 1 {
		return "1 path was"
	}
	return fmt.Sprintf("%d paths were", n)
}

// A pathSet answers for many paths quickly.
type pathSet struct{ paths, above map[string]bool }

func setOf(paths []string) pathSet {
	set := pathSet{map[string]bool{}, map[string]bool{}}
	for _, path := range paths {
		for set.paths[path] = true; path != "/"; set.above[path] = true {
			path = filepath.Dir(path)
		}
	}
	return set
}

// covers reports whether path is in the set, or under a path that is.
func (set pathSet) covers(path string) bool {
	for ; len(set.paths) > 0 && path != ""; path = path[:strings.LastIndexByte(path, '/')] {
		if set.paths[path] {
			return true
		}
	}
	return false
}

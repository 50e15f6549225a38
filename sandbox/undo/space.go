package undo

import (
	"fmt"
	"math"
	"path/filepath"

	"golang.org/x/sys/unix"

	"loopsh/sandbox/undo/internal/snap"
)

// freeSpace returns how much the store may write and still leave a reserve on the disk.
func (s *Store) freeSpace() int64 {
	const reserve = 256 << 20
	for dir := s.dir; dir != "/"; dir = filepath.Dir(dir) {
		var disk unix.Statfs_t
		if err := unix.Statfs(dir, &disk); err == nil && disk.Blocks > 0 {
			size := int64(disk.Bsize) //nolint:unconvert // it is unsigned on macOS
			return int64(disk.Bavail)*size - min(reserve, int64(disk.Blocks)*size/10)
		}
	}
	return math.MaxInt64
}

// filesToSave returns the files of a snapshot that are yet to be saved: those that the
// work names, and the others. It marks those for which there is no space, and leaves them out.
func (s *Store) filesToSave(root *snap.Entry, named pathSet) (namedFiles, otherFiles []snap.PendingFile) {
	space := s.Limits.Store / 2 // the rest is for the history
	root.Walk(func(folder string, e *snap.Entry) {
		isNamed := named.includes(folder + e.Name)
		// The gate lets the work destroy what it names because of these copies, so check that they are there.
		if e.Saved() && isNamed && !s.objects.Has(e.Sum, e.Size) {
			e.Skipped = snap.NotSavedYet
		}
		switch {
		case e.Saved():
			// Files that earlier lines named were saved beyond this limit. They must not add up for ever.
			space -= snap.DiskUsage(e.Size)
			if space < 0 && !isNamed {
				e.Skipped = snap.NoSpace
			}
		case e.Skipped != snap.NotSavedYet || e.IsFolder():
		case isNamed:
			namedFiles = append(namedFiles, snap.PendingFile{Folder: folder, Entry: e})
		default:
			otherFiles = append(otherFiles, snap.PendingFile{Folder: folder, Entry: e})
		}
	})
	if len(namedFiles)+len(otherFiles) == 0 {
		return nil, nil
	}
	free := s.freeSpace()
	namedFiles, used := fitInto(namedFiles, min(s.Limits.perWork(), free))
	otherFiles, _ = fitInto(otherFiles, min(space, free-used))
	return namedFiles, otherFiles
}

// fitInto returns the files that fit into space, and how much of it they use. It marks the others NoSpace.
func fitInto(files []snap.PendingFile, space int64) (kept []snap.PendingFile, used int64) {
	for _, file := range files {
		size := snap.DiskUsage(file.Size)
		if used+size > space {
			file.Skipped = snap.NoSpace
			continue
		}
		kept = append(kept, file)
		used += size
	}
	return kept, used
}

// shortfall says what is missing from a snapshot because time or space ran out or git failed, or returns "".
func (s *Store) shortfall(root *snap.Entry, failure error) string {
	var late, full, noIndex int
	root.Walk(func(_ string, e *snap.Entry) {
		switch e.Skipped {
		case snap.NotSavedYet:
			late++
		case snap.NoSpace:
			full++
		case snap.NoIndex:
			noIndex++
		}
	})
	switch {
	case failure != nil:
		return fmt.Sprintf("%s not saved: %v", pathsWere(late+full), failure)
	case full > 0:
		return pathsWere(late+full) + " not saved, for want of room"
	case late > 0:
		return fmt.Sprintf("%s not saved within %v", pathsWere(late), s.Limits.Budget)
	case noIndex > 0:
		return pathsWere(noIndex) + " not saved, because git could not list the tracked files"
	}
	return ""
}

func pathsWere(n int) string {
	if n == 1 {
		return "1 path was"
	}
	return fmt.Sprintf("%d paths were", n)
}

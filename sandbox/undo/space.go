package undo

import (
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
	return math.MaxInt64 / 2
}

// capacity returns how large the store may be: half of what the disk would have free without it.
func (s *Store) capacity(size, free int64) int64 { return min(s.Limits.Store, (size+free)/2) }

// budget returns what a scan from a snapshot may save, in a store of some size.
// Half of the store is for the files as they are, and the rest for the history.
func (s *Store) budget(size int64, from snap.Snapshot) snap.Budget {
	free := s.freeSpace()
	capacity := s.capacity(size, free)
	return snap.Budget{
		MaxSize: min(s.Limits.File, capacity/2), Disk: free,
		Room: capacity/2 - from.Totals().Bytes, Extra: capacity / 8,
	}
}

// fits reports whether a file of some size can be saved apart from any snapshot. The store must be locked.
func (s *Store) fits(size int64) bool {
	budget := s.budget(s.state.Size, snap.Snapshot{})
	return size <= budget.MaxSize && size <= max(budget.Disk, 1<<20) // a little may come from the reserve
}

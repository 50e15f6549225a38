package snap

import (
	"errors"
	"io/fs"
	"sync"
	"time"
)

// A Budget bounds what is saved.
type Budget struct {
	// MaxSize is that of the largest file.
	MaxSize int64
	// Room is by how much the saved contents of a snapshot may grow. Source and named files may take Extra too.
	Room, Extra int64
	// Disk is how much may be written.
	Disk int64
}

// Take takes from the budget what it costs to save a file in place of one with
// the size replaced. If the file does not fit, it says why. isSource is called only if that matters.
func (b *Budget) Take(size, replaced int64, isSource func() bool) SkipReason {
	growth := size - replaced
	switch {
	case size > b.MaxSize:
		return TooLarge
	case size > b.Disk && size > 0, growth > 0 && growth > b.Room && (growth > b.Room+b.Extra || !isSource()):
		return NoSpace
	}
	b.Room -= growth
	b.Disk -= DiskUsage(size)
	return NotSkipped
}

// A Saver saves the files that one Scan finds.
type Saver struct {
	Objects *Objects
	Budget  Budget
	// SourceFirst leaves bulk NotSavedYet once much has been saved, so that it cannot take the source's room.
	SourceFirst bool
	// Time is how long it goes on after its first file. The rest are left NotSavedYet.
	Time time.Duration
	// LastLook is the time of the latest snapshot. An older file that turns up has probably been moved.
	LastLook int64

	mu       sync.Mutex
	deadline time.Time
	// files and bytes count what it has let in.
	files, bytes int64
}

// OutOfTime reports whether it has stopped saving.
func (s *Saver) OutOfTime() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return !s.deadline.IsZero() && time.Now().After(s.deadline)
}

// maxSourceSize is that of the largest file that is saved ahead of others.
const maxSourceSize = 8 << 20

// isSource reports whether a file is saved ahead of others.
func (f *scopedFolder) isSource(name string, size int64) bool {
	return f.isNamed(name) || (size <= maxSourceSize && !f.isIgnored(f.join(name), false))
}

// needsCopy reports whether the file e in dir is to be copied now, and whether into a pack.
// Otherwise it sets the file's Sum or SkipReason.
func (s *Saver) needsCopy(e, was *Entry, dir *Dir, f *scopedFolder) (needed, packed bool) {
	if s.findCopy(e, was, dir) {
		return false, false
	}
	e.Skipped, packed = s.admit(e, was, f)
	return e.Skipped == NotSkipped, packed
}

// copy sets the Sum or the SkipReason of a file that needs a copy.
func (s *Saver) copy(e *Entry, dir *Dir, packed bool) {
	sum, err := s.Objects.put(dir, e, packed)
	switch {
	case err == nil:
		e.Sum = sum
	case errors.Is(err, ErrUnreadable):
		e.Skipped = Unreadable
	default:
		e.Skipped = NoSpace
	}
}

// findCopy sets the Sum of a file if the store has its contents. It looks only where that is likely.
func (s *Saver) findCopy(e, was *Entry, dir *Dir) bool {
	sameFile := was.Saved() && was.SameFile(e.State)
	moved := !was.SameFile(e.State) && e.Size > maxSmallSize && e.Size <= s.Budget.MaxSize && e.Modified < s.LastLook
	if !sameFile && (!moved || s.OutOfTime()) {
		return false
	}
	sum, err := hashFile(dir, e)
	if sameFile && errors.Is(err, fs.ErrPermission) && e.Mode&0o400 == 0 {
		sum, err = was.Sum, nil // only its mode has changed
	}
	if err != nil || !s.Objects.Has(sum, e.Size) {
		return false
	}
	e.Sum = sum
	return true
}

// admit says why a file is not saved now. packed says that there are so many that they should share a file.
func (s *Saver) admit(e, was *Entry, f *scopedFolder) (_ SkipReason, packed bool) {
	if s.OutOfTime() {
		return NotSavedYet, false
	}
	isSource := func() bool { return f.isSource(e.Name, e.Size) }
	s.mu.Lock()
	isMuch := s.bytes+e.Size > min(16<<20, s.Budget.Room/16, s.Budget.Disk/16)
	s.mu.Unlock()
	if s.SourceFirst && isMuch && !isSource() {
		return NotSavedYet, false
	}
	var replaced int64
	if was.Saved() {
		replaced = was.Size
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if reason := s.Budget.Take(e.Size, replaced, isSource); reason != NotSkipped {
		return reason, false
	}
	if s.deadline.IsZero() {
		s.deadline = time.Now().Add(s.Time)
	}
	s.files++
	s.bytes += e.Size
	return NotSkipped, s.files > 64
}

package snap

import (
	"cmp"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"loopsh/internal/git"
	"loopsh/internal/paths"
)

// TempName is the name under which undo writes a file before it renames it into place. No snapshot holds one.
const TempName = ".loopsh-undo-draft"

// A Scan makes a snapshot from an earlier one, and saves the files that are new or have changed.
// It has in memory only the folders that it is in.
type Scan struct {
	Listings *Listings
	Saver    *Saver
	Scope    Scope
	// Previous is an earlier snapshot, or none.
	Previous Snapshot
	// Changed are the paths that may differ from Previous. Of the rest, only unsaved ones are looked at.
	Changed *PathTree
	// SameScope holds just the folders that Previous held, so that the two can be compared.
	SameScope bool
	// Recheck looks at all that is disposable, to see whether it still is.
	Recheck bool
	// CheckCopies makes sure of the copy of each file that is looked at. That is always done for a named one.
	CheckCopies bool
	Writer      Writer

	started time.Time
	// slots limits the goroutines that are scanning. One that waits for others holds no slot.
	slots   chan struct{}
	failure atomic.Pointer[error]
	doubt   atomic.Bool
}

// Run returns the new snapshot. The error is ErrDamaged if Previous cannot be read.
func (s *Scan) Run() (Snapshot, error) {
	s.started = time.Now()
	s.slots = make(chan struct{}, min(2*runtime.GOMAXPROCS(0), 16))
	s.slots <- struct{}{}
	dir, err := OpenDir("/")
	if err != nil {
		return Snapshot{}, err
	}
	defer dir.Close()
	root := Entry{State: State{Mode: unix.S_IFDIR, Skipped: OutsideWorkspace}}
	s.scanChildren(&root, &s.Previous.root, dir, s.Scope.root(), s.Changed)
	s.fail(cmp.Or(s.Saver.Objects.seal(), s.Listings.flush()))
	if failure := s.failure.Load(); failure != nil {
		return Snapshot{}, *failure
	}
	return Snapshot{root}, nil
}

// NeedsRecheck reports whether Run saw a reason why something may no longer be disposable.
func (s *Scan) NeedsRecheck() bool { return s.doubt.Load() }

func (s *Scan) fail(err error) {
	if err != nil {
		s.failure.CompareAndSwap(nil, &err)
	}
}

// isDue reports whether an entry of Previous has to be looked at although it has not changed.
func (s *Scan) isDue(was *Entry) bool {
	t := was.totals()
	if t.Unsaved+t.Pending > 0 && !s.Saver.OutOfTime() {
		return true
	}
	return !s.SameScope && (t.exceptions > 0 || (s.Recheck && t.Disposable > 0))
}

// namesToScan returns the names that a folder may have, in order. old is its listing in Previous.
func (s *Scan) namesToScan(old []Entry, dir *Dir, f *scopedFolder, changed *PathTree) (names []string, err error) {
	switch {
	case f.skipped != NotSkipped:
		names = f.required()
		if !s.SameScope {
			old = nil
		}
	case changed.isMember():
		names, err = dir.Names()
		old = nil
	default:
		names = changed.names()
	}
	for i := range old {
		names = append(names, old[i].Name)
	}
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool { return name == TempName }), err
}

// scanChildren gives the folder e its listing. Here and below, was is a path's entry in Previous.
func (s *Scan) scanChildren(e, was *Entry, dir *Dir, f *scopedFolder, changed *PathTree) {
	old, err := s.Listings.read(was)
	if err != nil || s.failure.Load() != nil {
		s.fail(err)
		return
	}
	names, err := s.namesToScan(old, dir, f, changed)
	if err != nil {
		e.Skipped = Unreadable
		return
	}
	children := make([]Entry, 0, len(names)) // it must never grow, as other goroutines hold pointers into it
	var pending sync.WaitGroup
	for _, name := range names {
		childWas := find(old, name)
		childChanged := changed
		if !changed.isMember() {
			childChanged = changed.child(name)
		}
		if childChanged == nil && f.skipped == NotSkipped && !s.isDue(childWas) {
			children = append(children, *childWas)
			continue
		}
		child, err := dir.statAt(name, s.started)
		if err != nil {
			e.Skipped = Unreadable
			break
		}
		if name == git.IgnoreFile && !childWas.sameStat(&child) {
			s.doubt.Store(true)
		}
		if !child.Exists() || (!child.IsFolder() && f.isPrivate(f.join(name))) {
			continue
		}
		children = append(children, child)
		if added := &children[len(children)-1]; child.IsFolder() {
			s.startFolder(added, childWas, dir, f, childChanged, &pending)
		} else {
			s.scanFile(added, childWas, dir, f, &pending)
		}
	}
	// Give up the slot while waiting, or the folders on the way down to the workspace would hold them all.
	<-s.slots
	pending.Wait()
	s.slots <- struct{}{}
	switch {
	case e.Skipped == Unreadable:
	case slices.Equal(children, old):
		e.listing, e.below = was.listing, was.below
	default:
		s.fail(s.Listings.write(e, children))
	}
}

// everything is the set of all paths.
var everything = &PathTree{member: true}

// startFolder scans the folder e, which lies in parent, in a goroutine of group if a slot is free.
func (s *Scan) startFolder(e, was *Entry, parent *Dir, in *scopedFolder, changed *PathTree, group *sync.WaitGroup) {
	e.Skipped = s.skipFolder(e, was, parent, in)
	f := in.enter(e.Name, e.Skipped)
	sameFolder := was.IsFolder() && was.Inode == e.Inode && was.device == e.device
	if !sameFolder || was.Skipped != e.Skipped {
		changed = everything
	}
	if e.Skipped == OutsideWorkspace || e.Skipped == GitInternal {
		// Otherwise any use of /tmp or of git would make the snapshot differ from the last one.
		e.Size, e.Modified, e.ctime = 0, 0, 0
	}
	e.built = e.isScanned() && (was.built || (!was.Exists() && s.Writer.isLine() && f.isOutputFolder()))
	if e.Skipped != NotSkipped && len(f.required()) == 0 && (!s.SameScope || was.listing.size == 0) {
		return
	}
	if changed == nil && e.isScanned() && !s.isDue(was) {
		e.listing, e.below = was.listing, was.below
		return
	}
	scan := func() {
		dir, err := parent.open(e.Name)
		if err != nil {
			e.Skipped = Unreadable
			return
		}
		defer dir.Close()
		if e.Mode&0o100 == 0 {
			dir.Permit(0o500)
		}
		s.scanChildren(e, was, dir, f, changed)
	}
	if !changed.isMember() && was.below.Pending == 0 || !e.isScanned() {
		scan() // there is too little to do to wake another thread for it
		return
	}
	s.spawn(group, scan)
}

// spawn does work in a goroutine of group if a slot is free, and otherwise at once.
func (s *Scan) spawn(group *sync.WaitGroup, work func()) {
	select {
	case s.slots <- struct{}{}:
		group.Go(func() {
			work()
			<-s.slots
		})
	default:
		work()
	}
}

// skipFolder returns the SkipReason of the folder e.
func (s *Scan) skipFolder(e, was *Entry, parent *Dir, in *scopedFolder) SkipReason {
	wasSkipped := was.IsFolder() && was.Skipped != NotSkipped && !was.Skipped.Failed()
	switch {
	case s.SameScope && was.isScanned():
		return NotSkipped
	case s.SameScope && wasSkipped && was.Skipped != BuildOutput:
		return was.Skipped
	case s.SameScope && wasSkipped && was.Inode == e.Inode:
		if !was.sameStat(e) && !paths.ManagedFolder(in.join(e.Name)) {
			s.doubt.Store(true)
		}
		return was.Skipped
	case s.SameScope && was.Saved() && in.skipped == NotSkipped && e.Name != git.DotGit:
		return NotSkipped // undo must know all that is in it to put back the file that it replaced
	case was.Skipped == BuildOutput && !s.Recheck && was.sameStat(e) && !in.trees.child(e.Name).isMember():
		return BuildOutput // which saves reading git's index
	case was.isScanned():
		return in.skipFolder(e.Name, was.below.Kept == 0)
	}
	movedHere := s.Writer.isLine() && !s.Writer.made(parent, e)
	return in.skipFolder(e.Name, !movedHere && !was.Skipped.Failed())
}

// scanFile sets the SkipReason or the Sum of anything but a folder. A large file may be left to a goroutine of group.
func (s *Scan) scanFile(e, was *Entry, dir *Dir, f *scopedFolder, group *sync.WaitGroup) {
	switch {
	case e.Kind() != unix.S_IFREG && !e.IsLink():
		e.Skipped = SpecialFile
	case s.isBuilt(e, was, dir, f):
		e.Skipped, e.racy = BuildOutput, false
	case was.Saved() && !was.racy && was.sameStat(e) && !s.copyIsLost(was, f):
		e.Sum = was.Sum
	default:
		needed, packed := s.Saver.needsCopy(e, was, dir, f)
		if needed && e.Size > maxSmallSize {
			s.spawn(group, func() { s.Saver.copy(e, dir, packed) })
		} else if needed {
			s.Saver.copy(e, dir, packed)
		}
	}
}

func (s *Scan) copyIsLost(was *Entry, f *scopedFolder) bool {
	return !s.SameScope && (s.CheckCopies || f.isNamed(was.Name)) && !s.Saver.Objects.Has(was.Sum, was.Size)
}

package snap

import (
	"os"
	"runtime"
	"slices"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

// TempName is the name under which undo writes a file before it renames it into place. No snapshot holds one.
const TempName = ".loopsh-undo-draft"

// A Scan calls stat on every path in a Scope. It reads no file: one that is new or
// has changed is marked NotSavedYet, until Objects.Save has stored it.
type Scan struct {
	Scope Scope
	// Previous is an earlier snapshot, or nil. Its listings and sums are reused where stat shows no change.
	Previous *Entry
	// SameScope skips just what Previous skipped, whatever the ignore files now say, so that the two can be compared.
	SameScope bool
	// Deadline returns the time after which a folder is no longer entered.
	Deadline func(folder string) time.Time

	started time.Time
	// slots limits the goroutines that are scanning. One that waits for others holds no slot.
	slots chan struct{}
}

// Run returns the entry for "/", and whether it differs in any way from Previous.
func (s Scan) Run() (root *Entry, changed bool) {
	if s.Previous == nil {
		s.Previous = missing
	}
	s.started = time.Now()
	s.slots = make(chan struct{}, 2*runtime.GOMAXPROCS(0))
	s.slots <- struct{}{}
	scope := s.Scope.root()
	root = &Entry{State: State{Mode: unix.S_IFDIR, Skipped: scope.skipped}}
	if dir, err := OpenDir("/"); err != nil {
		root.Skipped = Unreadable
	} else {
		s.scanChildren(root, s.Previous, dir, scope)
		dir.Close()
	}
	return root, !sameSlice(root.Children, s.Previous.Children)
}

// scanFolder fills in the folder e, which lies in parent. Here and below, was is its entry in Previous.
func (s *Scan) scanFolder(e, was *Entry, parent *Dir, scope *scopedFolder) {
	if e.Skipped == OutsideWorkspace {
		// Otherwise any use of /tmp would make the snapshot differ from the last one.
		e.Size, e.Modified, e.ctime = 0, 0, 0
		e.racy = false
	} else if time.Now().After(s.Deadline(scope.path)) {
		e.Skipped = NotSavedYet
		return
	}
	dir, err := parent.open(e.Name)
	if err != nil {
		e.Skipped = Unreadable
		return
	}
	if e.Mode&0o100 == 0 {
		dir.Permit(0o500)
	}
	defer dir.Close()
	s.scanChildren(e, was, dir, scope)
}

// namesToScan returns the names to look at in the folder e, in order.
func (s *Scan) namesToScan(e, was *Entry, dir *Dir, scope *scopedFolder) (names []string, err error) {
	switch {
	case e.Skipped == NotSkipped && was.Skipped == NotSkipped && was.upToDate(e):
		return was.childNames(), nil
	case e.Skipped == NotSkipped:
		names, err = dir.Names()
	case s.SameScope:
		names = append(was.childNames(), scope.exceptions()...)
	default:
		names = slices.Clone(scope.exceptions())
	}
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool { return name == TempName }), err
}

// scanChildren sets e.Children. If nothing under e has changed, they are the very slice that was has.
func (s *Scan) scanChildren(e, was *Entry, dir *Dir, scope *scopedFolder) {
	names, err := s.namesToScan(e, was, dir, scope)
	if err != nil {
		e.Skipped = Unreadable
		return
	}
	if e.Skipped == NotSkipped {
		scope.listing = names
	}
	// Most folders hold only unchanged files. While that is so, they are counted and children stays nil.
	var children []Entry
	unchanged := 0
	var subfolders sync.WaitGroup
	for i, name := range names {
		var childWas *Entry
		if i < len(was.Children) && was.Children[i].Name == name {
			childWas = &was.Children[i]
		} else {
			childWas = was.child(name)
		}
		child, err := dir.statAt(name, s.started)
		if err != nil {
			e.Skipped = Unreadable
			break
		}
		if !child.Exists() {
			continue
		}
		if !child.IsFolder() {
			s.scanFile(&child, childWas, scope)
			if children == nil && unchanged < len(was.Children) && child.equal(&was.Children[unchanged]) {
				unchanged++
				continue
			}
		}
		if children == nil {
			// It must never grow, as other goroutines hold pointers into it.
			children = append(make([]Entry, 0, len(names)), was.Children[:unchanged]...)
		}
		children = append(children, child)
		if child.IsFolder() {
			s.startSubfolder(&children[len(children)-1], childWas, dir, scope, &subfolders)
		}
	}
	if children == nil {
		e.Children = was.Children[:unchanged]
		return
	}
	// Give up the slot while waiting, or the folders on the way down to the workspace would hold them all.
	<-s.slots
	subfolders.Wait()
	s.slots <- struct{}{}
	e.Children = children
	if slices.EqualFunc(children, was.Children, func(a, b Entry) bool { return a.equal(&b) }) {
		e.Children = was.Children
	}
}

// startSubfolder scans the folder e, in a goroutine of group if a slot is free.
func (s *Scan) startSubfolder(e, was *Entry, parent *Dir, parentScope *scopedFolder, group *sync.WaitGroup) {
	var scope *scopedFolder
	switch {
	case s.SameScope && was.IsFolder() && was.Skipped.Failed():
		e.Skipped = was.Skipped
		return
	case s.SameScope && was.IsFolder():
		scope = parentScope.enterAs(e.Name, was.Skipped)
	case s.SameScope && was.Saved() && parentScope.skipped == NotSkipped:
		// It has replaced a saved file. Undo must know all that is in it to put that file back.
		scope = parentScope.enterAs(e.Name, NotSkipped)
	default:
		scope = parentScope.enter(e.Name)
	}
	e.Skipped = scope.skipped
	select {
	case s.slots <- struct{}{}:
		group.Go(func() {
			s.scanFolder(e, was, parent, scope)
			<-s.slots
		})
	default:
		s.scanFolder(e, was, parent, scope)
	}
}

// scanFile sets the SkipReason or the Sum of anything but a folder.
func (s *Scan) scanFile(e, was *Entry, scope *scopedFolder) {
	switch {
	case e.IsLink():
	case e.Kind() != unix.S_IFREG:
		e.Skipped = SpecialFile
	case s.SameScope && was.Kind() == unix.S_IFREG && was.Skipped == BuildOutput:
		e.Skipped = BuildOutput
	case !s.SameScope || !was.Saved():
		e.Skipped = scope.skipFile(e.Name, e.Size, os.FileMode(e.Mode).Perm())
	case e.Size > s.Scope.MaxSize:
		e.Skipped = TooLarge
	}
	if e.Skipped != NotSkipped {
		return
	}
	if was.Saved() && was.SameFile(e.State) {
		e.Sum = was.Sum // even if it must be read again: that may fail after a chmod
	}
	if !was.Saved() || !was.upToDate(e) {
		e.Skipped = NotSavedYet
	}
}

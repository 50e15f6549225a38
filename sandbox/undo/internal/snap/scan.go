package snap

import (
	"os"
	"runtime"
	"slices"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"loopsh/sandbox/undo/internal/scope"
)

// Draft is the name under which undo writes a file before it puts it in place. No snapshot holds one.
const Draft = ".loopsh-undo-draft"

// A Scan looks at every path in a scope. It reads no file: one that is new or has
// changed comes back with the gap Late, until it is saved.
type Scan struct {
	// Known is an earlier snapshot, or nil. Its listings and sums are used where stat shows no change.
	Known *Entry
	// Follow keeps to what Known covers, whatever the ignore files now say, so that the two can be compared.
	Follow bool
	// FileSize is the largest file to be saved.
	FileSize int64
	// Deadline returns the time after which a folder is left unseen.
	Deadline func(folder string) time.Time

	started time.Time
	// working has an element for each goroutine that is scanning, and none for one that waits for others.
	working chan struct{}
}

// Run returns the top entry, and whether it differs in any way from Known.
func (s Scan) Run(from *scope.Folder) (*Entry, bool) {
	if s.Known == nil {
		s.Known = nothing
	}
	s.started, s.working = time.Now(), make(chan struct{}, 2*runtime.GOMAXPROCS(0))
	s.working <- struct{}{}
	e := &Entry{State: State{Mode: unix.S_IFDIR, Gap: from.Gap}}
	if top, err := OpenDir("/"); err != nil {
		e.Gap = scope.Unreadable
	} else {
		s.fill(e, s.Known, top, from)
		top.Close()
	}
	return e, !shared(e.Children, s.Known.Children)
}

// folder fills in the folder e, which lies in parent.
func (s *Scan) folder(e, known *Entry, parent *Dir, in *scope.Folder) {
	if e.Gap == scope.Outside {
		e.Size, e.Modified, e.changed, e.racy = 0, 0, 0, false // or any use of /tmp would look like news
	} else if time.Now().After(s.Deadline(in.Path)) {
		e.Gap = scope.Late
		return
	}
	dir, err := parent.open(e.Name)
	if err != nil {
		e.Gap = scope.Unreadable
		return
	}
	if e.Mode&0o100 == 0 {
		dir.Unlock(0o500)
	}
	defer dir.Close()
	s.fill(e, known, dir, in)
}

// names returns those to look at in a folder, in order.
func (s *Scan) names(e, known *Entry, dir *Dir, in *scope.Folder) (names []string, err error) {
	unchanged := e.Gap == scope.None && known.Gap == scope.None && known.current(e)
	if unchanged || (e.Gap != scope.None && s.Follow) {
		names = make([]string, len(known.Children))
		for i := range known.Children {
			names[i] = known.Children[i].Name
		}
	}
	switch {
	case unchanged:
		return names, nil
	case e.Gap == scope.None:
		names, err = dir.Names()
	default:
		names = append(names, in.Wanted()...)
	}
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool { return name == Draft }), err
}

func (s *Scan) fill(e, known *Entry, dir *Dir, in *scope.Folder) {
	names, err := s.names(e, known, dir, in)
	if err != nil {
		e.Gap = scope.Unreadable
		return
	}
	if e.Gap == scope.None {
		in.Has = func(name string) bool { _, ok := slices.BinarySearch(names, name); return ok }
	}
	// Most folders hold only files that are as they were. Nothing is copied until that turns out false.
	var children []Entry
	var helpers sync.WaitGroup
	same := 0
	for i, name := range names {
		var was *Entry
		if i < len(known.Children) && known.Children[i].Name == name {
			was = &known.Children[i]
		} else {
			was = known.Child(name)
		}
		child, err := dir.look(name, s.started)
		if err != nil {
			e.Gap = scope.Unreadable
			break
		}
		if !child.Exists() {
			continue
		}
		if !child.IsFolder() {
			s.file(&child, was, in)
			if children == nil && same < len(known.Children) && child.equal(&known.Children[same]) {
				same++
				continue
			}
		}
		if children == nil {
			children = append(make([]Entry, 0, len(names)), known.Children[:same]...)
		}
		if children = append(children, child); child.IsFolder() {
			s.descend(&children[len(children)-1], was, dir, in, &helpers)
		}
	}
	if children != nil {
		// Or the folders on the way down to a workspace would use up every place.
		<-s.working
		helpers.Wait()
		s.working <- struct{}{}
	}
	if e.Children = children; children == nil {
		e.Children = known.Children[:same]
	} else if slices.EqualFunc(children, known.Children, func(a, b Entry) bool { return a.equal(&b) }) {
		e.Children = known.Children
	}
}

// descend scans the folder e, on another thread if one is free.
func (s *Scan) descend(e, was *Entry, parent *Dir, in *scope.Folder, helpers *sync.WaitGroup) {
	switch {
	case s.Follow && was.IsFolder():
		if e.Gap = was.Gap; e.Gap.Mishap() {
			return
		}
	case !s.Follow || !was.Saved() || in.Gap != scope.None:
		e.Gap = in.FolderGap(e.Name)
	}
	sub := in.Enter(e.Name, e.Gap)
	select {
	case s.working <- struct{}{}:
		helpers.Go(func() {
			s.folder(e, was, parent, sub)
			<-s.working
		})
	default:
		s.folder(e, was, parent, sub)
	}
}

// file sets the gap or the sum of anything but a folder.
func (s *Scan) file(e, was *Entry, in *scope.Folder) {
	switch {
	case e.IsLink():
	case e.Kind() != unix.S_IFREG:
		e.Gap = scope.Special
	case s.Follow && was.Kind() == unix.S_IFREG && was.Gap == scope.Output:
		e.Gap = scope.Output
	case !s.Follow || !was.Saved():
		e.Gap = in.FileGap(e.Name, e.Size, os.FileMode(e.Mode).Perm())
	case e.Size > s.FileSize:
		e.Gap = scope.Large
	}
	if e.Gap != scope.None {
		return
	}
	if was.Saved() && was.SameFile(e.State) {
		e.Sum = was.Sum // even if it must be read again: that may fail after a chmod
	}
	if !was.Saved() || !was.current(e) {
		e.Gap = scope.Late
	}
}

func (e *Entry) equal(other *Entry) bool {
	return e.Name == other.Name && e.State == other.State && e.changed == other.changed && e.device == other.device &&
		e.racy == other.racy && shared(e.Children, other.Children)
}

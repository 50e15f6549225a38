package snap

import (
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"
)

// A Prediction says what the next Scan would make of a path. It saves nothing.
type Prediction struct {
	scan    *Scan
	budget  Budget
	latest  func(path string) *Entry
	folders map[string]*scopedFolder
	// decided has the files that have been taken from the budget.
	decided map[string]SkipReason
}

// Predict returns the Prediction for the scan that follows the snapshot latest.
func (l *Listings) Predict(scope Scope, latest Snapshot, budget Budget) *Prediction {
	return &Prediction{
		scan: &Scan{Listings: l, Recheck: true}, budget: budget, latest: l.Finder(latest),
		folders: map[string]*scopedFolder{"/": scope.root()}, decided: map[string]SkipReason{},
	}
}

func (p *Prediction) folder(path string) *scopedFolder {
	if p.folders[path] == nil {
		parent, was := p.folder(filepath.Dir(path)), p.latest(path)
		e := Entry{Name: filepath.Base(path)}
		p.folders[path] = parent.enter(e.Name, p.scan.skipFolder(&e, was, nil, parent))
	}
	return p.folders[path]
}

// Of returns the SkipReason of a path. A missing one is taken for a folder that is yet to be made.
func (p *Prediction) Of(path string) SkipReason {
	var stat unix.Stat_t
	if err := unix.Lstat(path, &stat); err != nil {
		return p.folder(path).skipped
	}
	e := newEntry(filepath.Base(path), &stat, time.Now())
	if e.IsFolder() {
		if f := p.folder(path); f.skipped != NotSkipped || !p.holdsOnlyOutput(path) {
			return f.skipped
		}
		return BuildOutput
	}
	if _, known := p.decided[path]; !known {
		p.decided[path] = p.ofFile(path, &e)
	}
	return p.decided[path]
}

// holdsOnlyOutput reports whether a folder did so in the latest snapshot, and still does.
func (p *Prediction) holdsOnlyOutput(path string) bool {
	if !p.latest(path).isOutput() {
		return false
	}
	dir, err := OpenDir(path)
	if err != nil {
		return false
	}
	names, err := dir.Names()
	dir.Close()
	for _, name := range names {
		if !p.Of(path + "/" + name).Disposable() {
			return false
		}
	}
	return err == nil
}

func (p *Prediction) ofFile(path string, e *Entry) SkipReason {
	f, was := p.folder(filepath.Dir(path)), p.latest(path)
	switch {
	case e.Kind() != unix.S_IFREG && !e.IsLink():
		return SpecialFile
	case f.skipped != NotSkipped && f.named.child(e.Name) == nil && f.trees.child(e.Name) == nil:
		return f.skipped
	case f.isPrivate(path):
		return OutsideWorkspace
	case was.Saved() && was.SameFile(e.State):
		return NotSkipped
	case was.Skipped == BuildOutput && p.isBuilt(e, was, f):
		return BuildOutput
	case !e.IsLink() && unix.Access(path, unix.R_OK) != nil:
		return Unreadable
	}
	return p.budget.Take(e.Size, was.totals().Bytes, func() bool { return f.isSource(e.Name, e.Size) })
}

func (p *Prediction) isBuilt(e, was *Entry, f *scopedFolder) bool {
	dir, err := OpenDir(f.path)
	if err != nil {
		return false
	}
	defer dir.Close()
	return p.scan.isBuilt(e, was, dir, f)
}

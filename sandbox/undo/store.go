// Package undo records what each line changes in the workspace, shows it, and takes it back.
//
//	store := undo.Open(places)
//	point, err := store.Begin(undo.Work{ID: id, Line: line})  // before the line starts
//	change, err := point.Finish()                             // once it has ended
//
//	change, err = store.Change(id)                            // with "", the newest
//	for file := range store.Diff(change) { … }
//	undone, err := store.Undo(change.ID, undo.Work{ID: newID})
//
// The store is loopsh's own, in its state folder. It writes nothing of a repository's, so it serves
// any folder. It does not save build output, large files, git's own folder, or anything outside the
// workspace that a line does not name. Restorable tells the gate beforehand what those are.
//
// Each workspace has a folder in the store:
//
//	objects/         the files' contents, named by their SHA-256
//	changes/         one record for each change
//	latest.snapshot  the newest snapshot, so that a scan reads only the files that have changed
//	running/         the checkpoints of work that has not finished
//	between.*        the checkpoint for background jobs, while no line is running
//	edits*/          the saved state of the files that agents' own tools are about to change
//	undoing/         a marker for each change that is partly undone
//	store.json       the store's size, and when it was last pruned
//	busy             a marker that exists while the store is locked
package undo

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"loopsh/internal/lock"
	"loopsh/internal/paths"
	"loopsh/sandbox/undo/internal/snap"
)

// Limits bound what a store keeps, and how long a line waits for it.
type Limits struct {
	// File and Ignored are the largest file, and the largest that git ignores.
	File, Ignored int64
	// IgnoredEntries is how many names an ignored folder may hold and still be saved.
	IgnoredEntries int
	// Store is the size of one workspace's store. Half of it is for the files as
	// they are, and a quarter for what one line names or changes.
	Store int64
	// Age is how long a change is kept.
	Age time.Duration
	// Budget is the time that a checkpoint may take. To save the paths that its
	// line names, and to wait for the store's lock, it may take MaxWait.
	Budget, MaxWait time.Duration
}

// perWork is the space for the files that one line names or changes.
func (l Limits) perWork() int64 { return l.Store / 4 }

const (
	changesFolder = "changes"
	runningFolder = "running"
)

// DefaultLimits are those of a store that Open returns.
var DefaultLimits = Limits{
	File: 32 << 20, Ignored: 1 << 20, IgnoredEntries: 1000, Store: 2 << 30, Age: 14 * 24 * time.Hour,
	Budget: 3 * time.Second, MaxWait: 30 * time.Second,
}

// A Store holds the checkpoints and changes of one workspace. Any number of
// processes may use it at once.
type Store struct {
	Limits Limits
	// Withheld reports whether Diff must not show a file's contents. Open sets it to the sensitive paths.
	Withheld func(path string) bool
	// Recovered, if set, is told of each change that is recorded late because
	// loopsh was killed while its line ran.
	Recovered func(Change)
	// RecoveredEdit, if set, is told of each edit that is recorded although its agent has not reported on it.
	RecoveredEdit func(EditResult)

	places  paths.Places
	dir     string
	objects *snap.Objects
}

// Open returns the store of a workspace. It makes nothing until there is something to keep.
func Open(places paths.Places) *Store {
	dir := filepath.Join(places.State, "undo", places.Key())
	objects := &snap.Objects{Dir: filepath.Join(dir, "objects")}
	return &Store{Limits: DefaultLimits, Withheld: places.Sensitive, places: places, dir: dir, objects: objects}
}

// Exists reports whether a checkpoint has been taken in the workspace.
func (s *Store) Exists() bool {
	_, err := os.Stat(s.dir)
	return err == nil
}

// scope returns what a checkpoint before some work saves: the paths that the work names, and
// the workspace's folders. A folder that is home, or above it, is too much to save as a whole.
func (s *Store) scope(work Work) snap.Scope {
	scope := snap.Scope{
		Places: s.places, Named: work.Named, GitDeadline: time.Now().Add(s.Limits.MaxWait / 3),
		MaxSize: s.Limits.File, MaxIgnoredSize: s.Limits.Ignored, MaxIgnoredEntries: s.Limits.IgnoredEntries,
	}
	if !work.OnlyNamed {
		holdsHome := func(dir string) bool { return paths.Within(dir, s.places.Home) }
		scope.Trees = slices.DeleteFunc(s.places.Workspace(), holdsHome)
	}
	return scope
}

// lock waits for the store's lock, but not for ever: its holder may have been stopped.
// Before unlock releases it, it updates the store's size and prunes if that is due.
func (s *Store) lock() (unlock func(), err error) {
	for deadline := time.Now().Add(s.Limits.MaxWait); ; time.Sleep(2 * time.Millisecond) {
		if err := os.MkdirAll(s.dir, 0o700); err != nil {
			return nil, err
		}
		held, err := tryLock(s.dir)
		switch {
		case err == nil:
			unmark := s.markBusy()
			return func() {
				s.updateUsage()
				unmark()
				held.Close()
			}, nil
		case !errors.Is(err, lock.ErrHeld) && !errors.Is(err, os.ErrNotExist):
			return nil, err
		case time.Now().After(deadline):
			return nil, fmt.Errorf("another loopsh has held %s for %v", s.dir, s.Limits.MaxWait)
		}
	}
}

// tryLock takes the lock on a file or folder, until the result is closed or the process dies.
func tryLock(path string) (*os.File, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	if err = lock.Try(file); err == nil && !lock.StillAt(file, path) {
		err = os.ErrNotExist // its last holder removed it
	}
	if err != nil {
		file.Close()
		return nil, &os.PathError{Op: "lock", Path: path, Err: err}
	}
	return file, nil
}

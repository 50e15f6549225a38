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
// The store is loopsh's own, in its state folder, and serves any folder. It saves all that a confined line can
// write, apart from dependencies, caches and what lines have built. Checkpoint.Unsaved has what it failed to save,
// and Restorable tells the gate beforehand. docs/checkpoints.md has the rules, and the files of a store.
package undo

import (
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"time"

	"loopsh/internal/lock"
	"loopsh/internal/paths"
	"loopsh/sandbox/internal/fsmonitor"
	"loopsh/sandbox/undo/internal/snap"
)

// Limits bound what a store keeps, and how long a line waits for it.
type Limits struct {
	// File is the largest file, and Store the size of one workspace's store. The free disk bounds both too.
	File, Store int64
	// Age is how long a change is kept.
	Age time.Duration
	// Pass is how long a checkpoint saves files before it notes its progress.
	Pass time.Duration
	// MaxWait is how long to wait for the lock while its holder makes no progress.
	MaxWait time.Duration
}

const (
	changesFolder = "changes"
	runningFolder = "running"
)

// DefaultLimits are those of a store that Open returns.
var DefaultLimits = Limits{
	File: math.MaxInt64, Store: 20 << 30, Age: 14 * 24 * time.Hour,
	Pass: 2 * time.Second, MaxWait: 30 * time.Second,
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
	// Monitor, if set, says which paths may have changed. Without it, each checkpoint looks at them all.
	Monitor func(fsmonitor.Query) fsmonitor.Answer
	// Slow, if set, is told how many files a checkpoint has yet to save, once it has taken long.
	Slow func(files int64)

	places   paths.Places
	dir      string
	objects  *snap.Objects
	listings *snap.Listings
	// state is valid while the store is locked, and stateText is what its file holds.
	state     storeState
	stateText []byte
}

// Open returns the store of a workspace. It makes nothing until there is something to keep.
func Open(places paths.Places) *Store {
	dir := filepath.Join(places.State, "undo", places.Key())
	return &Store{
		Limits: DefaultLimits, Withheld: places.Sensitive, places: places, dir: dir,
		objects:  &snap.Objects{Dir: filepath.Join(dir, "objects")},
		listings: &snap.Listings{Dir: filepath.Join(dir, "listings")},
	}
}

// Exists reports whether a checkpoint has been taken in the workspace.
func (s *Store) Exists() bool {
	_, err := os.Stat(s.dir)
	return err == nil
}

// lock waits for the store's lock, but not for ever: its holder may have been stopped.
// Before unlock releases it, it prunes if that is due, and writes the state.
func (s *Store) lock() (unlock func(), err error) {
	var progress time.Time
	for deadline := time.Now().Add(s.Limits.MaxWait); ; time.Sleep(2 * time.Millisecond) {
		held, err := tryLock(s.dir)
		switch {
		case err == nil:
			s.enter()
			return func() {
				s.leave()
				held.Close()
			}, nil
		case errors.Is(err, os.ErrNotExist):
			if err := os.MkdirAll(s.dir, 0o700); err != nil {
				return nil, err
			}
		case !errors.Is(err, lock.ErrHeld):
			return nil, err
		}
		if info, err := os.Stat(s.statePath()); err == nil && !info.ModTime().Equal(progress) {
			progress, deadline = info.ModTime(), time.Now().Add(s.Limits.MaxWait)
		}
		if time.Now().After(deadline) {
			return nil, fmt.Errorf("another loopsh has held %s for %v", s.dir, s.Limits.MaxWait)
		}
	}
}

// showProgress keeps those who wait for the lock from giving up.
func (s *Store) showProgress() {
	now := time.Now()
	_ = os.Chtimes(s.statePath(), now, now) // at worst, they ask the person
}

func (s *Store) busyPath() string { return filepath.Join(s.dir, "busy") }

// enter reads the state of a store that has just been locked, and leaves a marker in it. If one is there already, a
// process was killed while it held the lock. It may have left temporary files, and additions that the state lacks.
func (s *Store) enter() {
	s.state, s.stateText = s.readState()
	s.listings.Current = s.state.Log
	s.objects.Forget()
	if len(s.stateText) == 0 && !exists(s.objects.Dir) && !exists(filepath.Join(s.dir, changesFolder)) {
		s.state.Pruned = time.Now() // a new store has nothing to prune
		s.pruneOthers()
	}
	if err := os.Symlink(stateFile, s.busyPath()); errors.Is(err, fs.ErrExist) {
		s.state.Pruned, s.state.Listed = time.Time{}, false
	}
}

// leave tidies up before the lock is released. What fails is tried again next time.
func (s *Store) leave() {
	s.pruneIfDue()
	s.listings.Close()
	if err := s.writeState(); err == nil {
		os.Remove(s.busyPath())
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

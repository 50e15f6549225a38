package undo

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"loopsh/internal/display"
	"loopsh/internal/fsutil"
	"loopsh/internal/paths"
	"loopsh/sandbox/undo/internal/snap"
)

// An Unsaved is a file that undo has no copy of, or a folder with such files in it.
type Unsaved struct {
	Path string
	// Example is one of those files. Why completes a sentence that starts with its name.
	Example, Why string
}

func (u Unsaved) compare(other Unsaved) int { return strings.Compare(u.Path, other.Path) }

// Describe returns a sentence about some unsaved paths, or "" if there are none.
func (s *Store) Describe(unsaved []Unsaved) string {
	if len(unsaved) == 0 {
		return ""
	}
	text := s.places.Display(unsaved[0].Example) + " " + unsaved[0].Why
	if len(unsaved) > 1 {
		text += fmt.Sprintf(" (and %s not saved either)", display.Count(len(unsaved)-1, "other path"))
	}
	return text
}

// unsavedIn returns what a snapshot has failed to save, less the folders that this user cannot change anyway.
func (s *Store) unsavedIn(listings *snap.Listings, snapshot snap.Snapshot) (unsaved []Unsaved, err error) {
	gaps, err := listings.Gaps(snapshot)
	for _, gap := range gaps {
		info, statErr := os.Lstat(gap.Path)
		closed := statErr == nil && info.IsDir() && !fsutil.Mine(info) && unix.Access(gap.Path, unix.X_OK) != nil
		if !closed {
			unsaved = append(unsaved, Unsaved{gap.Path, gap.Example, gap.Reason.String()})
		}
	}
	slices.SortFunc(unsaved, Unsaved.compare)
	return unsaved, err
}

// ExpectUnsaved returns what the checkpoint of work that names some
// paths is likely to lack, going by the last one and by those paths. It changes nothing.
func (s *Store) ExpectUnsaved(named []string) []Unsaved {
	state, _ := s.readState()
	listings := &snap.Listings{Dir: s.listings.Dir}
	defer listings.Close()
	unsaved, _ := s.unsavedIn(listings, state.Latest.Snapshot) // the checkpoint will tell
	unsaved = slices.DeleteFunc(unsaved, func(u Unsaved) bool {
		_, err := os.Lstat(u.Example)
		return err != nil
	})
	named, _ = s.savablePaths(Work{Named: named})
	prediction := s.predict(listings, state, named)
	for _, path := range named {
		known := slices.ContainsFunc(unsaved, func(u Unsaved) bool { return paths.Within(u.Path, path) })
		if reason := prediction.Of(path); reason.Failed() && !known {
			unsaved = append(unsaved, Unsaved{path, path, reason.String()})
		}
	}
	slices.SortFunc(unsaved, Unsaved.compare)
	return unsaved
}

func (s *Store) predict(listings *snap.Listings, state storeState, named []string) *snap.Prediction {
	latest := state.Latest.Snapshot
	return listings.Predict(s.scope(s.trees(), named), latest, s.budget(state.Size, latest))
}

// A Restorable tells the gate what undo could restore. It changes neither the workspace nor the store.
type Restorable struct {
	store *Store
	// whyUnsaved says why a file is not saved although it is within the limits, or is "".
	whyUnsaved string
}

// Restorable assumes a checkpoint that goes well.
func (s *Store) Restorable() Restorable { return Restorable{store: s} }

// NothingRestorable is for work with no checkpoint. why completes a sentence that starts with a file's name.
func (s *Store) NothingRestorable(why string) Restorable { return Restorable{s, why} }

// Predict takes the paths that a line names, and returns a function to call on each path that it would destroy. That
// says why the path could not be restored, or else whether it is disposable: dependencies, a cache or what lines built.
// A folder is never lost, only files in it. A missing path counts as output if undo would skip a folder there.
func (r Restorable) Predict(named []string) func(path string) (lost string, output bool) {
	s := r.store
	named, _ = s.savablePaths(Work{Named: named})
	state, _ := s.readState()
	prediction := s.predict(&snap.Listings{Dir: s.listings.Dir}, state, named) // the collector closes its files
	return func(path string) (string, bool) {
		info, err := os.Lstat(path)
		switch reason := prediction.Of(path); {
		case err != nil:
			return "", reason != snap.NotSkipped // the line cannot reach it either
		case reason.Disposable():
			return "", true
		case info.IsDir():
			return "", false
		case reason != snap.NotSkipped:
			return reason.String(), false
		}
		return r.whyUnsaved, false
	}
}

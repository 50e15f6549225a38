package undo

import (
	"cmp"
	"io/fs"
	"os"

	"golang.org/x/sys/unix"

	"loopsh/sandbox/undo/internal/snap"
)

// A Restorable tells the gate what undo could restore. It changes neither the workspace nor the store.
type Restorable struct {
	store *Store
	// whyUnsaved says why a file is not saved although it is within the limits, or returns "".
	whyUnsaved func(path string) string
}

// Restorable assumes a checkpoint that goes well. It does not depend on what the store holds.
func (s *Store) Restorable() Restorable { return s.NothingRestorable("") }

// NothingRestorable is for work with no checkpoint. why completes a sentence that starts with a file's name.
func (s *Store) NothingRestorable(why string) Restorable {
	return Restorable{s, func(string) string { return why }}
}

// Restorable is what the checkpoint really holds.
func (c *Checkpoint) Restorable() Restorable {
	return Restorable{c.store, func(path string) string {
		if e := c.before.At(path); !e.Saved() {
			return cmp.Or(e.Skipped, snap.NotSavedYet).String()
		}
		return ""
	}}
}

// Predict takes the paths that a line names, and returns a function to call on each path that it would destroy.
// That says why the path could not be restored, or else whether it is build output, which can be lost without harm.
// A folder is never lost, only files in it. A missing path counts as output if undo would skip a folder there.
func (r Restorable) Predict(named []string) func(path string) (lost string, output bool) {
	s := r.store
	named, _ = s.savablePaths(Work{Named: named})
	skipReason := s.scope(Work{Named: named}).Predict()
	space := s.Limits.perWork()
	counted := map[string]bool{}
	return func(path string) (string, bool) {
		info, err := os.Lstat(path)
		if err != nil {
			return "", skipReason(path, nil) != snap.NotSkipped // the line cannot reach it either
		}
		switch reason := skipReason(path, info); {
		case reason.Disposable():
			return "", true
		case info.IsDir():
			return "", false
		case reason != snap.NotSkipped:
			return reason.String(), false
		case info.Mode().Type() != fs.ModeSymlink && unix.Access(path, unix.R_OK) != nil:
			return snap.Unreadable.String(), false
		}
		if !counted[path] {
			counted[path] = true
			space -= snap.DiskUsage(info.Size())
		}
		if space < 0 {
			return "is among more files than one checkpoint keeps", false
		}
		return r.whyUnsaved(path), false
	}
}

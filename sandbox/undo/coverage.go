package undo

import (
	"cmp"
	"io/fs"
	"os"

	"golang.org/x/sys/unix"

	"loopsh/sandbox/undo/internal/scope"
	"loopsh/sandbox/undo/internal/snap"
)

// A Restorable tells the gate what undo could restore. It only reads the file system.
type Restorable struct {
	store *Store
	// missing says why a file that is within the limits is not saved all the same, or returns "".
	missing func(path string) string
}

// Restorable is that of a checkpoint that goes well. It does not depend on what the store holds.
func (s *Store) Restorable() Restorable { return s.NothingRestorable("") }

// NothingRestorable is that of work with no checkpoint. why completes a sentence that starts with a file's name.
func (s *Store) NothingRestorable(why string) Restorable {
	return Restorable{s, func(string) string { return why }}
}

// Restorable is what the checkpoint really holds.
func (c *Checkpoint) Restorable() Restorable {
	return Restorable{c.store, func(path string) string {
		if e := c.before.At(path); !e.Saved() {
			return cmp.Or(e.Gap, scope.Late).String()
		}
		return ""
	}}
}

// Predict returns a function to be called on each path that a line would destroy,
// given the paths that it names. That says why the path could not be restored, or
// that it is build output, which nobody misses. A folder is never lost, only files in it.
// A missing path counts as output if undo would not look into a folder that is put there.
func (c Restorable) Predict(named []string) func(path string) (lost string, output bool) {
	s := c.store
	named, _ = s.nameable(Work{Named: named})
	gaps := s.scope().Gaps(named)
	room, counted := s.Limits.Store/4, map[string]bool{}
	return func(path string) (string, bool) {
		info, err := os.Lstat(path)
		if err != nil {
			return "", gaps(path, nil) != scope.None // the line cannot reach it either
		}
		switch gap := gaps(path, info); {
		case gap.Quiet():
			return "", true
		case info.IsDir():
			return "", false
		case gap != scope.None:
			return gap.String(), false
		case info.Mode().Type() != fs.ModeSymlink && unix.Access(path, unix.R_OK) != nil:
			return scope.Unreadable.String(), false
		}
		if !counted[path] {
			counted[path], room = true, room-snap.Cost(info.Size())
		}
		if room < 0 {
			return "is among more files than one checkpoint keeps", false
		}
		return c.missing(path), false
	}
}

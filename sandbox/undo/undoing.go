package undo

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"
)

// Before an undo changes anything, it writes the record that it means to add in undoingFolder. If it is killed,
// the next try finds there what the first has replaced, and what it has saved stays in the store meanwhile.
const undoingFolder = "undoing"

func (s *Store) undoingPath(name string) string { return filepath.Join(s.dir, undoingFolder, name) }

// undoingName returns a name that is the same for each try at one undo.
func undoingName(undoes string, undo record) string {
	if undoes != severalChanges {
		return undoes
	}
	return fmt.Sprintf("%s%.8x", severalChanges, sha256.Sum256(fmt.Appendf(nil, "%q %q", undo.Undoes, undo.Only)))
}

// unfinishedUndos returns the records of the undos that were killed, and forgets those that are too old.
func (s *Store) unfinishedUndos() (records []record) {
	entries, _ := os.ReadDir(filepath.Join(s.dir, undoingFolder))
	for _, entry := range entries {
		path := s.undoingPath(entry.Name())
		info, statErr := entry.Info()
		r, err := readJSON[record](path)
		if err != nil || statErr != nil || time.Since(info.ModTime()) > s.Limits.Age {
			os.Remove(path)
			continue
		}
		records = append(records, r)
	}
	return records
}

// stepsToRecord returns the steps of the undo. first are those that an earlier try had planned, if there was one.
// Only that try has seen what was at the paths that it has changed.
func (p *plan) stepsToRecord(first []step) []step {
	found := map[jsonPath]step{}
	for _, st := range first {
		found[st.Path] = st
	}
	done := slices.Clone(p.done)
	for i, st := range done {
		if earlier, ok := found[st.Path]; ok {
			done[i] = earlier
		}
	}
	return slices.Concat(p.todo, done)
}

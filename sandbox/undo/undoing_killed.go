package undo

import (
	"context"
	"os"
	"path/filepath"
	"slices"

	"loopsh/sandbox/undo/internal/snap"
)

const killedUndoCaveat = "this includes what a killed undo had done"

// recordKilledUndos adds to the history what killed undos have done, for when other work comes before their second
// try. Without that record, no later undo could reach back past them. The undo whose file is at spared is left to be
// resumed. It reports whether it has recorded any. The store must be locked.
func (s *Store) recordKilledUndos(spared string) (recorded bool) {
	entries, _ := os.ReadDir(filepath.Join(s.dir, undoingFolder))
	for _, entry := range entries {
		path := s.undoingPath(entry.Name())
		planned, err := readJSON[record](path)
		if err != nil || path == spared {
			continue
		}
		h, err := s.historySince(planned.Began)
		finished := slices.ContainsFunc(h, func(n recordName) bool { return n.undoes != "" && n.time >= planned.Began })
		if err == nil && !finished {
			done := record{Line: "(killed) " + planned.Line, Own: true, Caveat: killedUndoCaveat}
			done.Steps = s.stepsTaken(planned.Steps)
			done.Repo = s.repos().Taken(context.Background(), planned.Repo)
			if !done.isEmpty() {
				_, err = s.add(h, newJobID(), "", done)
				recorded = true
			}
		}
		if err != nil || os.Remove(path) != nil {
			return false // it is tried again next time
		}
	}
	return recorded
}

// stepsTaken returns how far a killed undo got with its steps. It removes the file that it was writing.
func (s *Store) stepsTaken(planned []step) (taken []step) {
	inMoved, rest := beforeMoves(planned)
	moved, swept := map[jsonPath]bool{}, map[string]bool{}
	for _, st := range slices.Concat(rest, inMoved) {
		if folder := st.Path.folder(); !swept[folder] {
			swept[folder] = true
			_ = inFolder(st.Path, func(dir *snap.Dir) error { return unlink(dir, snap.TempName, 0) })
		}
		now, err := s.saveCurrent(st.Path, st.After, st.Before)
		switch {
		case folderAbove(moved, st.Path) != "":
			taken = append(taken, st)
		case err != nil:
		case st.moves() && now.Exists() && now.Inode == st.Before.Inode:
			moved[st.From] = true
			taken = append(taken, st)
		case !st.moves() && !now.Same(st.Before) && (now.Same(st.After) || st.isHalfUndone(now)):
			st.After = now
			taken = append(taken, st)
		}
	}
	return taken
}

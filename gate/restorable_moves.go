package gate

import (
	"slices"
	"sync"

	"loopsh/gate/effects"
	"loopsh/gate/effects/program"
)

// touchesWithoutMoves returns what the line's commands touch, less the deletions that are half of a safe move.
// A move is safe if its target is in the workspace, is not build output, and is not destroyed by the rest of
// the line. Undo moves such a file back, whatever its size.
func touchesWithoutMoves(a *analysis, isOutput func(path string) bool) []effects.File {
	index := sync.OnceValue(func() destructionIndex { return indexDestruction(a.files) })
	isSafeTarget := func(f effects.File) bool {
		return !f.Unknown && a.places.InWorkspace(f.Path) && !isOutput(f.Path) && !index().destroysAgain(f)
	}
	var touches []effects.File
	for _, cmd := range a.commands {
		deleted := map[string]bool{}
		for _, f := range cmd.Touches {
			if f.Access == program.Delete && f.Path != "" {
				deleted[f.Path] = true
			}
		}
		// movedSafely has each source of a move, and is true if all of its possible targets are safe.
		movedSafely := map[string]bool{}
		for _, target := range cmd.Touches {
			safeSoFar, seen := movedSafely[target.From]
			if deleted[target.From] && (safeSoFar || !seen) {
				movedSafely[target.From] = isSafeTarget(target)
			}
		}
		for _, f := range cmd.Touches {
			if f.Access != program.Delete || !movedSafely[f.Path] {
				touches = append(touches, f)
			}
		}
	}
	return touches
}

// A destructionIndex tells by path where a line deletes or overwrites, so that checking many moves takes linear time.
type destructionIndex struct {
	// deleted has the paths that are deleted, and enclosing those at or above any destructive access.
	deleted, enclosing sourcesByPath
}

func indexDestruction(files []effects.File) destructionIndex {
	index := destructionIndex{deleted: sourcesByPath{}, enclosing: sourcesByPath{}}
	for _, f := range files {
		if f.Access == program.Delete {
			index.deleted.add(f.Path, f.From)
		}
		if destructive(f) {
			for _, path := range selfAndParents(f.Path) {
				index.enclosing.add(path, f.From)
			}
		}
	}
	return index
}

// destroysAgain reports whether an access other than the move itself destroys what a move puts at its target.
func (index destructionIndex) destroysAgain(target effects.File) bool {
	atOrBelow := index.enclosing.hasOther(target.Path, target.From)
	deleted := func(path string) bool { return index.deleted.hasOther(path, target.From) }
	return atOrBelow || slices.ContainsFunc(selfAndParents(target.Path), deleted)
}

// sourcesByPath holds the different From values of the accesses at each path. Two are enough for hasOther.
type sourcesByPath map[string][]string

func (s sourcesByPath) add(path, from string) {
	if known := s[path]; len(known) < 2 && !slices.Contains(known, from) {
		s[path] = append(known, from)
	}
}

func (s sourcesByPath) hasOther(path, from string) bool {
	return slices.ContainsFunc(s[path], func(known string) bool { return known != from })
}

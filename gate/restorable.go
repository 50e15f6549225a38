package gate

import (
	"slices"
	"sync"

	"loopsh/gate/effects"
	"loopsh/gate/effects/program"
)

// unrestorable says which file the line visibly deletes or overwrites that undo could not restore, or returns "".
func unrestorable(a *analysis, undo Undo, trees *treeWalker) string {
	// Asking undo is costly, so first see whether anything is destroyed even if no move is exempt.
	if len(destroyedFiles(a, func(string) bool { return true })) == 0 {
		return ""
	}
	predict := prediction(predictWithoutUndo)
	if undo != nil {
		predict = undo.Predict(writtenPaths(a))
	}
	for _, f := range destroyedFiles(a, predict.isOutput) {
		does := "the line overwrites "
		if f.Access == program.Delete {
			does = "the line deletes "
		}
		found := predict.firstLost(f, trees)
		switch name := a.places.Display(found.path); {
		case found.incomplete:
			return does + "files in " + name + ", which is too large to check that undo could restore them"
		case found.path != "":
			return does + name + ", which " + predict.whyLost(found.path) + ", so undo could not restore it"
		}
	}
	return ""
}

// A prediction is the result of Undo.Predict.
type prediction func(path string) (lost string, output bool)

func predictWithoutUndo(path string) (lost string, output bool) {
	if kindOf(path) == File {
		return "has no checkpoint", false
	}
	return "", false
}

func (p prediction) whyLost(path string) string {
	why, _ := p(path)
	return why
}

func (p prediction) isOutput(path string) bool {
	_, output := p(path)
	return output
}

// firstLost finds a file that f destroys and that undo could not restore.
func (p prediction) firstLost(f effects.File, trees *treeWalker) walkResult {
	if p.whyLost(f.Path) != "" {
		return walkResult{path: f.Path}
	}
	// A tree that is copied over another replaces only the files that both have.
	affected := func(path string) bool { return f.From == "" || kindOf(sourceOf(f, path)) != Missing }
	enter := func(dir string) bool { return !p.isOutput(dir) && affected(dir) }
	match := func(path string, isDir bool) bool { return !isDir && affected(path) && p.whyLost(path) != "" }
	existing := f
	existing.From = "" // what arrives is not lost
	return trees.find(existing, walkQuery{key: "lost " + f.From, enter: enter, match: match})
}

// destroyedFiles returns the accesses that delete or overwrite something, outside the sandbox's own /tmp.
func destroyedFiles(a *analysis, isOutput func(path string) bool) []effects.File {
	var destroyed []effects.File
	for _, f := range append(touchesWithoutMoves(a, isOutput), a.fx.Files...) {
		// "rm -r data/$x" may delete anything in data.
		if f.Unknown && f.Access == program.Delete && f.Under != "" && !slices.Contains(a.places.Workspace(), f.Under) {
			f = effects.File{Access: f.Access, Path: f.Under, Tree: true}
		}
		if destructive(f) && !f.Unknown && a.places.Writable(f.Path) {
			destroyed = append(destroyed, f)
		}
	}
	return destroyed
}

func destructive(f effects.File) bool {
	return f.Access == program.Delete || (f.Access == program.Write && !f.KeepsContent)
}

// touchesWithoutMoves returns what the line's commands touch, less the deletions that are half of a safe move.
// A move is safe if its target is in the workspace, is not among what may be lost, and is not destroyed by the rest
// of the line. Undo moves such a file back, whatever its size.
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

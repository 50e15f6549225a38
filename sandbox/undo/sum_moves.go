package undo

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"loopsh/sandbox/undo/internal/snap"
)

// Only what has no copy is recorded as moved: mostly dependencies and build output, when their folder is renamed.

// folderAbove returns the nearest of some folders that holds a path, or "".
func folderAbove[T any](folders map[jsonPath]T, path jsonPath) jsonPath {
	for len(folders) > 0 && path != "" {
		path = path[:strings.LastIndexByte(string(path), '/')]
		if _, ok := folders[path]; ok {
			return path
		}
	}
	return ""
}

// relocated returns the path that p gets when a folder that holds it is moved.
func (p jsonPath) relocated(from, to jsonPath) jsonPath { return to + p[len(from):] }

// beforeMoves splits off the steps that are in a folder which another step moves away. Those are taken first.
func beforeMoves(steps []step) (first, rest []step) {
	origins := map[jsonPath]bool{}
	for _, st := range steps {
		if st.moves() {
			origins[st.From] = true
		}
	}
	if len(origins) == 0 {
		return nil, steps
	}
	for _, st := range steps {
		if folderAbove(origins, st.Path) != "" {
			first = append(first, st)
		} else {
			rest = append(rest, st)
		}
	}
	return first, rest
}

func inOrderTaken(steps []step) []step { return slices.Concat(beforeMoves(steps)) }

func (a adder) addMove(move *summedStep) {
	from, to := move.From, move.Path
	// A move carries on what was done at its origin, if the file is not one that was there from the start.
	earlier := a.byPath[from]
	carriesOn := earlier == nil || earlier.moves() || !earlier.Before.Exists()
	if earlier != nil && carriesOn {
		delete(a.byPath, from)
		move = earlier.followedBy(move)
	}
	switch old := a.byPath[to]; {
	case old != nil && (old.moves() || old.Before.Exists()):
		if !move.After.Skipped.Disposable() {
			move.KeepReason = "holds the only copy of " + from.name()
		}
		move.From, move.Before, move.replaced = old.From, old.Before, old.moves()
	case carriesOn && move.After.IsFolder():
		a.moveStepsIn(from, to)
	}
	a.byPath[to] = move
}

// moveStepsIn takes the steps in a folder along to its new path.
func (a adder) moveStepsIn(from, to jsonPath) {
	prefix := string(from) + "/"
	for _, path := range slices.Collect(maps.Keys(a.byPath)) {
		if strings.HasPrefix(string(path), prefix) {
			st := a.byPath[path]
			delete(a.byPath, path)
			st.Path = path.relocated(from, to)
			a.byPath[st.Path] = st
		}
	}
}

// settleMoves deals with the moves that cannot simply be reversed. What may be lost anyway then
// counts as removed in one place and made in the other. Anything else has to stay where it is.
func (a adder) settleMoves() {
	origins := map[jsonPath]jsonPath{}
	for move := range a.blockedMoves() {
		switch {
		case move.Before.Skipped.Disposable():
			origins[move.Path] = move.From
			move.From, move.Before = "", snap.State{}
		case move.replaced:
			move.KeepReason = cmp.Or(move.KeepReason, "was moved and then changed, and has no copy")
		default:
			move.KeepReason = "was moved and also changed, so these changes can only be undone one by one"
		}
	}
	// What was saved in such a folder goes back to the old path.
	for _, st := range slices.Collect(maps.Values(a.byPath)) {
		folder := folderAbove(origins, st.Path)
		if folder == "" || origins[folder] == folder || st.moves() || !st.Before.Exists() {
			continue
		}
		path := st.Path.relocated(folder, origins[folder])
		if a.byPath[path] == nil {
			a.byPath[path] = &summedStep{step: step{Path: path}}
		}
		a.byPath[path].Before, st.Before = st.Before, snap.State{}
	}
}

// blockedMoves returns the moves whose file has been replaced, whose
// origin has been used again, or whose folder has a part in another move.
func (a adder) blockedMoves() map[*summedStep]bool {
	byOrigin, byTarget := map[jsonPath]*summedStep{}, map[jsonPath]*summedStep{}
	for _, st := range a.byPath {
		if st.moves() {
			byOrigin[st.From], byTarget[st.Path] = st, st
		}
	}
	blocked := map[*summedStep]bool{}
	for _, st := range a.byPath {
		if st.changesAnything() {
			blocked[byOrigin[st.Path]] = true
			blocked[byOrigin[folderAbove(byOrigin, st.Path)]] = true
		}
		if st.moves() {
			blocked[byTarget[folderAbove(byTarget, st.Path)]] = true
			blocked[byTarget[folderAbove(byTarget, st.From)]] = true
		}
		if st.replaced {
			blocked[st] = true
		}
	}
	delete(blocked, nil)
	return blocked
}

package undo

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"

	"golang.org/x/sys/unix"

	"loopsh/sandbox/undo/internal/repo"
	"loopsh/sandbox/undo/internal/snap"
)

// A plan is the steps that take a change back. Building it changes nothing in the workspace.
type plan struct {
	store *Store
	// resumed is set if an earlier try was cut short.
	resumed bool
	// force is Options.Force.
	force bool
	later laterChanges

	// repo is the part of the plan that is about repositories.
	repo *repo.Plan
	// todo are the steps to take from what is there now, and done are those that the earlier try took.
	todo, done []step
	// movedTo maps the end of a move at which its folder is not, to the end at which it is.
	movedTo map[jsonPath]jsonPath
	// notes are sentences on what stays, and is no loss.
	notes []string
	// left are the paths that will not be put back, and conflicts those that forbid the undo.
	left      []File
	conflicts []string
	// forceable counts the conflicts that force would get past.
	forceable int
}

// build fills in the plan. If there are conflicts, the error is a *ConflictError.
func (p *plan) build(change Change) error {
	planRepos := p.store.repos().PlanUndo
	if p.force {
		planRepos = p.store.repos().PlanForcedUndo
	}
	var err error
	p.repo, err = planRepos(context.Background(), change.repo, p.resumed)
	if err != nil {
		return fmt.Errorf("the repository cannot be restored, so nothing was undone: %w", err)
	}
	if err := p.reverseFiles(change); err != nil {
		return err
	}
	p.adjustFolders()
	if conflict := p.conflict(change); len(conflict.shown) > 0 {
		return conflict
	}
	return nil
}

// reverseFiles plans the opposite of a change's steps.
func (p *plan) reverseFiles(change Change) error {
	if !p.force {
		for _, path := range change.interrupted {
			p.conflicts = append(p.conflicts, string(path))
			p.forceable++
		}
	}
	// The moves come first, as they show where the steps in their folders are to be taken.
	p.movedTo = map[jsonPath]jsonPath{}
	for _, moves := range []bool{true, false} {
		for _, st := range change.steps {
			if st.moves() != moves {
				continue
			}
			if folder := folderAbove(p.movedTo, st.Path); folder != "" && !moves {
				st.Path = st.Path.relocated(folder, p.movedTo[folder])
			}
			if err := p.reverse(st); err != nil {
				name := p.store.places.Display(string(st.Path))
				return fmt.Errorf("%s cannot be restored, so nothing was undone: %w", name, err)
			}
		}
	}
	return nil
}

// conflict returns what stands in the plan's way, which may be nothing.
func (p *plan) conflict(change Change) *ConflictError {
	conflict := &ConflictError{ID: change.ID, Forceable: p.forceable == len(p.conflicts) && !p.force}
	conflict.Paths = slices.Compact(slices.Sorted(slices.Values(p.conflicts)))
	inRepos := p.repo.Conflicts
	if !p.force {
		inRepos = slices.Compact(slices.Sorted(slices.Values(slices.Concat(inRepos, change.repoInterrupted))))
	}
	conflict.shown = slices.Clone(inRepos)
	for _, path := range conflict.Paths {
		conflict.shown = append(conflict.shown, p.store.places.Display(path))
	}
	inTheWay := func(other Change) bool {
		return other.touchesAny(conflict.Paths) || (len(inRepos) > 0 && repo.Overlap(other.repo, change.repo))
	}
	var later []Change
	for _, other := range p.later.active {
		if inTheWay(other) {
			later = append(later, other)
			conflict.BetweenLines = conflict.BetweenLines || other.Between
		}
	}
	// Another's change can only be undone after the parts of the sum that came on top of it.
	if len(later) > 0 {
		oldest := later[len(later)-1].Time
		for _, part := range change.Parts {
			if part.Time.After(oldest) && part.UndoneBy == "" && len(part.Undoes) == 0 && inTheWay(part) {
				later = append(later, part)
			}
		}
	}
	slices.SortFunc(later, func(a, b Change) int { return b.Time.Compare(a.Time) })
	for _, other := range later {
		conflict.Later = append(conflict.Later, other.ID)
	}
	return conflict
}

// leave notes that a step's path will not be put back.
func (p *plan) leave(st step, why string) {
	f := st.file()
	f.Lost = why
	p.left = append(p.left, f)
}

// reverse plans the opposite of one step.
func (p *plan) reverse(st step) error {
	if why := st.lost(); why != "" {
		p.leave(st, why)
		if st.KeepReason != "" || !st.Before.IsFolder() {
			return nil
		}
		st.Before.Skipped = snap.NotSkipped // the folder itself can come back, for those of its files that were saved
	}
	now, err := p.store.saveCurrent(st.Path, st.After, st.Before)
	if err != nil {
		return err
	}
	if st.From != "" {
		return p.reverseMove(st, now)
	}
	halfUndone := p.resumed && st.isHalfUndone(now)
	rebuilt := st.After.Skipped == snap.BuildOutput && !now.IsFolder() // later builds are not recorded
	changedSince := !now.Same(st.After) && !rebuilt
	byOthers := changedSince && !halfUndone && !slices.ContainsFunc(p.later.restoredDuring[st.Path], now.Same)
	unsaved := now.Skipped != snap.NotSkipped && now.Skipped != snap.SpecialFile
	switch {
	case now.Same(st.Before):
		if p.resumed {
			p.done = append(p.done, step{Path: st.Path, Before: st.After, After: st.Before})
		}
		return nil
	case changedSince && slices.ContainsFunc(p.later.restoredBefore[st.Path], now.Same):
		return nil // another undo has taken it even further back
	case byOthers && !p.force:
		p.conflicts = append(p.conflicts, string(st.Path))
		p.forceable++
		return nil
	case unsaved && !now.SameContents(st.Before):
		p.leave(st, now.Skipped.String()+", and undo removes nothing that it could not bring back")
		return nil
	}
	if st.Before.Saved() {
		if err := p.store.objects.CopyTo(io.Discard, st.Before.Sum); err != nil {
			return err
		}
	}
	back := step{Path: st.Path, Before: now, After: st.Before}
	if halfUndone {
		back.Before = st.After
	}
	p.todo = append(p.todo, back)
	return nil
}

// isHalfUndone reports whether now is a state that apply passes through while it reverses
// the step. A change of type takes two calls, and a folder gets its mode last.
func (st step) isHalfUndone(now snap.State) bool {
	if !now.Exists() {
		return st.Before.Kind() != st.After.Kind()
	}
	return now.IsFolder() && (st.Before.IsFolder() || st.After.IsFolder())
}

// reverseMove plans to move a path back. now is what is at the place that it was moved to.
func (p *plan) reverseMove(st step, now snap.State) error {
	origin, err := p.store.saveCurrent(st.From, st.Before)
	back := step{Path: st.From, From: st.Path, Before: st.After, After: st.Before}
	isMoved := func(state snap.State) bool {
		return state.SameFile(st.After) || (state.IsFolder() && st.After.IsFolder() && state.Inode == st.After.Inode)
	}
	switch {
	case isMoved(now) && !origin.Exists():
		p.todo = append(p.todo, back)
		p.movedTo[st.From] = st.Path
	case isMoved(origin) && !now.Exists():
		p.done = append(p.done, back)
		p.movedTo[st.Path] = st.From
	case st.Before.Skipped.Disposable(): // later builds and installs are not recorded
		if now.Exists() {
			p.notes = append(p.notes, st.file().Name(p.store.places)+" has been built or installed again, so it stays")
		}
	case isMoved(now):
		p.conflicts = append(p.conflicts, string(st.From))
	default:
		p.conflicts = append(p.conflicts, string(st.Path))
	}
	return err
}

// saveCurrent returns what is at a path now, and saves its contents if it can. A path
// below a symlink or a file counts as missing. If a file cannot be read, but stat shows it
// to be the file of one of the known states, it is taken to have that state's contents.
func (s *Store) saveCurrent(path jsonPath, known ...snap.State) (snap.State, error) {
	dir, err := snap.OpenDir(path.folder())
	isSymlink := errors.Is(err, unix.ELOOP) || errors.Is(err, unix.EMLINK) // the second is FreeBSD's
	if isSymlink || errors.Is(err, fs.ErrNotExist) || errors.Is(err, unix.ENOTDIR) {
		return snap.State{}, nil
	}
	if err != nil {
		return snap.State{}, err
	}
	defer dir.Close()
	e, err := dir.Stat(path.name())
	same := slices.IndexFunc(known, func(state snap.State) bool { return state.Saved() && e.SameFile(state) })
	switch {
	case err != nil || !e.Exists() || e.IsFolder():
	case e.Kind() != unix.S_IFREG && !e.IsLink():
		e.Skipped = snap.SpecialFile
	case same >= 0 && s.objects.Holds(dir, &e, known[same].Sum): // so nothing has to be copied
		e.Sum = known[same].Sum
	case !s.fits(e.Size):
		e.Skipped = snap.TooLarge
	default:
		sum, err := s.objects.Put(dir, &e)
		if !errors.Is(err, snap.ErrUnreadable) {
			e.Sum = sum
			return e.State, err
		}
		if same >= 0 {
			e.Sum = known[same].Sum
		} else {
			e.Skipped = snap.Unreadable
		}
	}
	return e.State, err
}

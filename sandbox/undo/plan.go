package undo

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"loopsh/sandbox/undo/internal/scope"
	"loopsh/sandbox/undo/internal/snap"
)

// A ConflictError says that an undo changed nothing, because paths have changed since the change that it was to take back.
type ConflictError struct {
	// ID is that of the change, and Paths are absolute and sorted.
	ID    string
	Paths []string
	// Later are the ids of the lines since, not undone, that touched them, newest first.
	Later []string

	shown []string
}

func (e *ConflictError) Error() string {
	const most = 10
	list, verb := strings.Join(e.shown[:min(most, len(e.shown))], ", "), "have"
	if len(e.shown) == 1 {
		verb = "has"
	} else if len(e.shown) > most {
		list += fmt.Sprintf(" and %d more", len(e.shown)-most)
	}
	return fmt.Sprintf("%s %s changed since %s, so nothing was undone", list, verb, e.ID)
}

// WithAdvice adds to a *ConflictError the undos that would clear its way, if there are any.
func WithAdvice(err error) error {
	if conflict, ok := errors.AsType[*ConflictError](err); ok && len(conflict.Later) > 0 {
		return fmt.Errorf("%w: first undo %s", err, strings.Join(conflict.Later, ", then "))
	}
	return err
}

// An Outcome is what an undo did.
type Outcome struct {
	// Change is the undo, as a change that can itself be undone, and Undone is what it took back.
	Change, Undone Change
	// Left are the paths that it did not put back, each with the reason in Lost.
	Left []File
}

// Complete reports whether nothing was left but new folders that are still in use, which are no loss.
func (o Outcome) Complete() bool {
	return !slices.ContainsFunc(o.Left, func(f File) bool { return !f.Folder || f.Op != Added })
}

// Undo takes back the change with an id, or with "" the newest as Change has it, and records that as
// the work given. If any of its paths has changed since, it changes nothing and
// returns a *ConflictError. An undo that was cut short is finished by calling it again.
func (s *Store) Undo(id string, as Work) (Outcome, error) {
	if err := checkID(as.ID); err != nil {
		return Outcome{}, err
	}
	if !s.Exists() {
		_, err := s.find(nil, id)
		return Outcome{}, err
	}
	unlock, err := s.lock()
	if err != nil {
		return Outcome{}, err
	}
	defer unlock()
	defer s.tidy()
	s.recover()
	h, err := s.history()
	if err != nil {
		return Outcome{}, err
	}
	change, err := s.find(h, id)
	if err != nil {
		return Outcome{}, err
	} else if change.UndoneBy != "" {
		return Outcome{}, fmt.Errorf("%s has already been undone, by %s", change.ID, change.UndoneBy)
	}

	marker := s.undoingPath(change.ID)
	_, err = os.Stat(marker)
	p := plan{Store: s, resumed: err == nil}
	if err := p.make(h, change); err != nil {
		return Outcome{}, err
	}
	if err := writeJSON(marker, versioned{version}); err != nil {
		return Outcome{}, err
	}
	outcome := Outcome{Undone: change, Left: p.left}
	if err = s.apply(p.todo); err == nil {
		outcome.Change, err = s.add(h, as.ID, change.ID, record{Line: as.Line, Steps: append(p.todo, p.done...)})
	}
	if err != nil {
		return Outcome{}, fmt.Errorf("%s is only partly undone, and undoing it again will go on from there: %w", change.ID, err)
	}
	os.Remove(marker)
	return outcome, nil
}

// undoingPath is the file that exists while a change is partly undone.
func (s *Store) undoingPath(id string) string { return filepath.Join(s.dir, "undoing", id) }

// A plan is the steps that take a change back. Making it changes nothing in the workspace.
type plan struct {
	*Store
	// resumed is set if an earlier try was cut short.
	resumed bool
	sequel  sequel

	// todo go from what is there now, and done are those that the earlier try took.
	todo, done []step
	left       []File
	conflicts  []string
}

func (p *plan) make(h history, change Change) error {
	p.sequel = p.sequelOf(h, change)
	for _, st := range change.steps {
		if err := p.reverse(st); err != nil {
			return fmt.Errorf("%s cannot be restored, so nothing was undone: %w", p.places.Display(string(st.Path)), err)
		}
	}
	p.fitFolders()
	if len(p.conflicts) == 0 {
		return nil
	}
	slices.Sort(p.conflicts)
	conflict := &ConflictError{ID: change.ID, Paths: slices.Compact(p.conflicts)}
	for _, path := range conflict.Paths {
		conflict.shown = append(conflict.shown, p.places.Display(path))
	}
	conflict.Later = p.sequel.touching(conflict.Paths)
	return conflict
}

func (p *plan) leave(st step, why string) {
	f := st.file()
	f.Lost = why
	p.left = append(p.left, f)
}

// reverse plans the opposite of one step.
func (p *plan) reverse(st step) error {
	if why := st.lost(); why != "" {
		if p.leave(st, why); st.Stays != "" || !st.Before.IsFolder() {
			return nil
		}
		st.Before.Gap = scope.None // the folder itself can come back, for those of its files that were saved
	}
	now, err := p.present(st.Path, st.After, st.Before)
	if err != nil {
		return err
	}
	if st.From != "" {
		return p.moveBack(st, now)
	}
	back := step{Path: st.Path, Before: now, After: st.Before}
	// A change of type takes two calls, and a folder gets its mode last.
	midway := p.resumed && ((!now.Exists() && st.Before.Kind() != st.After.Kind()) || (now.IsFolder() && (st.Before.IsFolder() || st.After.IsFolder())))
	switch {
	case now.Same(st.Before):
		if back.Before = st.After; p.resumed {
			p.done = append(p.done, back)
		}
		return nil
	case !now.Same(st.After) && slices.ContainsFunc(p.sequel.earlier[st.Path], now.Same):
		return nil
	case !now.Same(st.After) && !midway && !slices.ContainsFunc(p.sequel.midway[st.Path], now.Same):
		p.conflicts = append(p.conflicts, string(st.Path))
		return nil
	case now.Gap != scope.None && now.Gap != scope.Special && !now.SameContents(st.Before):
		p.leave(st, now.Gap.String()+", and undo removes nothing that it could not bring back")
		return nil
	case st.Before.Saved():
		if _, err := p.objects.Get(st.Before.Sum); err != nil {
			return err
		}
	}
	if midway {
		back.Before = st.After
	}
	p.todo = append(p.todo, back)
	return nil
}

func (p *plan) moveBack(st step, now snap.State) error {
	origin, err := p.present(st.From, st.Before)
	back := step{Path: st.From, From: st.Path, Before: st.After, After: st.Before}
	is := func(state snap.State) bool {
		return state.SameFile(st.After) || (state.IsFolder() && st.After.IsFolder() && state.Inode == st.After.Inode)
	}
	switch {
	case is(now) && !origin.Exists():
		p.todo = append(p.todo, back)
	case is(origin) && !now.Exists():
		p.done = append(p.done, back)
	case is(now):
		p.conflicts = append(p.conflicts, string(st.From))
	default:
		p.conflicts = append(p.conflicts, string(st.Path))
	}
	return err
}

// present returns what is at a path now, with its contents saved if they can be.
// Behind a link or a file there is nothing. One of the likely states stands in for
// a file that cannot be read, if stat shows it to be that file.
func (p *plan) present(path quoted, likely ...snap.State) (snap.State, error) {
	dir, err := snap.OpenDir(path.folder())
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, unix.ENOTDIR) || errors.Is(err, unix.ELOOP) || errors.Is(err, unix.EMLINK) { // the last is FreeBSD's
		return snap.State{}, nil
	} else if err != nil {
		return snap.State{}, err
	}
	defer dir.Close()
	e, err := dir.Look(path.name())
	switch {
	case err != nil || !e.Exists() || e.IsFolder():
	case e.Kind() != unix.S_IFREG && !e.IsLink():
		e.Gap = scope.Special
	case e.Size > p.Limits.Store/8:
		e.Gap = scope.Large
	default:
		sum, err := p.objects.Put(dir, &e)
		if !errors.Is(err, snap.ErrUnreadable) {
			e.Sum = sum
			return e.State, err
		}
		e.Gap = scope.Unreadable
		if i := slices.IndexFunc(likely, e.SameFile); i >= 0 && likely[i].Saved() {
			e.Sum, e.Gap = likely[i].Sum, scope.None
		}
	}
	return e.State, err
}

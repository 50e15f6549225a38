package repo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"loopsh/internal/git"
)

var errConflicts = errors.New("the repository has changed since")

// RemoveRepositories deletes the git directories in Removes. Call it before the
// files are put back, so that the folders around those are empty by then.
func (p *Plan) RemoveRepositories(context.Context) error {
	if len(p.Conflicts) > 0 {
		return errConflicts
	}
	for _, s := range slices.Backward(where(p.Steps, Step.removes)) {
		if !slices.Contains(p.Removes, string(s.Dir)) {
			continue
		}
		if err := removeGitDir(s.gitDir); err != nil {
			return err
		}
	}
	return nil
}

// Apply carries the plan out, RemoveRepositories included. Call it after the files are put back, as it refreshes the
// index. If it fails, it takes back what it has done, as far as it can. It passes over what is done already.
func (p *Plan) Apply(ctx context.Context) error {
	if err := p.RemoveRepositories(ctx); err != nil {
		return err
	}
	err := p.git.carryOut(ctx, where(p.Steps, func(s Step) bool { return !s.carries() }), p.carriers, false)
	if err == nil {
		return nil
	}
	if revertErr := p.Revert(context.WithoutCancel(ctx)); revertErr != nil {
		return fmt.Errorf("%w; going back failed too: %w", err, revertErr)
	}
	return err
}

// Revert takes back what RemoveRepositories and Apply have done. What someone else has changed meanwhile stays.
func (p *Plan) Revert(ctx context.Context) error {
	var moves []Step
	for _, s := range p.Steps {
		if !s.carries() {
			moves = append(moves, s.reversed())
		}
	}
	for _, s := range slices.Backward(where(moves, Step.removes)) {
		if err := removeGitDir(s.gitDir); err != nil {
			return err
		}
	}
	return p.git.carryOut(ctx, moves, where(p.Steps, Step.carries), true)
}

// carryOut gives each thing the After of its step, in all git directories but those that are removed.
// A thing that has neither of its step's values is an error, unless skipChanged is set.
func (g Git) carryOut(ctx context.Context, moves, carriers []Step, skipChanged bool) error {
	j := &job{Git: g}
	defer j.close()
	for _, removal := range where(moves, Step.removes) {
		moves = where(moves, func(s Step) bool { return s.Dir != removal.Dir })
	}
	for _, s := range where(moves, Step.creates) {
		if err := g.recreate(s.gitDir, carriers); err != nil {
			return fmt.Errorf("put back %s: %w", s.subject(), err)
		}
	}
	for _, group := range groupBy(moves, commonDir) {
		supply, err := j.newSupply(group, carriers)
		if err == nil {
			err = supply.deliver(ctx)
		}
		if err != nil {
			return err
		}
	}
	for _, group := range groupBy(moves, ownDir) {
		e := editor{job: j, dir: group[0].gitDir, recreated: slices.ContainsFunc(group, Step.creates)}
		e.skipChanged = skipChanged
		if err := e.run(ctx, group); err != nil {
			return err
		}
	}
	return nil
}

// recreate unpacks the newest archive of a git directory, unless that exists.
func (g Git) recreate(dir gitDir, carriers []Step) error {
	archives := archivesOf(dir, carriers)
	switch {
	case isPresent(dir.path("HEAD")):
		return nil
	case len(archives) == 0:
		return errors.New("there is no copy of it")
	}
	if err := g.unpack(archives[len(archives)-1].Saved, string(dir.Dir), anyName); err != nil {
		return err
	}
	return os.MkdirAll(dir.common().path("refs"), 0o777)
}

// An editor carries out the moves of one git directory.
type editor struct {
	job *job
	dir gitDir
	// recreated says that the directory comes from an archive, whose values may be later ones than the moves expect.
	recreated   bool
	skipChanged bool
}

func (e editor) run(ctx context.Context, moves []Step) error {
	for _, lock := range locksOf(moves) {
		if readRegular(lock) == ownLock {
			os.Remove(lock)
		}
	}
	// The files come first, since git cannot work with damaged settings.
	if err := e.moveFiles(ctx, ofKind(moves, kindFile)); err != nil {
		return err
	}
	if err := e.moveRefs(ctx, ofKind(moves, kindRef)); err != nil {
		return err
	}
	if err := e.moveStash(ctx, ofKind(moves, kindStash)); err != nil {
		return fmt.Errorf("put back the stash%s: %w", e.dir.suffix(), err)
	}
	// A git status can rewrite the index at any moment.
	const attempts = 5
	err := errChanged
	for i := 0; i < attempts && errors.Is(err, errChanged); i++ {
		err = e.moveIndex(ctx, ofKind(moves, kindIndex))
	}
	return err
}

// pending reads the directory, and returns the moves that are not done yet, with the values that they find.
func (e editor) pending(ctx context.Context, moves []Step) (now *reading, todo []Step, err error) {
	if len(moves) == 0 {
		return nil, nil, nil
	}
	now, err = e.job.readNow(e.dir)
	if err != nil {
		return nil, nil, err
	}
	for _, s := range moves {
		current, err := now.valueOf(ctx, s)
		switch {
		case err != nil:
			return nil, nil, err
		case current.same(s.After):
		case current.same(s.Before), e.recreated:
			s.Before = current
			todo = append(todo, s)
		case s.Kind == kindStash:
			s.After, _ = stashAfterUndo(s.reversed(), current)
			s.Before = current
			todo = append(todo, s)
		case !e.skipChanged && (!s.yields() || s.isSettingsFile()):
			return nil, nil, fmt.Errorf("%s was changed during the undo", s.subject())
		}
	}
	return now, todo, nil
}

func (e editor) moveFiles(ctx context.Context, moves []Step) error {
	_, todo, err := e.pending(ctx, moves)
	// What goes makes room for what comes, as when a symlink has replaced the folder of hooks.
	slices.SortStableFunc(todo, func(a, b Step) int { return cmp.Compare(a.After.Mode, b.After.Mode) })
	for _, s := range todo {
		if s.After.exists() && isRealFolder(s.path(string(s.Name))) {
			os.Remove(s.path(string(s.Name))) // if it is empty
		}
		if err := e.job.swapFile(e.dir, s.Name, s.Before, s.After); err != nil {
			return fmt.Errorf("put back %s: %w", s.subject(), err)
		}
	}
	return err
}

func (e editor) moveStash(ctx context.Context, moves []Step) error {
	now, todo, err := e.pending(ctx, moves)
	if len(todo) == 0 {
		return err
	}
	t, err := now.open(ctx)
	if err != nil {
		return err
	}
	stash := stashEditor{tree: t, entries: todo[0].Before.stashEntries()}
	return stash.become(ctx, todo[0].After.stashEntries())
}

func (e editor) moveIndex(ctx context.Context, moves []Step) error {
	now, todo, err := e.pending(ctx, moves)
	// The index from an archive needs no edit, but its times are those of files that are gone.
	if now == nil || (len(todo) == 0 && !e.recreated) {
		return err
	}
	t, err := now.open(ctx)
	if err != nil {
		return err
	}
	edited, err := now.editedIndex(ctx, t, todo)
	if err == nil {
		err = e.job.swapFile(e.dir, "index", now.files["index"].Value, edited)
	}
	if err != nil {
		return fmt.Errorf("put back the index%s: %w", e.dir.suffix(), err)
	}
	return nil
}

// open returns the real repository, for git to change.
func (r *reading) open(ctx context.Context) (tree, error) {
	repo := git.Repo{Top: string(r.top(ctx)), GitDir: string(r.Dir), Common: string(r.common().Dir)}
	var err error
	if !isRealFolder(repo.Top) {
		repo.Top, err = r.job.tempFolder()
	}
	if err != nil {
		return tree{}, err
	}
	t, err := r.job.Runner.Open(ctx, repo)
	return tree{t}, err
}

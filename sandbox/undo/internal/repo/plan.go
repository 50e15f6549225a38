package repo

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
)

// A Plan is how to take some steps back.
type Plan struct {
	// Steps are the reverse, as a change that can itself be undone. Its objects are saved.
	// A resumed plan cannot save again what the first has removed, so record the Steps of the first.
	Steps []Step
	// Conflicts name in words what has changed since. With any, the plan cannot be applied.
	Conflicts []string
	// Pushed are sentences about the commits that the undo takes off a branch although a remote has them.
	Pushed []string
	// Left name the pushes among the steps. No undo takes one back.
	Left []string
	// Committed are the paths that the steps staged and that a later commit has taken in. They stay in the index.
	Committed []string
	// Removes are the git directories that RemoveRepositories deletes.
	Removes []string

	git Git
	// carriers have the objects and archives that the undo needs.
	carriers []Step
}

// PlanUndo works out how to take steps back, and changes no repository. It returns an error if objects are gone
// for good, or if git holds a lock. resumed says that an undo of the same steps was cut short.
func (g Git) PlanUndo(ctx context.Context, steps []Step, resumed bool) (*Plan, error) {
	return planner{job: &job{Git: g}, resumed: resumed}.plan(ctx, steps)
}

// PlanForcedUndo is PlanUndo that replaces what has changed since. That is saved in the plan's Steps.
// The conflicts that remain are a missing repository, and whatever is in the way of something that comes back.
func (g Git) PlanForcedUndo(ctx context.Context, steps []Step, resumed bool) (*Plan, error) {
	return planner{job: &job{Git: g}, resumed: resumed, forced: true}.plan(ctx, steps)
}

func (p planner) plan(ctx context.Context, steps []Step) (*Plan, error) {
	defer p.job.close()
	p.Plan = &Plan{git: p.job.Git, carriers: where(steps, Step.carries)}
	p.pairs = map[text]*pair{}
	p.movesHead = slices.ContainsFunc(steps, func(s Step) bool { return s.isHead() || s.CheckedOutIn != "" })
	for _, s := range ofKind(steps, kindPush) {
		p.Left = append(p.Left, "the push to "+refName(s.Name))
	}
	steps = where(steps, func(s Step) bool { return !s.carries() && s.Kind != kindPush })
	for _, group := range groupBy(steps, ownDir) {
		if err := p.planDir(ctx, group); err != nil {
			return nil, err
		}
	}
	p.checkChildren()
	if err := p.checkBranches(ctx, steps); err != nil {
		return nil, err
	}
	if len(p.Conflicts) > 0 {
		return &Plan{Conflicts: slices.Compact(p.Conflicts)}, nil
	}
	for _, lock := range locksOf(p.Steps) {
		if err := awaitLock(lock); err != nil {
			return nil, err
		}
	}
	for _, group := range groupBy(steps, commonDir) {
		if err := p.findPushed(ctx, group); err != nil {
			return nil, err
		}
	}
	for _, moves := range groupBy(p.Steps, commonDir) {
		if err := p.prepareObjects(ctx, moves); err != nil {
			return nil, err
		}
	}
	return p.Plan, nil
}

type planner struct {
	*Plan
	job             *job
	resumed, forced bool
	// movesHead is set if the steps take any work tree to another commit.
	movesHead bool
	// pairs have each git directory as it is, on both sides.
	pairs map[text]*pair
}

// current returns a git directory as it is.
func (p *planner) current(dir gitDir) (*reading, error) {
	if known := p.pairs[dir.Dir]; known != nil {
		return known.old, nil
	}
	r, err := p.job.readNow(dir)
	if err == nil {
		p.pairs[dir.Dir] = &pair{old: r, now: r, rest: string(dir.Dir)}
	}
	return r, err
}

func (p *planner) conflict(s Step) { p.Conflicts = append(p.Conflicts, s.subject()) }

// planDir plans the undo of the steps of one git directory.
func (p *planner) planDir(ctx context.Context, steps []Step) error {
	now, err := p.current(steps[0].gitDir)
	if err != nil {
		return err
	}
	whole := Step{gitDir: steps[0].gitDir, Kind: kindRepository}
	created, removed := slices.ContainsFunc(steps, Step.creates), slices.ContainsFunc(steps, Step.removes)
	switch {
	case slices.ContainsFunc(steps, Step.needsArchive) && len(archivesOf(now.gitDir, p.carriers)) == 0:
		return fmt.Errorf("there is no copy of %s as it was", whole.subject())
	case removed && (!now.existed() || p.resumed), created && !now.existed():
		p.reverseAll(steps)
	case removed, !now.existed():
		p.conflict(whole)
	case created:
		return p.planRemoval(ctx, now, steps)
	default:
		return p.planThings(ctx, now, steps)
	}
	return nil
}

func (p *planner) reverseAll(steps []Step) {
	for _, s := range steps {
		p.Steps = append(p.Steps, s.reversed())
		if s.creates() && (s.exists() || p.resumed) {
			p.Removes = append(p.Removes, string(s.Dir))
		}
	}
}

// planRemoval plans to delete a git directory that the steps made, if it holds nothing else.
func (p *planner) planRemoval(ctx context.Context, now *reading, steps []Step) error {
	made := map[key]Value{}
	for _, s := range steps {
		made[s.key()] = s.After
	}
	gone := &pair{old: now, now: p.job.newReading(now.gitDir, nil)}
	removals, err := gone.compare(ctx, nil)
	if err != nil {
		return err
	}
	for _, s := range removals {
		if !p.forced && !s.yields() && !s.Before.same(made[s.key()]) {
			p.conflict(s)
		}
	}
	p.Steps = append(p.Steps, removals...)
	p.Removes = append(p.Removes, string(now.Dir))
	return nil
}

// planThings plans the undo of steps in a git directory that stays.
func (p *planner) planThings(ctx context.Context, now *reading, steps []Step) error {
	var moves []Step
	staged := sync.OnceValue(func() values { return now.staged(ctx) })
	for _, s := range steps {
		if s.Kind == kindObjects && s.Before.exists() { // no undo deletes objects again
			moves = append(moves, s.reversed())
		}
		if s.Kind == kindObjects || s.Kind == kindSetting || s.isSettingsFile() {
			continue
		}
		current, err := now.valueOf(ctx, s)
		if err != nil {
			return fmt.Errorf("read %s: %w", s.subject(), err)
		}
		move := s.reversed()
		switch {
		case current.same(s.After) && s.stages() && !p.movesHead && !staged()[s.Name].exists():
			// The old entry would now stage the reverse of that commit.
			p.Committed = append(p.Committed, string(s.Name))
			continue
		case current.same(s.After), current.same(s.Before) && p.resumed:
		case current.same(s.Before):
			continue
		case s.Kind == kindStash:
			var ok bool
			move.Before = current
			move.After, ok = stashAfterUndo(s, current)
			if !ok && !p.resumed && !p.forced {
				p.conflict(s)
			}
		case s.yields():
			continue
		case p.forced:
			move.Before, move.Gained, move.Lost = current, 0, 0
		default:
			p.conflict(s)
		}
		moves = append(moves, move)
	}
	p.Steps = append(p.Steps, moves...)
	return errors.Join(p.checkRoom(ctx, now, moves), p.planSettings(ctx, now, steps))
}

// prepareObjects checks that one repository's moves can get their objects, and saves those that they let go of.
func (p *planner) prepareObjects(ctx context.Context, moves []Step) error {
	current, err := p.current(moves[0].common())
	if err != nil || !current.existed() {
		return err
	}
	later := p.job.newReading(current.gitDir, current.files)
	if slices.Contains(p.Removes, string(current.Dir)) {
		later.files = nil
	} else {
		supply, err := p.job.newSupply(moves, p.carriers)
		if err == nil {
			err = supply.check(ctx)
		}
		if err != nil {
			return err
		}
		// The history that the undo brings back may not be in the repository yet. git passes over such tips.
		later.known[kindRef] = refsAfter(ctx, current, moves)
	}
	moves = slices.DeleteFunc(slices.Clone(moves), func(s Step) bool { return s.removes() && !s.exists() })
	carriers, err := (&pair{old: current, now: later}).saveFor(ctx, moves, p.pairs)
	if err != nil {
		return fmt.Errorf("save what the undo would remove from %s: %w", current.Dir, err)
	}
	p.Steps = append(p.Steps, carriers...)
	return nil
}

// refsAfter returns the refs of a git directory as they will be after some moves.
func refsAfter(ctx context.Context, now *reading, moves []Step) values {
	current, _ := now.values(ctx, kindRef) // if they are damaged, none keeps any history
	refs := values{}
	maps.Copy(refs, current)
	for _, s := range ofKind(moves, kindRef) {
		if s.Dir == now.Dir {
			refs[s.Name] = s.After
		}
	}
	return refs
}

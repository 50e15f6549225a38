package repo

import (
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
)

// checkRoom finds the refs and index entries made since whose names leave no room for one that comes back.
// git cannot have both a and a/b.
func (p *planner) checkRoom(ctx context.Context, now *reading, moves []Step) error {
	for _, k := range []kind{kindRef, kindIndex} {
		changed := ofKind(moves, k)
		if !slices.ContainsFunc(changed, func(s Step) bool { return !s.Before.exists() }) {
			continue
		}
		current, err := now.values(ctx, k)
		if err != nil {
			return err
		}
		others := maps.Clone(current)
		returning := values{}
		for _, s := range changed {
			delete(others, s.Name)
			returning[s.Name] = s.After
		}
		var blocking []text
		for name := range others {
			if returning.above(name) != "" {
				blocking = append(blocking, name)
			}
		}
		for name, v := range returning {
			if above := others.above(name); above != "" && v.exists() {
				blocking = append(blocking, above)
			}
		}
		slices.Sort(blocking)
		for _, name := range blocking {
			p.conflict(Step{gitDir: moves[0].gitDir, Kind: k, Name: name})
		}
	}
	return nil
}

// above returns the name of a thing that stands where name needs a folder, or "".
func (all values) above(name text) text {
	for folder := path.Dir(string(name)); folder != "." && folder != "/"; folder = path.Dir(folder) {
		if all[text(folder)].exists() {
			return text(folder)
		}
	}
	return ""
}

// checkBranches finds where the undo would leave a work tree on another commit than its files and index come from.
func (p *planner) checkBranches(ctx context.Context, steps []Step) error {
	if p.forced {
		return nil
	}
	changed := map[key]bool{}
	for _, s := range steps {
		changed[s.key()] = true
	}
	for _, group := range groupBy(steps, commonDir) {
		main, err := p.current(group[0].common())
		if err != nil {
			return err
		}
		if slices.Contains(p.Removes, string(main.Dir)) || !main.existed() {
			continue
		}
		if err := p.checkSwitches(ctx, main, group, changed); err != nil {
			return err
		}
		for _, dir := range append(main.children(), main.gitDir) {
			if dir.common().Dir != main.Dir || changed[key{dir.Dir, kindRef, "HEAD"}] {
				continue
			}
			if err := p.checkCheckedOut(ctx, dir); err != nil {
				return err
			}
		}
	}
	return nil
}

// checkChildren finds the work trees and submodules made since in a repository that is to be removed.
func (p *planner) checkChildren() {
	for _, s := range where(p.Steps, Step.removes) {
		for _, child := range s.children() {
			if !slices.Contains(p.Removes, string(child.Dir)) {
				p.conflict(Step{gitDir: child, Kind: kindRepository})
			}
		}
	}
}

// checkSwitches finds the branches that HEAD was switched from or to, and that someone else has moved since.
func (p *planner) checkSwitches(ctx context.Context, main *reading, steps []Step, changed map[key]bool) error {
	for _, s := range where(steps, Step.isHead) {
		if !s.Before.exists() || !s.After.exists() {
			continue // the work tree itself comes or goes
		}
		refs, err := main.values(ctx, kindRef)
		if err != nil {
			return err
		}
		for _, end := range []Value{s.Before, s.After} {
			branch := end.target()
			if branch != "" && !changed[s.branchKey(branch)] && refs.resolve(end) != end.Commit {
				p.conflict(Step{gitDir: s.gitDir, Kind: kindRef, Name: branch})
			}
		}
	}
	return nil
}

// checkCheckedOut finds out whether a work tree has since been switched to a branch that the undo moves.
func (p *planner) checkCheckedOut(ctx context.Context, dir gitDir) error {
	moved := where(p.Steps, func(s Step) bool {
		return s.isRefUnder(branchPrefix) && s.Dir == dir.common().Dir && s.CheckedOutIn == ""
	})
	if len(moved) == 0 {
		return nil
	}
	now, err := p.current(dir)
	if err != nil {
		return err
	}
	refs, err := now.values(ctx, kindRef)
	branch := refs["HEAD"].target()
	if slices.ContainsFunc(moved, func(s Step) bool { return s.Name == branch }) {
		dir.Top = now.top(ctx)
		p.Conflicts = append(p.Conflicts, fmt.Sprintf("HEAD (now on %s)%s", refName(branch), dir.suffix()))
	}
	return err
}

// findPushed names the commits that the steps of one repository put on a branch, and that a remote has got since.
func (p *planner) findPushed(ctx context.Context, steps []Step) error {
	var commits []string
	for _, s := range steps {
		commits = append(commits, s.Unpushed...)
	}
	now, err := p.current(steps[0].common())
	if err != nil || len(commits) == 0 || !now.existed() {
		return err
	}
	refs, err := now.values(ctx, kindRef)
	onRemotes := refs.objectsUnder(remotePrefix)
	if err != nil || len(onRemotes) == 0 {
		return err
	}
	db, err := now.scratch(func(name string) bool { return name == "shallow" || (isRefFile(name) && name != "HEAD") })
	if err != nil {
		return err
	}
	commits, err = db.present(ctx, commits)
	if err != nil || len(commits) == 0 {
		return err
	}
	unpushed, err := db.lines(ctx, append(excluding(onRemotes), commits...), "rev-list", "--ignore-missing", "--stdin")
	if err != nil {
		return err
	}
	var pushed []string
	for _, id := range slices.Backward(commits) {
		if !slices.Contains(unpushed, id) && !slices.Contains(pushed, id) {
			pushed = append(pushed, id)
		}
	}
	p.Pushed = append(p.Pushed, db.describePushed(ctx, pushed, steps[0].suffix())...)
	return nil
}

func (t tree) describePushed(ctx context.Context, commits []string, suffix string) []string {
	shown := commits[:min(len(commits), maxListed)]
	subjects := t.subjects(ctx, shown)
	var sentences []string
	for _, id := range shown {
		const format = "--format=%(if)%(symref)%(then)%(else)%(refname:lstrip=2)%(end)"
		remotes, err := t.lines(ctx, nil, "for-each-ref", format, "--contains", id, remotePrefix)
		if err != nil || len(remotes) == 0 {
			remotes = []string{"a remote"}
		}
		commit := Value{Commit: id, Subject: subjects[id]}.commit()
		sentences = append(sentences, fmt.Sprintf("commit %s is already on %s%s", commit, list(remotes), suffix))
	}
	if len(commits) > len(shown) {
		sentences = append(sentences, "more commits are already on a remote"+suffix)
	}
	return sentences
}

package daemon

import (
	"errors"
	"os"
	"path/filepath"
	"slices"

	"loopsh/gate/action"
	"loopsh/internal/git"
	"loopsh/internal/paths"
	"loopsh/sandbox/egress"
	"loopsh/sandbox/internal/backend"
	"loopsh/sandbox/internal/plan"
	"loopsh/sandbox/internal/workspace"
)

// A line is one that is under way.
type line struct {
	plan.Line
	// watch is nil if the line is unconfined or can write nothing.
	watch   *workspace.Watch
	refusal func() *egress.Refusal
}

func (l *line) unconfined() bool { return l.Needs.Has(action.Host) }

// The files that stand in for hidden ones and for a missing settings folder.
func (k *keeper) blankFile() string     { return filepath.Join(k.session.Folder(), "blank") }
func (k *keeper) blankSettings() string { return filepath.Join(k.session.Folder(), "settings") }

func (k *keeper) makeStandIns() error {
	return errors.Join(
		os.WriteFile(k.blankFile(), nil, 0o644),
		os.MkdirAll(k.blankSettings(), 0o755),
		// git clean would otherwise try to remove the folder, and fail.
		os.WriteFile(filepath.Join(k.blankSettings(), ".gitignore"), []byte("*\n"), 0o644),
	)
}

func (k *keeper) begin(p plan.Line, caller Session) (*line, Plan, error) {
	l := &line{Line: p, refusal: func() *egress.Refusal { return nil }}
	k.indexes.Git = git.Runner{Program: caller.Tools.Git, Home: p.Places.Home, State: p.Places.State, Env: caller.GitEnv}
	var answer Plan
	var err error
	if l.unconfined() || l.HostNetwork() {
		k.publish() // it reaches the session's servers as the host does
	}
	if l.unconfined() {
		// Nothing that was planted may be there for it to run.
		k.sweep(k.watches())
		k.tmp.Export(p)
	} else if answer, err = k.plan(l); err != nil {
		return nil, Plan{}, err
	}
	k.running = append(k.running, l)
	return l, answer, nil
}

func (k *keeper) plan(l *line) (Plan, error) {
	var answer Plan
	if k.gateway != nil && !l.HostNetwork() {
		access, err := k.gateway.Admit(l.Places.Root, l.Domains, l.LocalPorts)
		if err != nil {
			return Plan{}, err
		}
		answer.Proxy, l.refusal = access.Proxy, access.Refusal
	}
	v := k.surveyor.Survey(l.Line, k.indexes.Git)
	var frozen, borrowed []string
	var standIns []plan.Link
	if !backend.Seatbelt {
		borrowed = k.tmp.Import(l.Line)
	}
	if len(v.Openings) > 0 {
		v.Prepare()
		for _, top := range l.Places.Workspace() {
			if !v.Open(top) || backend.Seatbelt {
				continue
			}
			if path, empty := k.placeholders.Hold(top); empty {
				standIns = append(standIns, plan.Link{Path: path, Target: k.blankSettings()})
				for _, other := range k.watches() {
					other.Accept(func(found string) bool { return found == path })
				}
			}
		}
		l.watch, frozen = workspace.Start(v)
	}
	answer.Layout = v.Layout(frozen, borrowed, k.blankFile())
	answer.Layout.Tmp = k.tmp.Dir()
	if backend.Seatbelt {
		// A rule needs no placeholder.
		for _, top := range l.Places.Workspace() {
			answer.Layout.ReadOnly = append(answer.Layout.ReadOnly, workspace.SettingsFolder(top))
		}
		return answer, nil
	}
	if k.holder != nil {
		answer.Layout.Masks = slices.DeleteFunc(answer.Layout.Masks, k.holder.Inherits)
	}
	indexes, unseen, err := k.overlook(v, answer.Layout)
	answer.Layout.StandIn(append(standIns, indexes...))
	answer.Unseen = unseen
	mounts := plan.Outermost(slices.Concat(answer.Layout.Shown, answer.Layout.Writable))
	return answer, errors.Join(err, k.tmp.Prepare(answer.Layout.Scaffold(), mounts))
}

// overlook has git pass over the tracked files that l hides. It returns the
// indexes to show in place of real ones, and the files whose changes go unseen.
func (k *keeper) overlook(v *workspace.Survey, l plan.Layout) (indexes []plan.Link, unseen []string, err error) {
	hidden := map[git.Repo][]string{}
	for _, path := range l.Masked() {
		if !v.Places.InWorkspace(path) || k.indexes.Git.Program == "" {
			continue
		}
		if r, ok := git.Around(filepath.Dir(path)); ok && !plan.Under(l.Masked(), r.GitDir) && !git.InDotGit(filepath.Dir(path)) {
			hidden[r] = append(hidden[r], path)
		}
	}
	for r, files := range hidden {
		var done workspace.Overlooked
		if slices.ContainsFunc(v.Opened, func(opened git.Repo) bool { return paths.Within(opened.Common, r.GitDir) }) {
			// Without the marks, git add -A would stage hidden files as deleted.
			if done, err = k.indexes.Mark(r, files); err != nil {
				return nil, nil, err
			}
		} else if done, _ = k.indexes.Copy(r, files); done.Index != "" { // in a broken repository, git fails by itself
			indexes = append(indexes, plan.Link{Path: r.Index(), Target: done.Index})
		}
		unseen = append(unseen, done.Changed...)
	}
	return indexes, unseen, nil
}

func (k *keeper) end(l *line, e ending) {
	k.keepCovered()
	if l.watch != nil {
		k.sweep([]*workspace.Watch{l.watch}) // while it still counts among those that may write to a repository
	}
	k.running = slices.DeleteFunc(k.running, func(other *line) bool { return other == l })
	if backend.Seatbelt && e.Jobs && e.Group > 1 && !l.unconfined() {
		k.groups = append(k.groups, e.Group)
	}
	switch {
	case l.unconfined():
		if e.Jobs && e.Group > 1 {
			k.hostGroups = append(k.hostGroups, e.Group)
		}
		k.tmp.Settle(l.Line)
		for _, w := range k.watches() {
			w.Accept(func(path string) bool { return k.madeBy(l, path) })
		}
	case l.watch != nil:
		if e.Jobs && !slices.ContainsFunc(k.lingering, func(w *workspace.Watch) bool { return w.Covers(l.watch) }) {
			k.lingering = append(k.lingering, l.watch)
		} else {
			l.watch.Close()
		}
	}
	k.sweepLingering()
	k.unmark()
}

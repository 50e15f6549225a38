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
	"loopsh/sandbox/internal/private"
	"loopsh/sandbox/internal/workspace"
)

// A line is one that is under way.
type line struct {
	plan.Line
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
		l.watch = k.guard.Begin(k.surveyor.Survey(p, k.indexes.Git))
		k.tmp.Before(p)
	} else if answer, err = k.plan(l); err != nil {
		if l.watch != nil {
			k.guard.End(l.watch, false)
		}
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
	var borrowed []string
	var standIns []plan.Link
	if !backend.Seatbelt {
		borrowed = k.tmp.Before(l.Line)
	}
	if len(v.Openings) > 0 {
		v.Prepare()
	}
	l.watch = k.guard.Begin(v)
	frozen := l.watch.Protection().ReadOnly
	for _, top := range l.Places.Workspace() {
		path := workspace.SettingsFolder(top)
		if entries, err := os.ReadDir(path); err == nil && len(entries) == 0 && slices.Contains(frozen, path) {
			standIns = append(standIns, plan.Link{Path: path, Target: k.blankSettings()})
		}
	}
	answer.Layout = v.Layout(frozen, borrowed, k.blankFile())
	answer.Layout.Tmp = k.tmp.Dir()
	if backend.Seatbelt {
		return answer, nil
	}
	if k.holder != nil {
		answer.Layout.Masks = slices.DeleteFunc(answer.Layout.Masks, k.holder.Inherits)
	}
	indexes, unseen, err := k.overlook(v, answer.Layout)
	answer.Layout.StandIn(append(standIns, indexes...))
	answer.Unseen = unseen
	var points []private.MountPoint
	for _, path := range plan.Outermost(slices.Concat(answer.Layout.Shown, answer.Layout.Writable)) {
		point := private.MountPoint{Path: path}
		if !paths.IsFolder(path) {
			point.Kind = private.FilePoint
		}
		points = append(points, point)
	}
	return answer, errors.Join(err, k.tmp.Prepare(points))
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
	k.running = slices.DeleteFunc(k.running, func(other *line) bool { return other == l })
	if backend.Seatbelt && e.Jobs && e.Group > 1 && !l.unconfined() {
		k.groups = append(k.groups, e.Group)
	}
	if l.unconfined() {
		if e.Jobs && e.Group > 1 {
			k.hostGroups = append(k.hostGroups, e.Group)
		}
	}
	k.guard.End(l.watch, e.Jobs)
	k.unmark()
}

package daemon

import (
	"fmt"
	"slices"
	"time"

	"loopsh/gate/action"
	"loopsh/internal/git"
	"loopsh/sandbox/internal/gitview"
	"loopsh/sandbox/internal/plan"
	"loopsh/sandbox/internal/workspace"
)

// GitLockWait is how long the end of a line waits for a lock that the person's git holds.
const GitLockWait = 5 * time.Second

// viewCheckInterval is the least time between two looks at the views of lines that have ended.
const viewCheckInterval = time.Second

// openView makes the line's view of the git folder common.
func (d *daemon) openView(l *line, survey *workspace.Survey, common string) (workspace.GitView, error) {
	var trees []string
	for _, r := range survey.Opened {
		trees = append(trees, r.Top)
	}
	view, err := gitview.Open(d.indexes.Git, common, gitview.Line{
		Places: l.Places, Writable: survey.Openings, Granted: grantedIn(l, common), ReadOnly: survey.ReadOnly,
		Settings: l.Reach.GitSettings, Trees: trees, HidePasswords: plan.Under(l.Reach.HideSecretsIn, l.Places.Root),
	})
	if err != nil {
		return nil, err
	}
	l.views = append(l.views, view)
	l.start.Views = append(l.start.Views, view.Folder())
	for _, r := range survey.Opened {
		if !plan.Under([]string{common}, r.GitDir) || !l.watch.HasCopiesOf(r) {
			continue
		}
		if err := view.Refresh(r, func(index string) { l.watch.RefreshIndex(r, index) }); err != nil {
			return nil, err
		}
	}
	return view, nil
}

// grantedIn returns the line's write grants inside a git folder. One for a folder around it opens nothing there.
func grantedIn(l *line, common string) []string {
	return slices.DeleteFunc(l.Granted(action.WriteAccess), func(path string) bool {
		return !plan.Under([]string{common}, path)
	})
}

// startViews is called once the line has its plan.
func (l *line) startViews() error {
	var reachable []string
	for _, m := range l.layout.Mounts {
		switch m.Kind {
		case plan.Writable:
			reachable = append(reachable, m.Path)
		case plan.Private, plan.Staged, plan.GitView:
			reachable = append(reachable, m.Source)
		}
	}
	for _, view := range l.views {
		if err := view.Start(reachable); err != nil {
			return err
		}
	}
	return nil
}

// detachClones must come before the line's stages and /tmp are carried over, since a clone may be in those.
func (l *line) detachClones() {
	for _, view := range l.views {
		view.DetachClones()
	}
}

// applyViews does to the repositories what a line that has just ended did to its views.
// It reports whether all of that was applied, or put to the person.
func (d *daemon) applyViews(l *line, e ending) bool {
	whole := true
	for _, view := range l.views {
		if e.Jobs {
			view.Changed() // so that only what the jobs do from now on counts
		}
		failed, err := d.applyView(view, GitLockWait)
		switch {
		case err != nil:
			const format = "the line's changes to %s are not applied yet: %v; " +
				"loopsh keeps trying, so do not repeat them"
			d.tell(fmt.Sprintf(format, l.Places.Display(view.Repository()), err))
			d.waiting = append(d.waiting, view)
		case !e.Jobs:
			view.Close()
		}
		whole = whole && !failed && err == nil
	}
	if !e.Jobs {
		l.views = nil
	}
	return whole
}

func (d *daemon) applyView(view *gitview.View, lockWait time.Duration) (failed bool, err error) {
	outcome, err := view.Apply(lockWait, d.guard.HoldBack)
	d.tell(outcome.Notes...)
	return outcome.Failed, err
}

// releaseViews is for a line of which no process is left. settleViews applies them a last time.
func (d *daemon) releaseViews(l *line) {
	for _, view := range l.views {
		if !slices.Contains(d.waiting, view) {
			d.waiting = append(d.waiting, view)
		}
	}
	l.views = nil
}

// settleViews applies what jobs have changed in their views, and the views that had to wait.
func (d *daemon) settleViews() {
	began := time.Now()
	var inUse []*gitview.View
	for _, l := range d.lingering {
		inUse = append(inUse, l.views...)
	}
	for _, view := range inUse {
		if view.Changed() && !slices.Contains(d.waiting, view) {
			d.waiting = append(d.waiting, view)
		}
	}
	d.waiting = slices.DeleteFunc(d.waiting, func(view *gitview.View) bool {
		_, err := d.applyView(view, 0)
		if err == nil && !slices.Contains(inUse, view) {
			view.Close()
		}
		return err == nil
	})
	const pauseFactor = 20 // so that this takes little of the daemon's time
	d.nextViewCheck = time.Now().Add(max(viewCheckInterval, pauseFactor*time.Since(began)))
}

// recoverViews applies what the lines of killed daemons have left in the caller's workspace,
// and then checks what they did to protected files.
func (d *daemon) recoverViews(caller Session) {
	outcome, err := gitview.Recover(caller.Git(), caller.Places, 0, d.guard.HoldBack)
	d.tell(outcome.Notes...)
	if err != nil {
		d.noteOnce(err.Error())
	}
	d.guard.Recover(caller.Places.State)
}

// Git returns the Runner of the caller's git.
func (s Session) Git() git.Runner {
	return git.Runner{Program: s.Tools.Git, Home: s.Places.Home, State: s.Places.State, Env: s.GitEnv}
}

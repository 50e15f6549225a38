package workspace

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"loopsh/internal/git"
	"loopsh/internal/paths"
	"loopsh/sandbox/internal/plan"
)

// A sweep is one search for planted files.
type sweep struct {
	// ending is the line that has just ended, if one has.
	ending *Watch
	// patient leaves for a later sweep what may still be being written, unless it is urgent.
	patient bool
	// controlsOnly looks only into the opened repositories.
	controlsOnly bool
	// newBaseline has the next sweep judge by what the jobs do from now on.
	newBaseline bool
}

// sweep accepts or quarantines each finding. It returns how long it took to list them.
func (g *Guard) sweep(s sweep) (listing time.Duration) {
	if len(g.watches()) == 0 {
		return 0
	}
	g.killIfControlsAreOpen()
	// The order matters. A baseline comes before the listing that lacks a file, and
	// the activity that it is compared with comes after the listing that has it.
	next := g.baseline
	if s.newBaseline {
		next = g.takeBaseline()
	}
	// One planted file can keep another out of the list, and a job can plant as fast as it is swept.
	const maxRounds = 8
	for round, moved := 0, true; moved && round < maxRounds; round++ {
		start := time.Now()
		found := g.findings(s)
		listing = time.Since(start)
		moved = g.settle(s, found)
	}
	g.baseline = next
	return listing
}

// settle deals with the findings of one listing, and reports whether it has quarantined any.
func (g *Guard) settle(s sweep, found []finding) (moved bool) {
	now := sync.OnceValue(func() *activity { return readActivity(g.jobs) })
	accepted, suspects := g.accepted, g.suspects
	if !s.controlsOnly || suspects == nil { // what has gone is forgotten
		g.accepted, g.suspects = map[string]version{}, map[string]bool{}
	}
	for _, f := range found {
		current, suspected := versionOf(f.path), suspects[f.path]
		earlier, wasAccepted := accepted[f.path]
		switch {
		case wasAccepted && earlier.digest == current.digest,
			s.ending != nil && g.madeBy(s.ending, f),
			!suspected && g.baseline != nil && g.baseline.rulesOut(now(), f.path, earlier),
			g.broughtBack(f, current):
			g.accept(f, current)
		case g.mustWait(s, f, suspected):
			g.suspects[f.path] = true
		case g.madeByGit(f):
			g.accept(f, current)
		default:
			g.suspects[f.path] = true
			moved = g.take(f) || moved
		}
	}
	return moved
}

// accept takes a finding for the person's, for as long as it stays as it is.
func (g *Guard) accept(f finding, current version) {
	g.accepted[f.path] = current
	delete(g.suspects, f.path)
	delete(g.taken, f.path)
	for _, w := range g.watches() {
		if _, wasLink := w.links[f.path]; wasLink {
			w.forget(f.path)
		}
	}
}

// madeBy reports whether a finding is what a line was allowed to write, and not the work of a job.
func (g *Guard) madeBy(w *Watch, f finding) bool {
	reach := w.survey.Reach
	switch {
	case !w.unconfined():
		return w.grantsAllOf(f.path)
	case !plan.Under(reach.Repos, f.entry):
		return plan.Under(reach.Writes, f.path)
	}
	// The line named it, or git made the change.
	return slices.Contains(reach.Writes, f.path) || !mayExist(f.path) || filepath.Base(f.entry) == git.DotGit ||
		strings.Contains(f.path, "/"+git.DotGit+"/modules/") || g.indexes.CheckedOut(f.path)
}

// grantsAllOf reports whether path was granted, or is a folder with nothing in it but granted paths.
func (w *Watch) grantsAllOf(path string) bool {
	if w.mayWrite(path) {
		return true
	}
	leadsToGrant := slices.ContainsFunc(w.granted, func(granted string) bool { return paths.Within(path, granted) })
	if !leadsToGrant || !isRealFolder(path) {
		return false
	}
	entries, err := os.ReadDir(path)
	return err == nil && !slices.ContainsFunc(entries, func(entry fs.DirEntry) bool {
		return !w.grantsAllOf(filepath.Join(path, entry.Name()))
	})
}

// broughtBack reports whether the person has taken the file out of quarantine, by command or by hand.
func (g *Guard) broughtBack(f finding, current version) bool {
	byHand := func(q Quarantined) bool {
		return q.version == current && current.digest != "" && !mayExist(q.Kept)
	}
	return slices.ContainsFunc(g.taken[f.path], byHand) ||
		QuarantineIn(f.watch.survey.Places.State).wasRestored(f.path, current)
}

// mustWait reports whether a suspect is left where it is for now.
func (g *Guard) mustWait(s sweep, f finding, suspected bool) bool {
	foreground := false
	for _, w := range g.running {
		allowed := slices.ContainsFunc(w.granted, func(granted string) bool { return overlap(granted, f.path) })
		if w.unconfined() {
			allowed = plan.Under(w.survey.Reach.Writes, f.path) || plan.Under(w.survey.Reach.Repos, f.path)
		}
		if allowed && w != s.ending {
			return true // it may prove to be that line's work
		}
		foreground = foreground || (w.writes() && w.inForeground())
	}
	if !s.patient {
		return false
	}
	// A checkout writes its files before the index that shows them to be git's.
	if r, ok := g.closedRepoAround(f.path); ok && mayExist(r.Index()+".lock") {
		return true
	}
	// A scaffolder or a test would fail if its files vanished while it ran.
	return !f.urgent() && (foreground || !suspected)
}

// urgent reports whether a program that is already running may obey the file at any moment.
// Agents reload their settings, and editors and prompts run git unasked.
func (f finding) urgent() bool {
	v := f.watch.survey
	redirects := slices.Contains([]string{"commondir", "config.worktree"}, filepath.Base(f.entry))
	return redirects || v.inSettingsFolder(f.path) || v.inProjects(paths.ClaudeFolder, f.path)
}

// madeByGit reports whether a finding is what git, outside the sandbox, has put
// there: a file that it has checked out, or the pointer of a work tree that it lists.
func (g *Guard) madeByGit(f finding) bool {
	if filepath.Base(f.path) == git.DotGit {
		outer, ok := g.closedRepoAround(filepath.Join(f.watch.survey.Places.Root, git.DotGit))
		return ok && outer.HasWorktree(f.path)
	}
	r, ok := g.closedRepoAround(f.path)
	// An earlier line may have made the repository, and listed in its index a file that it meant to plant later.
	return ok && changeTime(r.Index()) >= changeTime(f.path) && g.indexes.CheckedOut(f.path)
}

// closedRepoAround returns the repository that holds path, if no confined process can write to it.
func (g *Guard) closedRepoAround(path string) (git.Repo, bool) {
	r, ok := git.Around(filepath.Dir(path))
	open := func(w *Watch) bool {
		writable := w.survey.Open(r.GitDir) && !plan.Under(w.protection.ReadOnly, r.GitDir)
		return writable || len(w.survey.Opened) > 0 || slices.ContainsFunc(w.granted, git.InDotGit)
	}
	return r, ok && !slices.ContainsFunc(g.watches(), open)
}

// take quarantines a finding, and reports whether anything has changed.
func (g *Guard) take(f finding) bool {
	v := f.watch.survey
	for _, w := range g.watches() {
		w.forget(f.path)
	}
	q, err := QuarantineIn(v.Places.State).take(v, f.path)
	switch {
	case err == nil:
		g.record(q)
		g.killIfPersistent(v, q.Path)
	case !errors.Is(err, fs.ErrNotExist):
		const format = "%s is protected and new, and could not be set aside (%v); do not trust it"
		g.note(fmt.Sprintf(format, v.Places.Display(f.path), err))
		return false
	}
	if f.plainConfig != "" {
		// Git works without the file too, so a failure loses only what the quarantine has.
		_ = inParent(v.Openings, f.path, func(parent *os.Root, name string) error {
			return createIn(parent, name, f.plainConfig)
		})
	}
	if f.oldLink.text != "" {
		g.putBackLink(f)
	}
	return err == nil
}

// record tells the agent and the person of what has gone into quarantine.
func (g *Guard) record(q Quarantined) {
	q.SessionDir = g.sessionDir
	g.taken[q.Path] = append(g.taken[q.Path], q)
	const format = "set aside %s, which a confined command may not create or replace " +
		`(the user can bring it back with "loopsh restore %s"); it is now %s`
	g.note(fmt.Sprintf(format, q.Places.Display(q.Path), q.ID, q.Places.Display(q.Kept)))
	if g.Report != nil {
		g.Report(q)
	}
}

func (g *Guard) putBackLink(f finding) {
	v := f.watch.survey
	err := inParent(v.Openings, f.path, func(parent *os.Root, name string) error {
		return parent.Symlink(f.oldLink.text, name)
	})
	if err != nil {
		return
	}
	g.note("put back the link " + v.Places.Display(f.path) + ", which a confined command may not change")
	for _, w := range g.watches() {
		w.known[f.path], w.links[f.path] = true, f.oldLink
	}
}

// killIfPersistent ends the jobs if path is planted again and again. Otherwise the file would be in
// force for much of the time, and would fill the quarantine.
func (g *Guard) killIfPersistent(v *Survey, path string) {
	limit := 20
	if v.inSettingsFolder(path) {
		limit = 2 // loopsh reads its settings just after a sweep
	}
	if len(g.taken[path]) >= limit {
		g.kill(v.Places.Display(path) + " came back after it was set aside")
	}
}

// killIfControlsAreOpen ends the jobs if one that may write a repository has lost the mount on its settings or hooks.
func (g *Guard) killIfControlsAreOpen() {
	for _, w := range g.watches() {
		if path := w.lostControl(); path != "" {
			g.kill(w.survey.Places.Display(path) + " was replaced, and they could have written to it")
		}
	}
}

func (g *Guard) kill(reason string) {
	if !g.jobs.Idle() {
		g.jobs.Kill()
		g.note("ended the session's background jobs: " + reason)
	}
}

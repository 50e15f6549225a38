package workspace

import (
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
	// controlsOnly looks only into the repositories that lines write in place, as they do where there are no mounts.
	controlsOnly bool
	// newBaseline has the next sweep judge by what the jobs do from now on.
	newBaseline bool
}

// sweep accepts or quarantines each finding. It returns how long it took to list them.
func (g *Guard) sweep(s sweep) (listing time.Duration) {
	defer g.reportHeld()
	if len(g.watches()) == 0 {
		return 0
	}
	// The order matters. A baseline comes before the listing that lacks a file, and
	// the activity that it is compared with comes after the listing that has it.
	next := g.baseline
	if s.newBaseline {
		next = g.takeBaseline()
	}
	for _, w := range g.watches() {
		if !s.controlsOnly {
			g.checkEdits(w, s)
		}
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
		case g.checkedOut(f), g.madeByGit(f):
			g.accept(f, current)
		default:
			g.suspects[f.path] = true
			moved = g.take(f, s) || moved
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

// anotherLineMayWrite reports whether a change at path may prove to be the work of a line that was allowed it.
func (g *Guard) anotherLineMayWrite(s sweep, path string) bool {
	return slices.ContainsFunc(g.running, func(w *Watch) bool {
		allowed := slices.ContainsFunc(w.granted, func(granted string) bool { return overlap(granted, path) })
		if w.unconfined() {
			allowed = plan.Under(w.survey.Reach.Writes, path) || plan.Under(w.survey.Reach.Repos, path)
		}
		return allowed && w != s.ending
	})
}

// mustWait reports whether a suspect is left where it is for now.
func (g *Guard) mustWait(s sweep, f finding, suspected bool) bool {
	if g.anotherLineMayWrite(s, f.path) || g.awaitsRepository(s, f.path) {
		return true
	}
	if !s.patient {
		return false
	}
	// A checkout writes its files before the index that shows them to be git's.
	if r, ok := g.closedRepoAround(f.path); ok && mayExist(r.Index()+".lock") {
		return true
	}
	foreground := slices.ContainsFunc(g.running, func(w *Watch) bool { return w.writes() && w.inForeground() })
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

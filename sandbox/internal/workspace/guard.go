package workspace

import (
	"path/filepath"
	"slices"
	"strings"

	"loopsh/gate/action"
	"loopsh/internal/fsutil"
	"loopsh/internal/git"
	"loopsh/sandbox/internal/plan"
)

// Jobs are the processes of a session's confined lines, and those that the lines have left running.
type Jobs interface {
	// Idle reports whether none is alive.
	Idle() bool
	// PIDs returns their numbers in Proc. It leaves out loopsh's own processes.
	PIDs() []int
	// Proc returns a /proc that lists them, or "" if there is none.
	Proc() string
	// Kill ends them all, and returns when they have gone.
	Kill()
}

// An Enforcement is the way in which a sandbox keeps a path read-only.
type Enforcement uint8

const (
	// ByMounts protects only what exists, and only until that is removed from outside.
	ByMounts Enforcement = iota
	// ByPaths holds for a path whatever is there, as Seatbelt's rules do.
	ByPaths
)

// A Guard keeps a session's confined lines from creating or changing protected files.
// It is not safe for concurrent use, and none of its methods waits for a person.
type Guard struct {
	jobs         Jobs
	indexes      *Indexes
	enforcement  Enforcement
	root         string
	placeholders Placeholders
	shelf        Shelf
	// running are the watches of the lines under way, and lingering those of lines that have left jobs.
	running, lingering []*Watch
}

// NewGuard returns the Guard of a session. Close it when the session's jobs have ended.
func NewGuard(sessionDir string, jobs Jobs, indexes *Indexes, enforcement Enforcement) *Guard {
	g := &Guard{jobs: jobs, indexes: indexes, enforcement: enforcement, placeholders: Placeholders{}}
	g.shelf.Taken, g.shelf.Spares = g.forget, g.gitsOwn
	return g
}

// Check deals with what jobs have planted. Call it before each line is judged.
func (g *Guard) Check() {
	g.keepCovered()
	g.sweepLingering()
}

// Begin starts to watch a line of any kind. Call End when it is over.
func (g *Guard) Begin(v *Survey) *Watch {
	g.root = v.Places.Root
	w := &Watch{survey: v}
	switch {
	case w.unconfined():
		g.sweep(g.watches()) // nothing that was planted may be there for it to run
	case len(v.Openings) > 0:
		var rules []string
		for _, top := range v.Places.Workspace() {
			if g.enforcement == ByPaths {
				rules = append(rules, SettingsFolder(top))
			} else if v.Open(top) {
				g.holdPlaceholder(top)
			}
		}
		w = start(v)
		w.protection.ReadOnly = append(w.protection.ReadOnly, rules...)
	}
	g.running = append(g.running, w)
	return w
}

func (g *Guard) holdPlaceholder(top string) {
	path, empty := g.placeholders.Hold(top)
	if !empty {
		return
	}
	for _, other := range g.watches() {
		other.Accept(func(found string) bool { return found == path })
	}
}

// End deals with what a line has planted. If it has left jobs, the watch goes on until they end.
func (g *Guard) End(w *Watch, jobsLeft bool) {
	g.keepCovered()
	if w.writes() {
		g.sweep([]*Watch{w}) // while it still counts among those that may write to a repository
	}
	g.running = slices.DeleteFunc(g.running, func(other *Watch) bool { return other == w })
	covered := func(other *Watch) bool { return other.Covers(w) }
	switch {
	case w.unconfined():
		for _, other := range g.watches() {
			other.Accept(func(path string) bool { return g.madeBy(w, path) })
		}
	case w.writes() && jobsLeft && !slices.ContainsFunc(g.lingering, covered):
		g.lingering = append(g.lingering, w)
	default:
		w.Close()
	}
	g.sweepLingering()
}

// Tick does what cannot wait for the next line. Call it several times a second.
func (g *Guard) Tick() {
	g.keepCovered()
	for _, w := range g.watches() {
		w.SweepRepos(&g.shelf)
	}
	if len(g.lingering) > 0 && g.jobs.Idle() {
		g.sweepLingering() // from here on, a new protected file is the person's
	}
}

// Notes returns what the agent has not been told yet.
func (g *Guard) Notes() []string { return g.shelf.Notes() }

// Pending reports whether Notes has anything to return.
func (g *Guard) Pending() bool { return g.shelf.Pending() }

// Close looks for planted files a last time, and removes the placeholders.
func (g *Guard) Close() {
	g.sweep(g.watches())
	g.placeholders.Release()
}

// watches returns one for every confined line that can write, and of which a process may be alive.
func (g *Guard) watches() []*Watch {
	return slices.DeleteFunc(slices.Concat(g.lingering, g.running), func(w *Watch) bool { return !w.writes() })
}

func (w *Watch) unconfined() bool { return w.survey.Needs.Has(action.Host) }
func (w *Watch) writes() bool     { return w.known != nil }

func (g *Guard) forget(path string) {
	for _, w := range g.watches() {
		w.Forget(path)
	}
}

// madeBy reports whether a guarded path that appeared during an unconfined line
// is that line's work, and not a job's: the line named it, or git made the change.
func (g *Guard) madeBy(w *Watch, path string) bool {
	reach := w.survey.Reach
	if !plan.Under(reach.Repos, path) {
		return plan.Under(reach.Writes, path)
	}
	return slices.Contains(reach.Writes, path) || fsutil.Stamp(path) == "" || filepath.Base(path) == git.DotGit ||
		strings.Contains(path, "/"+git.DotGit+"/modules/") || g.indexes.CheckedOut(path)
}

// gitsOwn reports whether a new guarded path is what git, outside the sandbox, has
// put there: a tracked file, unchanged, or the pointer of a worktree that it lists.
// That proves nothing while a confined line can write to a repository.
func (g *Guard) gitsOwn(path string) bool {
	if slices.ContainsFunc(g.watches(), (*Watch).Opens) {
		return false
	}
	if filepath.Base(path) == git.DotGit {
		outer, ok := git.Around(g.root)
		return ok && outer.HasWorktree(path)
	}
	return g.indexes.CheckedOut(path)
}

// keepCovered ends the session's processes if one of them has lost a mount that it must not be without.
func (g *Guard) keepCovered() {
	if g.enforcement == ByPaths {
		return
	}
	for _, w := range g.watches() {
		if path := w.Uncovered(); path != "" && !g.jobs.Idle() {
			g.jobs.Kill()
			g.shelf.Note("ended the session's background jobs: %s was replaced, and they could have written to it",
				w.survey.Places.Display(path))
		}
	}
}

func (g *Guard) sweep(watches []*Watch) {
	var spared []string // where unconfined lines are writing now
	for _, w := range g.running {
		if w.unconfined() {
			spared = slices.Concat(spared, w.survey.Reach.Writes, w.survey.Reach.Repos)
		}
	}
	for _, w := range watches {
		w.Sweep(&g.shelf, spared)
	}
}

// sweepLingering sweeps up after jobs, for the last time if they have all ended.
func (g *Guard) sweepLingering() {
	if len(g.lingering) == 0 {
		return
	}
	idle := g.jobs.Idle()
	g.sweep(g.lingering)
	if idle {
		for _, w := range g.lingering {
			w.Close()
		}
		g.lingering = nil
	}
}

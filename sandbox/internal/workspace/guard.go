package workspace

import (
	"slices"
	"time"

	"loopsh/gate/action"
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
//
// Where it can, it has the sandbox prevent that: see Watch.Protection. Elsewhere it looks for new protected
// files for as long as a line or a job could make one. A file that is provably the person's stays, and any
// other goes into quarantine.
//
// A Guard is not safe for concurrent use. None of its methods waits for a person.
type Guard struct {
	// Report, if set, is told of each file that goes into quarantine. It must not wait for a person.
	Report func(Quarantined)

	sessionDir   string
	jobs         Jobs
	indexes      *Indexes
	enforcement  Enforcement
	placeholders placeholders
	git          gitCache
	notes        []string
	// held collects what is held back from the line that is ending.
	held *Quarantined
	// kept are the protected files that it has removed, that git does not track, and that are still there.
	kept []string
	// running are the watches of the lines under way, and lingering those of lines that have left jobs.
	running, lingering []*Watch
	// nextFullSweep keeps Tick from using much processor time where a sweep has to walk the workspace.
	nextFullSweep time.Time

	// The rest is about the time since there was last nothing to watch.

	// baseline is what the jobs had done before the last full sweep. It is nil if that is unknown.
	baseline *activity
	// accepted are the person's new files. A job has no mount on them, so a change is judged again.
	accepted map[string]version
	// suspects are the new files that a confined process may have made.
	suspects map[string]bool
	// taken holds, for each path, what has gone into quarantine from there.
	taken map[string][]Quarantined
}

// NewGuard returns the Guard of a session, which keeps its records in sessionDir.
// Close it when the session's jobs have ended.
func NewGuard(sessionDir string, jobs Jobs, indexes *Indexes, enforcement Enforcement) *Guard {
	ReleasePlaceholders(sessionDir) // those of a daemon that was killed
	return &Guard{
		sessionDir: sessionDir, jobs: jobs, indexes: indexes, enforcement: enforcement,
		placeholders: placeholders{sessionDir: sessionDir},
		accepted:     map[string]version{}, taken: map[string][]Quarantined{},
	}
}

// NewRecoveryGuard returns a Guard that watches nothing, for a process that finishes the work of a killed daemon.
// It is for HoldBack and Recover. sessionDir may be empty.
func NewRecoveryGuard(sessionDir string, report func(Quarantined)) *Guard {
	return &Guard{Report: report, sessionDir: sessionDir}
}

// Check deals with what has been planted so far. Call it before each line is judged.
func (g *Guard) Check() {
	for _, w := range g.running {
		w.overtaken = true
	}
	g.sweepAndPrune(sweep{})
}

// Begin starts to watch a line of any kind. Call End when it is over.
func (g *Guard) Begin(v *Survey) *Watch {
	w := &Watch{survey: v, began: time.Now()}
	switch {
	case w.unconfined():
		g.sweep(sweep{}) // nothing that was planted may be there for it to run
	case len(v.Openings) > 0:
		g.protect(w)
		g.git.approved = append(g.git.approved, v.Reach.GitSettings...)
		g.baseline = nil
		if len(g.watches()) > 0 {
			w.earlierPIDs = g.jobs.PIDs()
		}
	}
	g.running = append(g.running, w)
	return w
}

// End deals with what a line has planted. If it has left jobs, the watch goes on until they end.
func (g *Guard) End(w *Watch, jobsLeft bool) {
	w.ended = true
	g.sweep(sweep{ending: w, newBaseline: jobsLeft || len(g.lingering) > 0})
	g.running = slices.DeleteFunc(g.running, func(other *Watch) bool { return other == w })
	covers := func(other *Watch) bool { return other.covers(w) }
	if w.writes() && jobsLeft && !slices.ContainsFunc(g.lingering, covers) {
		g.lingering = append(g.lingering, w)
	} else {
		g.drop(w)
	}
	if len(g.lingering) > 0 && g.jobs.Idle() {
		g.sweepAndPrune(sweep{})
	}
}

// Tick deals with what appears between one call and the next. Call it several times a second.
func (g *Guard) Tick() {
	const cheap, restFactor = 20 * time.Millisecond, 50
	start := time.Now()
	if start.Before(g.nextFullSweep) && !g.jobs.Idle() {
		g.sweep(sweep{patient: true, controlsOnly: true})
		return
	}
	listing := g.sweepAndPrune(sweep{patient: true, newBaseline: true})
	g.nextFullSweep = start.Add(restFactor * (listing - cheap))
}

// Notes returns what the agent has not been told yet.
func (g *Guard) Notes() []string {
	notes := g.notes
	g.notes = nil
	return notes
}

// Pending reports whether Notes has anything to return.
func (g *Guard) Pending() bool { return len(g.notes) > 0 }

// Close looks for planted files a last time, and removes the placeholders.
func (g *Guard) Close() {
	for _, w := range g.running {
		w.ended = true
	}
	g.sweep(sweep{})
	for _, w := range g.watches() {
		g.drop(w)
	}
	g.placeholders.close()
}

// note adds to what Notes will return.
func (g *Guard) note(text string) {
	const maxNotes = 20 // a job that plants in a loop must not flood the next line's output
	if len(g.notes) < maxNotes && !slices.Contains(g.notes, text) {
		g.notes = append(g.notes, text)
	}
}

// watches returns one for every confined line that can write, and of which a process may be alive.
func (g *Guard) watches() []*Watch {
	return slices.DeleteFunc(slices.Concat(g.lingering, g.running), func(w *Watch) bool { return !w.writes() })
}

// sweepAndPrune sweeps, and then drops the watches of jobs that have ended. From
// there on, a new protected file is the person's. It returns what sweep returns.
func (g *Guard) sweepAndPrune(s sweep) time.Duration {
	ended := len(g.lingering) > 0 && g.jobs.Idle()
	s.patient = s.patient && !ended
	listing := g.sweep(s)
	if ended {
		for _, w := range g.lingering {
			g.drop(w)
		}
		g.lingering = nil
	}
	if len(g.watches()) == 0 {
		g.baseline, g.suspects = nil, nil
		clear(g.accepted)
		clear(g.taken)
		g.git.approved = nil
	}
	return listing
}

func (w *Watch) unconfined() bool { return w.survey.Needs.Has(action.Host) }

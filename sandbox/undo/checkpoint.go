package undo

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"loopsh/internal/git"
	"loopsh/internal/paths"
	"loopsh/sandbox/undo/internal/snap"
)

// Work is a line, an edit or an undo that is about to start.
type Work struct {
	// ID is that of its row in the log. Line is stored as it is, so redact it first.
	ID, Line string
	// Session names the run of an agent that it belongs to. An undo belongs to none.
	Session string
	// Beyond says what it may do that undo does not cover, as in "ran unconfined", or is "".
	// Such work is recorded even if it changes no file, so that no undo passes over it unseen.
	Beyond string
	// Named are the absolute paths that it visibly changes. They are saved first,
	// and a file among them is saved even if it is ignored or outside the workspace.
	Named []string
	// Visits are the other absolute paths that it visibly reads or works in.
	Visits []string
	// OnlyNamed says that it changes nothing else, so that the workspace need not be scanned.
	OnlyNamed bool
	// Confined says that it runs in the sandbox with no write grant, and so cannot be what changed a protected path.
	Confined bool
}

// A Checkpoint is the state of the files before some work.
type Checkpoint struct {
	// Shortfall says why part of what should have been saved was not, or is "".
	Shortfall string
	// JobsUntil may be set before Finish, if the work has left processes running.
	// While the process with this id lives, what changes between lines is recorded too.
	JobsUntil int

	store *Store
	work  Work
	// began is when it was taken, on the clock of history.now.
	began  int64
	before *snap.Entry
	// lock tells other processes that the work is still running.
	lock *os.File
}

// Begin takes a checkpoint. If the process dies before Finish, the next use of the store finishes it.
func (s *Store) Begin(work Work) (*Checkpoint, error) {
	if err := checkID(work.ID); err != nil {
		return nil, err
	}
	unlock, err := s.lock()
	if err != nil {
		return nil, err
	}
	defer unlock()
	s.catchUp()
	if !work.OnlyNamed {
		os.Remove(s.jobsPath(snapshotSuffix)) // what changes from here on is this work's
	}
	h, err := s.history()
	if err != nil {
		return nil, err
	}
	var whyNotAll string
	work.Named, whyNotAll = s.savablePaths(work)
	c := &Checkpoint{store: s, work: work, began: h.now()}

	deadline := time.Now().Add(s.Limits.Budget)
	namedDeadline := time.Now().Add(s.Limits.MaxWait)
	named := newPathSet(work.Named)
	scan := snap.Scan{Scope: s.scope(work), Deadline: func(folder string) time.Time {
		if named.includes(folder) || named.ancestors[folder] {
			return namedDeadline
		}
		return deadline
	}}
	if !work.OnlyNamed {
		scan.Previous, _ = snap.Read(s.latestPath()) // without it, every file is read again
	}
	var changed bool
	c.before, changed = scan.Run()
	namedFiles, otherFiles := s.filesToSave(c.before, named)
	namedErr := s.objects.Save(namedFiles, namedDeadline)
	otherErr := s.objects.Save(otherFiles, deadline)
	c.Shortfall = cmp.Or(s.shortfall(c.before, cmp.Or(namedErr, otherErr)), whyNotAll)
	if err := c.persist(changed || len(namedFiles)+len(otherFiles) > 0); err != nil {
		return nil, err
	}
	return c, nil
}

// savablePaths returns those of the work's named paths that naming gets saved. If something that
// matters is left out, shortfall says why. Paths in /tmp, devices and the kernel's files do not matter.
func (s *Store) savablePaths(work Work) (named []string, shortfall string) {
	for _, path := range work.Named {
		kernel := paths.Within("/dev", path) || paths.Within("/proc", path) || paths.Within("/sys", path)
		belowGit, _ := git.BelowDotGit(path)
		gitEntry, _, _ := strings.Cut(belowGit, "/")
		switch {
		case !filepath.IsAbs(path), path == s.places.Root:
		case kernel && !s.places.Writable(path), !work.OnlyNamed && s.places.InTmp(path):
		case s.places.Credential(path):
			shortfall = s.places.Display(path) + " is in a credential store, of which no copy is made"
		case !slices.Contains([]string{"", "config", "hooks", "info"}, gitEntry):
			shortfall = s.places.Display(path) + " " + snap.GitInternal.String()
		default:
			named = append(named, path)
		}
	}
	if !work.OnlyNamed && !s.places.Writable(s.places.Root) {
		shortfall = "the workspace holds the home folder, so only the files that the line names were saved"
	}
	return named, shortfall
}

// Finish records what has changed since the checkpoint. If nothing has, the
// change has no Files and is not kept.
func (c *Checkpoint) Finish() (Change, error) {
	defer c.lock.Close()
	unlock, err := c.store.lock()
	if err != nil {
		return Change{}, err
	}
	defer unlock()
	c.store.recordExpectedEdits() // or an edit that has just been made would count as this work's
	return c.finish(c.Shortfall)
}

// Drop takes the place of Finish for work that did not start.
func (c *Checkpoint) Drop() {
	defer c.lock.Close()
	_ = c.store.removeRunning(c.work.ID) // what is left is finished like a killed line's
}

// finish is Finish for a store that is locked already.
func (c *Checkpoint) finish(caveat string) (Change, error) {
	change, after, err := c.record(caveat)
	if err != nil {
		return Change{}, err
	}
	if err := c.store.removeRunning(c.work.ID); err != nil || c.work.OnlyNamed {
		return change, err
	}
	return change, c.store.watchJobs(after, c.JobsUntil)
}

// record adds what has changed to the history. It returns that, and the snapshot of the files as they are now.
func (c *Checkpoint) record(caveat string) (Change, *snap.Entry, error) {
	s := c.store
	deadline := time.Now().Add(s.Limits.MaxWait)
	after, _ := snap.Scan{
		Scope: s.scope(c.work), Previous: c.before, SameScope: true,
		Deadline: func(string) time.Time { return deadline },
	}.Run()
	pairs := snap.Compare(c.before, after)
	s.saveNewContents(pairs)
	unrecorded := Change{ID: c.work.ID, Line: c.work.Line}
	steps := c.steps(pairs)
	if len(steps) == 0 {
		return unrecorded, after, nil
	}
	h, err := s.history()
	if err != nil {
		return unrecorded, after, err
	}
	steps, others := c.splitByTree(c.withoutConcurrent(h, steps))
	if len(others) > 0 {
		apart := record{Caveat: otherTreeCaveat, Steps: others, Began: c.began}
		if _, err := s.add(h, newJobID(), "", apart); err != nil {
			return unrecorded, after, err
		}
		if h, err = s.history(); err != nil {
			return unrecorded, after, err
		}
	}
	if len(steps) == 0 {
		return unrecorded, after, nil
	}
	r := record{
		Line: c.work.Line, Session: c.work.Session, Beyond: c.work.Beyond, Caveat: caveat, Steps: steps, Began: c.began,
	}
	if caveat == killedCaveat {
		named := newPathSet(c.work.Named)
		r.Mixed = slices.ContainsFunc(steps, func(st step) bool { return !named.includes(string(st.Path)) })
	}
	change, err := s.add(h, c.work.ID, "", r)
	return change, after, err
}

// saveNewContents saves what the changed files hold now, as far as time and space allow.
// What it misses cannot be shown in a diff, but undo saves it before it replaces it.
func (s *Store) saveNewContents(pairs []snap.Pair) {
	var files []snap.PendingFile
	for _, pair := range pairs {
		pending := pair.After.Skipped == snap.NotSavedYet && !pair.After.IsFolder()
		if pending && (pair.Before.Saved() || !pair.Before.SameFile(pair.After.State)) {
			files = append(files, snap.PendingFile{Folder: filepath.Dir(pair.Path), Entry: pair.After})
		}
	}
	if len(files) > 0 {
		files, _ = fitInto(files, min(s.Limits.perWork(), s.freeSpace()))
		_ = s.objects.Save(files, time.Now().Add(s.Limits.Budget))
	}
}

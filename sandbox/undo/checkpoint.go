package undo

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"loopsh/internal/paths"
	"loopsh/sandbox/undo/internal/scope"
	"loopsh/sandbox/undo/internal/snap"
)

// Work is a line, an edit or an undo that is about to start.
type Work struct {
	// ID is that of its row in the log. Line is stored as it is, so redact it first.
	ID, Line string
	// Named are the absolute paths that it visibly changes. They are saved first,
	// and a file among them is covered even if it is ignored or outside the workspace.
	Named []string
	// OnlyNamed says that it changes nothing else, so that the workspace need not be looked at.
	OnlyNamed bool
	// Confined says that it runs in the sandbox, and so cannot be what changed a protected path.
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
	// began orders it among the records.
	began  int64
	before *snap.Entry
	// held tells other processes that the work is still going on.
	held *os.File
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
	defer s.tidy()
	if s.recover(); !work.OnlyNamed {
		os.Remove(s.betweenPath(snapshotSuffix)) // what changes from here on is this work's
	}
	h, err := s.history()
	if err != nil {
		return nil, err
	}
	var unnamed string
	work.Named, unnamed = s.nameable(work)
	c := &Checkpoint{store: s, work: work, began: h.now()}

	budget, patience := time.Now().Add(s.Limits.Budget), time.Now().Add(s.Limits.MaxWait)
	named := setOf(work.Named)
	scan := snap.Scan{FileSize: s.Limits.File, Deadline: func(folder string) time.Time {
		if named.covers(folder) || named.above[folder] {
			return patience
		}
		return budget
	}}
	if !work.OnlyNamed {
		scan.Known, _ = snap.Read(s.latestPath()) // without it, every file is read again
	}
	var news bool
	c.before, news = scan.Run(c.top())
	urgent, rest := s.unsaved(c.before, named)
	err = cmp.Or(s.objects.Save(urgent, patience), s.objects.Save(rest, budget))
	c.Shortfall = cmp.Or(s.shortfall(c.before, err), unnamed)
	if err := c.keep(news || len(urgent)+len(rest) > 0); err != nil {
		return nil, err
	}
	return c, nil
}

// nameable returns the named paths that naming can get saved, and says why one of
// the rest cannot be. What a line does to /tmp or a device goes unsaid.
func (s *Store) nameable(work Work) (named []string, shortfall string) {
	for _, path := range work.Named {
		system := slices.ContainsFunc([]string{"/dev", "/proc", "/sys"}, func(dir string) bool { return paths.Within(dir, path) })
		_, inGit, _ := strings.Cut(path, "/.git/")
		switch inGit, _, _ = strings.Cut(inGit, "/"); {
		case !filepath.IsAbs(path), path == s.places.Root, system && !s.places.Writable(path), !work.OnlyNamed && s.places.InTmp(path):
		case s.places.Credential(path):
			shortfall = s.places.Display(path) + " is in a credential store, of which no copy is made"
		case !slices.Contains([]string{"", "config", "hooks", "info"}, inGit):
			shortfall = s.places.Display(path) + " " + scope.Repository.String()
		default:
			named = append(named, path)
		}
	}
	if !work.OnlyNamed && !s.places.Writable(s.places.Root) {
		shortfall = "the workspace holds the home folder, so only the files that the line names were saved"
	}
	return named, shortfall
}

func (c *Checkpoint) top() *scope.Folder {
	covered := c.store.scope()
	if c.work.OnlyNamed {
		covered.Trees = nil
	}
	return covered.Top(c.work.Named)
}

// Finish records what has changed since the checkpoint. If nothing has, the
// change has no Files and is not kept.
func (c *Checkpoint) Finish() (Change, error) {
	defer c.held.Close()
	unlock, err := c.store.lock()
	if err != nil {
		return Change{}, err
	}
	defer unlock()
	defer c.store.tidy()
	return c.finish("")
}

// Drop takes the place of Finish for work that did not start.
func (c *Checkpoint) Drop() {
	defer c.held.Close()
	_ = c.store.drop(c.work.ID) // what is left is finished like a killed line's
}

func (c *Checkpoint) finish(caveat string) (Change, error) {
	change, after, err := c.record(cmp.Or(caveat, c.Shortfall))
	if err != nil {
		return Change{}, err
	}
	s := c.store
	if err = s.drop(c.work.ID); err == nil && !c.work.OnlyNamed {
		err = s.watchJobs(after, c.JobsUntil)
	}
	return change, err
}

// record adds what has changed to the history, and returns it with the snapshot that shows it.
func (c *Checkpoint) record(caveat string) (Change, *snap.Entry, error) {
	s := c.store
	patience := time.Now().Add(s.Limits.MaxWait)
	scan := snap.Scan{Known: c.before, Follow: true, FileSize: s.Limits.File, Deadline: func(string) time.Time { return patience }}
	after, _ := scan.Run(c.top())
	pairs := snap.Compare(c.before, after)
	var jobs []snap.Job
	for _, pair := range pairs {
		if e := pair.After; e.Gap == scope.Late && !e.IsFolder() && (pair.Before.Saved() || !pair.Before.SameFile(e.State)) {
			jobs = append(jobs, snap.Job{Folder: filepath.Dir(pair.Path), Entry: e})
		}
	}
	if len(jobs) > 0 {
		jobs, _ = fitting(jobs, min(s.Limits.Store/4, s.diskRoom()))
		// What is not saved now cannot be shown, but undo saves it before it replaces it.
		_ = s.objects.Save(jobs, time.Now().Add(s.Limits.Budget))
	}
	change := Change{ID: c.work.ID, Line: c.work.Line}
	steps := c.steps(pairs)
	if len(steps) == 0 {
		return change, after, nil
	}
	h, err := s.history()
	if steps = c.own(h, steps); err == nil && len(steps) > 0 {
		named := setOf(c.work.Named)
		mixed := caveat == killed && slices.ContainsFunc(steps, func(st step) bool { return !named.covers(string(st.Path)) })
		change, err = s.add(h, c.work.ID, "", record{Line: c.work.Line, Caveat: caveat, Mixed: mixed, Steps: steps, Began: c.began})
	}
	return change, after, err
}

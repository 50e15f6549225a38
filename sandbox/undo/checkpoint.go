package undo

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"loopsh/internal/git"
	"loopsh/internal/paths"
	"loopsh/sandbox/undo/internal/repo"
	"loopsh/sandbox/undo/internal/snap"
)

// Work is a line, an edit or an undo that is about to start.
type Work struct {
	// ID is that of its row in the log. Line is stored as it is, so redact it first.
	ID, Line string
	// Session names the run of an agent that it belongs to. An undo belongs to none.
	Session string
	// Owner is the id of that agent's process.
	Owner int
	// UnseenEdits says that the agent's own file tools are not reported. While
	// its Owner lives, what changes between lines is then taken for the session's work.
	UnseenEdits bool
	// Beyond says what it may do that undo does not cover, as in "ran unconfined", or is "".
	// Such work is recorded even if it changes no file, so that no undo passes over it unseen.
	Beyond string
	// Named are the absolute paths that it visibly changes. A file among them is saved wherever it is.
	Named []string
	// Granted are the paths outside the workspace that it may write. A folder among them is saved whole.
	Granted []string
	// Visits are the other absolute paths that it visibly reads or works in.
	Visits []string
	// Repos are the folders whose repositories it may write or create.
	Repos []string
	// OnlyNamed says that it changes nothing else, so that the workspace need not be scanned.
	OnlyNamed bool
	// Confined says that it runs in the sandbox with neither a write grant nor the repo need,
	// and so cannot be what changed a protected path.
	Confined bool
}

// A Checkpoint is the state of the files before some work.
type Checkpoint struct {
	// Unsaved covers all that should have been saved and was not. The work must not change it unasked.
	Unsaved []Unsaved
	// Shortfall says what is missing, or is "". That includes what undo never saves, if the work names it.
	Shortfall string
	// Jobs may be set before Finish, if the work has left processes running.
	// While the work's Owner lives, any use of the store then records what they do.
	Jobs bool

	store  *Store
	work   Work
	before view
	repos  repo.State
	// lock tells other processes that the work is still running.
	lock *os.File
}

// Begin takes a checkpoint, however long that takes. If the process dies meanwhile, the next goes on from
// there. If it dies before Finish, the next use of the store finishes the checkpoint.
func (s *Store) Begin(work Work) (*Checkpoint, error) {
	if err := checkID(work.ID); err != nil {
		return nil, err
	}
	unlock, err := s.lock()
	if err != nil {
		return nil, err
	}
	defer unlock()
	work = withNamedRepos(work)
	var neverSaved string
	work.Named, neverSaved = s.savablePaths(work)
	work.Granted = s.savableFolders(work.Granted)
	if neverSaved != "" {
		work.Beyond = cmp.Or(work.Beyond, "named a file that undo does not keep: "+neverSaved)
	}
	c := &Checkpoint{store: s, work: work}
	if work.OnlyNamed {
		s.catchUp()
		s.recordKilledUndos("")
		c.before.Time = s.now()
		c.before.Snapshot, err = s.scan(scan{scope: c.scope()})
	} else {
		err = c.saveWorkspace()
	}
	if err == nil {
		c.Unsaved, err = s.unsavedIn(s.listings, c.before.Snapshot)
	}
	if err == nil {
		c.Shortfall = cmp.Or(s.Describe(c.Unsaved), neverSaved)
		c.captureRepos()
		err = c.persist()
	}
	if err != nil {
		return nil, err
	}
	return c, nil
}

func (c *Checkpoint) scope() snap.Scope {
	trees := slices.Concat(plainPaths(c.before.Trees), plainPaths(c.before.MovedIn), c.work.Granted)
	return c.store.scope(trees, c.work.Named)
}

// saveWorkspace takes the snapshot of a checkpoint that is not OnlyNamed, and makes it the latest.
func (c *Checkpoint) saveWorkspace() error {
	s := c.store
	s.finishAbandoned()
	trees := s.trees()
	changed, token := s.changesSince(s.state.Latest, trees)
	if s.recordBetweenLines(c.work, changed, token) && slices.Equal(plainPaths(s.state.Latest.Trees), trees) {
		changed = nil
	}
	c.before = view{Token: token, Trees: toJSONPaths(trees), MovedIn: stillThere(s.state.Latest.MovedIn), Time: s.now()}
	rules, started, told := s.gitRules(), time.Now(), false
	plan := scan{
		scope: c.scope(), previous: s.state.Latest.Snapshot,
		changed: slices.Concat(changed, c.work.Named, c.work.Granted),
		// Where a .gitignore has changed, the scan finds that out too late.
		recheck: rules != s.state.Rules || slices.ContainsFunc(changed, mayHoldIgnoreFile),
	}
	if token.Clock != s.state.Boot { // a power cut may have cost the newest copies
		plan.changed, plan.checkCopies = []string{"/"}, true
	}
	plan.goOn = func(partial snap.Snapshot) bool {
		c.before.Snapshot = partial
		s.state.Latest = c.before
		_ = s.writeState() // it only keeps the progress
		if !told && s.Slow != nil && time.Since(started) >= s.Limits.Pass {
			told = true
			s.Slow(partial.Totals().Pending)
		}
		return true
	}
	snapshot, err := s.scan(plan)
	if errors.Is(err, snap.ErrDamaged) {
		plan.previous = snap.Snapshot{}
		snapshot, err = s.scan(plan)
	}
	if err != nil {
		return err
	}
	c.before.Snapshot = snapshot
	s.state.Latest, s.state.Rules, s.state.Boot = c.before, rules, token.Clock
	s.noteSession(c.work)
	return nil
}

func mayHoldIgnoreFile(path string) bool { return path == "/" || filepath.Base(path) == git.IgnoreFile }

// savablePaths returns those of the work's named paths that naming gets saved. If something that
// matters is left out, shortfall says why. Paths in /tmp, devices and the kernel's files do not matter.
func (s *Store) savablePaths(work Work) (named []string, shortfall string) {
	for _, path := range work.Named {
		kernel := paths.Within("/dev", path) || paths.Within("/proc", path) || paths.Within("/sys", path)
		belowGit, _ := git.BelowDotGit(path)
		gitEntry, _, _ := strings.Cut(belowGit, "/")
		switch {
		case !filepath.IsAbs(path), paths.Within(path, s.places.Root):
		case kernel && !s.places.Writable(path), !work.OnlyNamed && s.places.InTmp(path):
		case s.places.Credential(path):
			shortfall = s.places.Display(path) + " is in a credential store, of which no copy is made"
		case !slices.Contains([]string{"", "config", "hooks", "info"}, gitEntry):
			shortfall = s.places.Display(path) + " " + snap.GitInternal.String()
		default:
			named = append(named, path)
		}
	}
	return named, shortfall
}

// savableFolders returns those of some granted paths that are to be saved like the workspace.
func (s *Store) savableFolders(granted []string) []string {
	p := s.places
	return slices.DeleteFunc(slices.Clone(granted), func(path string) bool {
		elsewhere := p.InTmp(path) || p.InOtherTmp(path) || p.InKernelFolder(path) || p.HomeCache(path)
		return elsewhere || p.Writable(path) || paths.Within(path, p.Home) || p.Credential(path) || git.InDotGit(path)
	})
}

package undo

import (
	"cmp"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"loopsh/internal/fsutil"
	"loopsh/internal/git"
	"loopsh/internal/paths"
	"loopsh/sandbox/internal/fsmonitor"
	"loopsh/sandbox/undo/internal/snap"
)

// trees returns the folders that confined lines can write, less those that hold only temporary files and caches.
func (s *Store) trees() []string {
	return slices.DeleteFunc(s.places.WritableFolders(), func(dir string) bool {
		temporary := slices.Contains([]string{"/tmp", "/var/tmp", "/private/tmp", "/private/var/tmp"}, dir)
		kernel := paths.Within("/dev", dir) || paths.Within("/proc", dir) || paths.Within("/sys", dir)
		return !s.places.InWorkspace(dir) && (temporary || kernel || s.places.HomeCache(dir))
	})
}

func (s *Store) scope(trees, named []string) snap.Scope {
	return snap.Scope{Places: s.places, Trees: trees, Named: named, GitTimeout: s.Limits.MaxWait / 3}
}

// changesSince returns the paths of some trees that may differ from a view, and the token for the next one.
func (s *Store) changesSince(v view, trees []string) (changed []string, now fsmonitor.Token) {
	var answer fsmonitor.Answer
	if s.Monitor != nil && len(trees) > 0 {
		answer = s.Monitor(fsmonitor.Query{Trees: trees, Since: v.Token})
	}
	if answer.Now.Clock == "" {
		answer.Now = fsmonitor.Now()
	}
	if !answer.Known || !slices.Equal(plainPaths(v.Trees), trees) {
		return []string{"/"}, answer.Now
	}
	return answer.Paths, answer.Now
}

// gitRules returns a text that changes with the files, other than a .gitignore, that say what is tracked or ignored.
func (s *Store) gitRules() string {
	var files []string
	for _, dir := range s.places.Workspace() {
		if repo, ok := git.At(cmp.Or(git.Top(dir), dir)); ok {
			files = append(files, repo.Index(), filepath.Join(repo.Common, "info", "exclude"))
		}
	}
	return "checked\n" + fsutil.Stamp(files...)
}

// A scan brings a snapshot up to date in passes. Each saves for a short time, and source goes before bulk.
type scan struct {
	scope    snap.Scope
	previous snap.Snapshot
	changed  []string
	// These are those of snap.Scan.
	sameScope, recheck, checkCopies bool
	writer                          snap.Writer
	// goOn is called with each snapshot that still has files to save. If it is nil or returns true, another follows.
	goOn func(snap.Snapshot) bool
}

// scan returns the new snapshot. The store must be locked.
func (s *Store) scan(plan scan) (snap.Snapshot, error) {
	current, changed, sourceFirst := plan.previous, snap.NewPathTree(plan.changed...), true
	lastLook := s.state.Latest.Time
	for {
		saver := &snap.Saver{
			Objects: s.objects, Budget: s.budget(s.state.Size, current), SourceFirst: sourceFirst, Time: s.Limits.Pass,
			LastLook: lastLook,
		}
		pass := &snap.Scan{
			Listings: s.listings, Saver: saver, Scope: plan.scope, Previous: current, Changed: changed,
			SameScope: plan.sameScope, Recheck: plan.recheck, CheckCopies: plan.checkCopies, Writer: plan.writer,
		}
		next, err := pass.Run()
		if pass.NeedsRecheck() && plan.sameScope {
			s.state.Rules = ""
		}
		if err != nil || next.Totals().Pending == 0 || (plan.goOn != nil && !plan.goOn(next)) {
			return next, err
		}
		s.showProgress()
		current, changed, plan.recheck = next, nil, false
		sourceFirst = sourceFirst && saver.OutOfTime()
	}
}

// writerOf returns the snap.Writer for what has changed during a checkpoint's work.
func (c *Checkpoint) writerOf() snap.Writer {
	if c.work.OnlyNamed {
		return snap.Writer{}
	}
	writer := snap.Writer{LineBegan: time.Unix(0, c.before.Time)}
	if latest := c.store.state.Latest; latest.Time != c.before.Time {
		var mu sync.Mutex
		find := c.store.listings.Finder(latest.Snapshot)
		writer.SavedMeanwhile = func(path string) bool {
			mu.Lock()
			defer mu.Unlock()
			return find(path).Saved()
		}
	}
	return writer
}

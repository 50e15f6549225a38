package daemon

import (
	"path/filepath"
	"slices"
	"strings"

	"loopsh/gate/action"
	"loopsh/internal/fsutil"
	"loopsh/internal/git"
	"loopsh/sandbox/internal/backend"
	"loopsh/sandbox/internal/plan"
	"loopsh/sandbox/internal/workspace"
)

// watches returns one for every line of which a process may be alive.
func (k *keeper) watches() []*workspace.Watch {
	all := slices.Clone(k.lingering)
	for _, l := range k.running {
		if l.watch != nil {
			all = append(all, l.watch)
		}
	}
	return all
}

func (k *keeper) forget(path string) {
	for _, w := range k.watches() {
		w.Forget(path)
	}
}

// madeBy reports whether a guarded path that appeared during an unconfined line
// is that line's work, and not a job's: the line named it, or git made the change.
func (k *keeper) madeBy(l *line, path string) bool {
	if !plan.Under(l.Reach.Repos, path) {
		return plan.Under(l.Reach.Writes, path)
	}
	return slices.Contains(l.Reach.Writes, path) || fsutil.Stamp(path) == "" || filepath.Base(path) == git.DotGit ||
		strings.Contains(path, "/"+git.DotGit+"/modules/") || k.indexes.CheckedOut(path)
}

// gitsOwn reports whether a new guarded path is what git, outside the sandbox, has
// put there: a tracked file, unchanged, or the pointer of a worktree that it lists.
// That proves nothing while a confined line can write to a repository.
func (k *keeper) gitsOwn(path string) bool {
	if slices.ContainsFunc(k.watches(), (*workspace.Watch).Opens) {
		return false
	}
	if filepath.Base(path) == git.DotGit {
		outer, ok := git.Around(k.session.Places.Root)
		return ok && outer.HasWorktree(path)
	}
	return k.indexes.CheckedOut(path)
}

// keepCovered ends the session's processes if one of them has lost a mount that it must not be without.
func (k *keeper) keepCovered() {
	if backend.Seatbelt {
		return // its rules go by path
	}
	for _, w := range k.watches() {
		if path := w.Uncovered(); path != "" && !k.idle() {
			k.release()
			k.shelf.Note("ended the session's background jobs: %s was replaced, and they could have written to it", k.session.Places.Display(path))
		}
	}
}

// spared returns where unconfined lines are writing now.
func (k *keeper) spared() []string {
	var paths []string
	for _, l := range k.running {
		if l.unconfined() {
			paths = slices.Concat(paths, l.Reach.Writes, l.Reach.Repos)
		}
	}
	return paths
}

func (k *keeper) sweep(watches []*workspace.Watch) {
	for _, w := range watches {
		w.Sweep(&k.shelf, k.spared())
	}
}

// sweepLingering sweeps up after jobs, for the last time if they have all ended.
func (k *keeper) sweepLingering() {
	if len(k.lingering) == 0 {
		return
	}
	idle := k.idle()
	k.sweep(k.lingering)
	if idle {
		for _, w := range k.lingering {
			w.Close()
		}
		k.lingering = nil
	}
}

func (k *keeper) unmark() {
	if !slices.ContainsFunc(k.running, func(l *line) bool { return l.Needs.Has(action.Repo) && !l.unconfined() }) {
		k.indexes.Unmark()
	}
}

// attend does what cannot wait for the next line.
func (k *keeper) attend() {
	k.keepCovered()
	k.hostGroups = slices.DeleteFunc(k.hostGroups, ended) // before another process can get the number
	k.publish()
	k.unmark()
	for _, w := range k.watches() {
		w.SweepRepos(&k.shelf)
	}
	if len(k.lingering) > 0 && k.idle() {
		k.sweepLingering() // from here on, a new protected file is the person's
	}
}

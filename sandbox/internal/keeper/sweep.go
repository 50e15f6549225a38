package keeper

import (
	"path/filepath"
	"slices"
	"strings"

	"loopsh/gate/action"
	"loopsh/sandbox/internal/layout"
	"loopsh/sandbox/internal/tree"
	"loopsh/sandbox/internal/watch"
)

// watches returns one for every line of which a process may be alive.
func (k *keeper) watches() []*watch.Watch {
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
	if !layout.Under(l.Reach.Repos, path) {
		return layout.Under(l.Reach.Writes, path)
	}
	return slices.Contains(l.Reach.Writes, path) || tree.Stamp(path) == "" || filepath.Base(path) == ".git" ||
		strings.Contains(path, "/.git/modules/") || k.indexes.CheckedOut(path)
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

func (k *keeper) sweep(watches []*watch.Watch) {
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
	k.publish()
	k.unmark()
	for _, w := range k.watches() {
		w.SweepRepos(&k.shelf)
	}
	if len(k.lingering) > 0 && k.idle() {
		k.sweepLingering() // from here on, a new protected file is the person's
	}
}

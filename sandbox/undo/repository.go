package undo

import (
	"cmp"
	"context"
	"iter"
	"path/filepath"
	"slices"
	"strings"

	"loopsh/internal/git"
	"loopsh/sandbox/undo/internal/repo"
	"loopsh/sandbox/undo/internal/snap"
)

// A snapshot leaves out each .git folder. What is in those is package repo's to save and compare.

// reposFolder is the store's folder for the last capture of each repository, and for the links to its objects.
const reposFolder = "repos"

// repos returns what captures and restores repositories with this store. The store must be locked.
func (s *Store) repos() repo.Git {
	return repo.Git{Runner: git.Find(s.places), Store: s.objects, Cache: filepath.Join(s.dir, reposFolder)}
}

// withNamedRepos returns the work with each path that it names in a repository's folder replaced by that repository.
func withNamedRepos(work Work) Work {
	var files []string
	for _, path := range work.Named {
		name, inside := git.BelowDotGit(path)
		top := filepath.Dir(strings.TrimSuffix(path, "/"+name))
		if inside && (name == "" || repo.Covers(name)) && git.IsTop(top) {
			work.Repos = append(slices.Clip(work.Repos), top)
			if name != "" {
				continue
			}
		}
		files = append(files, path)
	}
	work.Named = files
	return work
}

// captureRepos saves the repositories that the work can write. To any other work the sandbox shows them read-only.
func (c *Checkpoint) captureRepos() {
	s := c.store
	folders := c.work.Repos
	if len(folders) == 0 && (c.work.Confined || c.work.OnlyNamed) {
		return
	}
	nested, listErr := s.listings.Repositories(c.before.Snapshot)
	if !c.work.OnlyNamed {
		folders = slices.Concat(folders, s.places.Workspace(), nested)
	}
	g := s.repos()
	g.Overlapping = len(s.runningIDs()) > 0
	var err error
	c.repos, err = g.Capture(context.Background(), folders)
	if err := cmp.Or(err, listErr); err != nil {
		c.Shortfall = cmp.Or(c.Shortfall, "a repository could not be saved: "+err.Error())
		c.work.Beyond = "could change a repository that could not be saved: " + err.Error()
	}
}

// compareRepos completes r with what has changed in the repositories, less what the records in h explain.
// It returns the differences of the snapshots, without the .git folders that r now accounts for.
func (c *Checkpoint) compareRepos(r *record, h history, pairs []snap.Pair) []snap.Pair {
	state := c.repos.WithVacant(c.newRepos(pairs))
	if len(state.Repos)+len(state.Vacant) == 0 && !slices.ContainsFunc(pairs, isDotGit) {
		return pairs
	}
	var recorded []repo.Step
	for _, name := range h {
		if name.time >= c.before.Time {
			other, _ := readJSON[record](c.store.recordPath(name))
			recorded = append(recorded, other.Repo...)
		}
	}
	var err error
	r.Repo, err = c.store.repos().Changes(context.Background(), state.Without(recorded))
	if err != nil {
		r.Beyond = "changed a repository, and not all of that could be saved: " + err.Error()
	}
	told := slices.Concat(recorded, r.Repo)
	return slices.DeleteFunc(slices.Clone(pairs), func(pair snap.Pair) bool {
		replaced := pair.Before.Skipped == snap.GitInternal && pair.After.Skipped == snap.GitInternal
		return isDotGit(pair) && (repo.ComesOrGoes(told, pair.Path) || (replaced && c.repos.Has(pair.Path)))
	})
}

func isDotGit(pair snap.Pair) bool {
	return pair.Before.Skipped == snap.GitInternal || pair.After.Skipped == snap.GitInternal
}

// newRepos returns the folders in which a repository has been made, as by a scaffolder.
// Where one has gone that was not captured, it returns none, since the new one may be that one moved.
func (c *Checkpoint) newRepos(pairs []snap.Pair) (tops []string) {
	for _, pair := range pairs {
		switch {
		case !isDotGit(pair):
		case !pair.Before.Exists():
			tops = append(tops, filepath.Dir(pair.Path))
		case !pair.After.Exists() && !c.repos.Has(pair.Path):
			return nil
		}
	}
	return tops
}

// pruneRepos calls keep for the contents that the captures of running work need.
// With no such work, it removes the links to the objects of repositories that are gone.
func (s *Store) pruneRepos(keep func(snap.Sum, int64)) {
	running := s.runningIDs()
	for _, id := range running {
		c, _ := s.readRunning(id) // a damaged one needs nothing
		for sum, size := range c.repos.Contents() {
			keep(sum, size)
		}
	}
	if len(running) == 0 {
		s.repos().Prune()
	}
}

// contents returns all that the store must keep for a record, with the sizes.
func (r record) contents() iter.Seq2[snap.Sum, int64] {
	return func(yield func(snap.Sum, int64) bool) {
		for _, st := range r.Steps {
			for _, state := range []snap.State{st.Before, st.After} {
				if state.Saved() && !yield(state.Sum, state.Size) {
					return
				}
			}
		}
		repo.Contents(r.Repo)(yield)
	}
}

package gate

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"loopsh/internal/git"
)

// maxGitQueries bounds the different queries about branches and changed files for one action.
const maxGitQueries = 64

var errGitNotAsked = errors.New("there is no git to ask, or the line raises too many questions")

// A gitCache asks git for one action. Each query starts a process, so those that a command raises
// are made only once, however often the line or its parts are judged.
type gitCache struct {
	ctx context.Context
	// source is nil if the Gate has no Git.
	source Git

	signing, ignored, tracked map[string]bool
	// The entries of these two count against maxGitQueries.
	tracking map[string]func() (bool, error)
	changed  map[string]func() ([]string, error)
}

func newGitCache(ctx context.Context, source Git) *gitCache {
	return &gitCache{
		ctx: ctx, source: source, signing: map[string]bool{}, ignored: map[string]bool{}, tracked: map[string]bool{},
		tracking: map[string]func() (bool, error){}, changed: map[string]func() ([]string, error){},
	}
}

// cached returns the result for key. It runs query only if key is new and the limit is not reached.
func cached[T any](c *gitCache, results map[string]func() (T, error), key string, query func() (T, error)) (T, error) {
	if results[key] == nil {
		if c.source == nil || len(c.tracking)+len(c.changed) == maxGitQueries {
			return *new(T), errGitNotAsked
		}
		results[key] = sync.OnceValues(query)
	}
	return results[key]()
}

func (c *gitCache) tracksRemote(dir, start string) (bool, error) {
	query := func() (bool, error) { return c.source.TracksRemote(c.ctx, dir, start) }
	return cached(c, c.tracking, fmt.Sprintf("%q %q", dir, start), query)
}

func (c *gitCache) changedFiles(dir string, revisions []string, untracked bool) ([]string, error) {
	query := func() ([]string, error) { return c.source.ChangedFiles(c.ctx, dir, revisions, untracked) }
	return cached(c, c.changed, fmt.Sprintf("%q %q %v", dir, revisions, untracked), query)
}

func (c *gitCache) signs(dir string) bool {
	top := git.Top(dir)
	if _, known := c.signing[top]; !known && c.source != nil {
		c.signing[top] = c.source.Signs(c.ctx, dir)
	}
	return c.signing[top]
}

// ignores reports whether git ignores every file in a folder.
func (c *gitCache) ignores(dir string) bool {
	if _, known := c.ignored[dir]; !known {
		c.ignored[dir] = slices.Equal(c.statuses(dir)[dir], []git.FileStatus{git.Ignored})
	}
	return c.ignored[dir]
}

// tracks is true only if git says that it tracks path, or something under it.
func (c *gitCache) tracks(path string) bool {
	if _, known := c.tracked[path]; !known && c.source != nil && len(c.tracked) < maxGitQueries {
		c.tracked[path], _ = c.source.Tracked(c.ctx, path)
	}
	return c.tracked[path]
}

// mayBeTracked is false only if git says that it does not track path.
func (c *gitCache) mayBeTracked(path string) bool {
	if c.source == nil {
		return true
	}
	tracked, err := c.source.Tracked(c.ctx, path)
	return tracked || err != nil
}

// statuses has no entry for a path about which git cannot tell.
func (c *gitCache) statuses(paths ...string) map[string][]git.FileStatus {
	if c.source == nil {
		return nil
	}
	statuses, _ := c.source.Statuses(c.ctx, paths)
	return statuses
}

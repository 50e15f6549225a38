package gate

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"loopsh/gate/effects/program"
	"loopsh/internal/git"
)

// maxGitQueries bounds the different queries of one kind for one action.
const maxGitQueries = 64

// A gitCache asks git for one action. Each query starts a process, so those that a command raises
// are made only once, however often the line or its parts are judged.
type gitCache struct {
	ctx context.Context
	// source is nil if the Gate has no Git.
	source Git

	signing, ignored, tracked map[string]bool
	submoduleQueries          int
	// remotes returns the addresses of the workspace's remotes.
	remotes func() []string
	// sources has the answers of localSources, by its arguments.
	sources map[string]fetchSources
	// states has the answers of remoteState, by the top of the work tree. It has nil where git failed.
	states map[string]*git.RemoteState
}

type fetchSources struct {
	folders []string
	local   bool
}

func newGitCache(ctx context.Context, source Git) *gitCache {
	c := &gitCache{
		ctx: ctx, source: source, signing: map[string]bool{}, ignored: map[string]bool{}, tracked: map[string]bool{},
		sources: map[string]fetchSources{}, states: map[string]*git.RemoteState{},
	}
	c.remotes = sync.OnceValue(func() []string {
		if source == nil {
			return nil
		}
		return source.Remotes(ctx)
	})
	return c
}

// localSources returns false if git cannot tell.
func (c *gitCache) localSources(dir string, f git.Fetch) ([]string, bool) {
	key := fmt.Sprintf("%q %#v", dir, f)
	found, known := c.sources[key]
	if !known && c.source != nil && len(c.sources) < maxGitQueries {
		found.folders, found.local = c.source.LocalSources(c.ctx, dir, f)
		c.sources[key] = found
	}
	return found.folders, found.local
}

// remoteState returns false if git cannot tell. An empty dir stands for no repository.
func (c *gitCache) remoteState(dir string) (git.RemoteState, bool) {
	top := dir
	if dir != "" {
		top = git.Top(dir)
	}
	if _, known := c.states[top]; !known && c.source != nil && len(c.states) < maxGitQueries {
		c.states[top] = nil
		if state, err := c.source.RemoteState(c.ctx, top); err == nil {
			c.states[top] = &state
		}
	}
	if c.states[top] == nil {
		return git.RemoteState{}, false
	}
	return *c.states[top], true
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

// submodules returns none if git cannot tell, or if run time decides a pathspec.
func (c *gitCache) submodules(dir string, pathspecs []program.Word) []string {
	known := len(pathspecs) > 0 && program.Join(pathspecs).Known()
	if !known || c.source == nil || c.submoduleQueries == maxGitQueries {
		return nil
	}
	c.submoduleQueries++
	var texts []string
	for _, spec := range pathspecs {
		texts = append(texts, spec.Text)
	}
	folders, _ := c.source.Submodules(c.ctx, dir, texts)
	return folders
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

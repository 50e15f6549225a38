package snap

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"loopsh/internal/git"
	"loopsh/internal/paths"
)

// A Scope says which paths a snapshot holds. A Scan and the gate's prediction
// both go by it, so they agree on what undo can restore.
type Scope struct {
	Places paths.Places
	// Trees are the folders that are saved with all that is in them, apart from what has a SkipReason.
	Trees []string
	// Named are the paths that a line names. A file among them is saved wherever it is.
	Named []string
	// GitTimeout ends a call of git. Without its answer, nothing counts as disposable.
	GitTimeout time.Duration
}

// A PathTree is a set of absolute paths. Each stands for all that is under it too. nil is the empty set.
type PathTree struct {
	member   bool
	children map[string]*PathTree
}

// NewPathTree returns the set of some paths.
func NewPathTree(members ...string) *PathTree {
	root := &PathTree{}
	for _, path := range members {
		node := root
		for name := range strings.FieldsFuncSeq(path, func(r rune) bool { return r == '/' }) {
			if node.children == nil {
				node.children = map[string]*PathTree{}
			}
			if node.children[name] == nil {
				node.children[name] = &PathTree{}
			}
			node = node.children[name]
		}
		node.member = true
	}
	return root
}

func (t *PathTree) isMember() bool { return t != nil && t.member }

// child returns the node for a name, or nil if no member is at or below it.
func (t *PathTree) child(name string) *PathTree {
	if t == nil {
		return nil
	}
	return t.children[name]
}

func (t *PathTree) names() (names []string) {
	if t != nil {
		for name := range t.children {
			names = append(names, name)
		}
	}
	return names
}

// root returns the folder "/".
func (s *Scope) root() *scopedFolder {
	return &scopedFolder{
		scope: s, path: "/", skipped: OutsideWorkspace, trees: NewPathTree(s.Trees...), named: NewPathTree(s.Named...),
	}
}

// A scopedFolder decides for the names in one folder.
type scopedFolder struct {
	scope  *Scope
	parent *scopedFolder
	path   string
	// skipped says why the folder is not saved. The trees and named paths in it are saved all the same.
	skipped      SkipReason
	trees, named *PathTree
	// inNamed is set at and below a named path.
	inNamed bool

	// loadGit sets the next three.
	gitOnce sync.Once
	ignored bool
	ignores git.Ignores
	// readIndex is nil outside a repository.
	readIndex func() (git.Index, error)

	outputOnce sync.Once
	output     bool
}

func (f *scopedFolder) join(name string) string { return strings.TrimSuffix(f.path, "/") + "/" + name }

// enter returns the folder called name, which is skipped for the given reason.
func (f *scopedFolder) enter(name string, skipped SkipReason) *scopedFolder {
	return &scopedFolder{
		scope: f.scope, parent: f, path: f.join(name), skipped: skipped,
		trees: f.trees.child(name), named: f.named.child(name), inNamed: f.isNamed(name),
	}
}

// isNamed reports whether the line names a path, or a folder above it.
func (f *scopedFolder) isNamed(name string) bool { return f.inNamed || f.named.child(name).isMember() }

// required returns the names that lead to a tree or a named path.
func (f *scopedFolder) required() []string { return append(f.trees.names(), f.named.names()...) }

// skipFolder returns the SkipReason of the folder called name. Unless mayDispose is set, the
// folder has held files that were kept, and a marker that a line may have put there counts for nothing.
func (f *scopedFolder) skipFolder(name string, mayDispose bool) SkipReason {
	path := f.join(name)
	switch {
	case f.trees.child(name).isMember():
		return NotSkipped
	case f.skipped == GitInternal:
		return OutsideWorkspace // it is on the way to a work tree that lies in .git
	case f.skipped != NotSkipped:
		return f.skipped
	case name == git.DotGit:
		return GitInternal
	case f.isPrivate(path):
		return OutsideWorkspace
	case mayDispose && f.isManaged(path):
		return BuildOutput
	}
	return NotSkipped
}

// isPrivate reports whether path is loopsh's state, or a credential store that is not part of the project.
func (f *scopedFolder) isPrivate(path string) bool {
	places := &f.scope.Places
	return path == places.State || (!places.InWorkspace(path) && places.Credential(path))
}

// isManaged reports whether a folder in f holds a tool's dependencies or cache, and nothing that git tracks.
func (f *scopedFolder) isManaged(path string) bool {
	if !paths.ManagedFolder(path) && !f.scope.Places.HomeCache(path) {
		return false
	}
	index, known := f.index()
	return known && !index.Tracks(path) && len(index.NamesIn(path)) == 0
}

func (f *scopedFolder) isIgnored(path string, isFolder bool) bool {
	f.gitOnce.Do(f.loadGit)
	return f.ignored || f.ignores.Match(path, isFolder)
}

// index returns the index of the folder's repository. It is not known if git is missing or fails.
func (f *scopedFolder) index() (index git.Index, known bool) {
	f.gitOnce.Do(f.loadGit)
	if f.readIndex == nil {
		return git.Index{}, true
	}
	index, err := f.readIndex()
	return index, err == nil
}

// loadGit finds the folder's repository and its ignore patterns.
func (f *scopedFolder) loadGit() {
	if f.parent == nil || paths.Within(f.path, f.scope.Places.Home) {
		return // a repository of dotfiles ignores everything
	}
	f.ignored = f.parent.isIgnored(f.path, true)
	f.ignores = f.parent.ignores
	f.readIndex = f.parent.readIndex
	if f.ignored && slices.Contains(f.scope.Trees, f.path) {
		// The patterns from above would ignore the whole workspace.
		f.ignored = false
		f.ignores = git.Ignores{}
	}
	if repo, ok := git.At(f.path); ok {
		f.ignores = f.scope.ignoresOf(repo)
		f.readIndex = sync.OnceValues(func() (git.Index, error) { return f.scope.indexOf(repo) })
	}
	f.ignores = f.ignores.Enter(f.path)
}

func (s *Scope) ignoresOf(repo git.Repo) git.Ignores {
	ctx, cancel := context.WithTimeout(context.Background(), s.GitTimeout)
	defer cancel()
	return git.Workspace{Places: s.Places}.Ignores(ctx, repo.Top)
}

func (s *Scope) indexOf(repo git.Repo) (git.Index, error) {
	ctx, cancel := context.WithTimeout(context.Background(), s.GitTimeout)
	defer cancel()
	return git.Find(s.Places).ReadIndex(ctx, repo)
}

package snap

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"loopsh/internal/git"
	"loopsh/internal/paths"
)

// A Scope decides which paths a snapshot saves. A Scan and the gate's prediction
// both ask it, so they agree on what undo can restore.
type Scope struct {
	Places paths.Places
	// Trees are the folders that are saved with all that is in them, apart from what has a SkipReason.
	Trees []string
	// Named are the paths that a line names. A file among them is saved wherever it is, up to MaxSize.
	Named []string
	// MaxSize is that of the largest file, and MaxIgnoredSize that of the largest one that git ignores.
	MaxSize, MaxIgnoredSize int64
	// MaxIgnoredEntries is how many names an ignored folder may hold, at any depth.
	MaxIgnoredEntries int
	// GitDeadline ends all calls of git, so that one which hangs leaves time for the rest of a scan.
	GitDeadline time.Time

	// required holds, for each folder above a tree or a named path, the names that lead there.
	required map[string][]string
}

// root returns the folder "/".
func (s Scope) root() *scopedFolder {
	s.required = map[string][]string{}
	for _, path := range slices.Concat(s.Trees, s.Named) {
		for ; filepath.IsAbs(path) && path != "/"; path = filepath.Dir(path) {
			parent := filepath.Dir(path)
			s.required[parent] = append(s.required[parent], filepath.Base(path))
		}
	}
	return &scopedFolder{scope: &s, path: "/", skipped: OutsideWorkspace}
}

// Predict returns a function that gives the SkipReason that a Scan would give a path, without scanning.
// With a nil info, the path is taken for a folder that is yet to be made.
func (s Scope) Predict() func(path string, info fs.FileInfo) SkipReason {
	folders := map[string]*scopedFolder{"/": s.root()}
	var folderAt func(path string) *scopedFolder
	folderAt = func(path string) *scopedFolder {
		if folders[path] == nil {
			folders[path] = folderAt(filepath.Dir(path)).enter(filepath.Base(path))
		}
		return folders[path]
	}
	return func(path string, info fs.FileInfo) SkipReason {
		if info == nil || info.IsDir() {
			return folderAt(path).skipped
		}
		parent := folderAt(filepath.Dir(path))
		switch name := filepath.Base(path); {
		case info.Mode().Type()&^fs.ModeSymlink != 0:
			return SpecialFile
		case parent.skipped != NotSkipped && !hasName(parent.exceptions(), name):
			return parent.skipped
		case info.Mode().IsRegular():
			return parent.skipFile(name, info.Size(), info.Mode().Perm())
		}
		return NotSkipped
	}
}

// A scopedFolder decides for the names in one folder.
type scopedFolder struct {
	scope  *Scope
	parent *scopedFolder
	path   string
	// skipped says why the folder is not saved. Its exceptions are saved all the same.
	skipped SkipReason
	// listing, if it is set before the first question, has the sorted names in the folder.
	// It saves looking for a .git or a .gitignore that is not there.
	listing []string
	// exceptionNames caches the result of exceptions.
	exceptionNames []string

	// loadGit sets the rest.
	once    sync.Once
	ignored bool
	ignores git.Ignores
	// readIndex is nil outside a repository.
	readIndex func() (git.Index, error)
}

func (f *scopedFolder) join(name string) string { return strings.TrimSuffix(f.path, "/") + "/" + name }

// enter returns the folder called name, and decides whether it is skipped.
func (f *scopedFolder) enter(name string) *scopedFolder {
	sub := f.enterAs(name, f.skipFolder(name))
	if sub.skipped.savesTracked() {
		if _, known := sub.index(); !known {
			sub.skipped = NoIndex
		}
	}
	return sub
}

// enterAs returns the folder called name, which is skipped for the given reason.
func (f *scopedFolder) enterAs(name string, skipped SkipReason) *scopedFolder {
	return &scopedFolder{scope: f.scope, parent: f, path: f.join(name), skipped: skipped}
}

// exceptions returns the sorted names that are saved even though the folder is
// skipped: those that git tracks, and those that lead to a tree or a named path.
func (f *scopedFolder) exceptions() []string {
	if f.exceptionNames != nil {
		return f.exceptionNames
	}
	names := append([]string{}, f.scope.required[f.path]...)
	if f.skipped.savesTracked() {
		index, _ := f.index()
		names = append(names, index.NamesIn(f.path)...)
	}
	slices.Sort(names)
	f.exceptionNames = slices.Compact(names)
	return f.exceptionNames
}

// skipFolder returns the SkipReason of the folder called name.
func (f *scopedFolder) skipFolder(name string) SkipReason {
	path := f.join(name)
	switch {
	case slices.Contains(f.scope.Trees, path):
		return NotSkipped
	case name == git.DotGit:
		return GitInternal
	case f.skipped != NotSkipped:
		return f.skipped
	case path == f.scope.Places.State:
		return BuildOutput
	}
	ignored := f.isIgnored(path, true)
	dependencies := paths.DependencyFolder(name) || name == ".venv"
	cache := paths.CacheFolder(name)
	if !ignored && !dependencies && !cache {
		return NotSkipped
	}
	index, known := f.index()
	switch {
	case index.Tracks(path): // a submodule
		return NotSkipped
	case known && cache, known && ignored && (dependencies || paths.OutputFolder(name) || hasOutputMarker(path)):
		return BuildOutput // without the index, it might hide tracked sources
	case f.ignored && !dependencies: // its names were counted with those of the ignored folder above it
		return NotSkipped
	case countEntries(path, f.scope.MaxIgnoredEntries) <= f.scope.MaxIgnoredEntries:
		return NotSkipped
	case dependencies:
		return BuildOutput
	}
	return TooManyFiles
}

// skipFile returns the SkipReason of the regular file called name.
func (f *scopedFolder) skipFile(name string, size int64, mode fs.FileMode) SkipReason {
	output := isOutputFile(name, mode) && !f.scope.Places.Sensitive(f.join(name))
	if size <= f.scope.MaxIgnoredSize && !output {
		return NotSkipped
	}
	path := f.join(name)
	fits := size <= f.scope.MaxSize
	inOutput := f.skipped == BuildOutput
	ignored := (inOutput || f.isIgnored(path, false)) && f.isUntracked(path)
	switch {
	case fits && (!ignored || slices.Contains(f.scope.required[f.path], name)):
		return NotSkipped
	case ignored && (inOutput || output || isProgram(name, mode)):
		return BuildOutput
	case fits:
		return IgnoredTooLarge
	}
	return TooLarge
}

func (f *scopedFolder) isIgnored(path string, isFolder bool) bool {
	f.once.Do(f.loadGit)
	return f.ignored || f.ignores.Match(path, isFolder)
}

// isUntracked reports whether git is known not to track a file in the folder.
func (f *scopedFolder) isUntracked(path string) bool {
	index, known := f.index()
	return known && !index.Tracks(path)
}

// index returns the index of the folder's repository. It is not known if git is missing or fails.
func (f *scopedFolder) index() (index git.Index, known bool) {
	f.once.Do(f.loadGit)
	if f.readIndex == nil {
		return git.Index{}, true
	}
	index, err := f.readIndex()
	return index, err == nil
}

// loadGit finds the folder's repository and its ignore patterns.
func (f *scopedFolder) loadGit() {
	places := f.scope.Places
	if f.parent == nil || paths.Within(f.path, places.Home) {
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
	if f.mayHave(git.DotGit) {
		if repo, ok := git.At(f.path); ok {
			f.ignores = f.scope.ignoresOf(repo)
			f.readIndex = sync.OnceValues(func() (git.Index, error) { return f.scope.indexOf(repo) })
		}
	}
	if f.mayHave(git.IgnoreFile) {
		f.ignores = f.ignores.Enter(f.path)
	}
}

func (s *Scope) ignoresOf(repo git.Repo) git.Ignores {
	ctx, cancel := context.WithDeadline(context.Background(), s.GitDeadline)
	defer cancel()
	return git.Workspace{Places: s.Places}.Ignores(ctx, repo.Top)
}

func (s *Scope) indexOf(repo git.Repo) (git.Index, error) {
	ctx, cancel := context.WithDeadline(context.Background(), s.GitDeadline)
	defer cancel()
	return git.Find(s.Places).ReadIndex(ctx, repo)
}

func (f *scopedFolder) mayHave(name string) bool { return f.listing == nil || hasName(f.listing, name) }

func hasName(sorted []string, name string) bool {
	_, found := slices.BinarySearch(sorted, name)
	return found
}

// countEntries counts the names under a folder, apart from those in a .git or
// a dependency folder. It stops once there are more than limit.
func countEntries(folder string, limit int) int {
	dir, err := os.OpenFile(folder, os.O_RDONLY|folderFlags, 0)
	if err != nil {
		return 0
	}
	entries, _ := dir.ReadDir(limit + 1)
	dir.Close()
	count := len(entries)
	for _, entry := range entries {
		name := entry.Name()
		if count <= limit && entry.IsDir() && name != git.DotGit && !paths.DependencyFolder(name) {
			count += countEntries(filepath.Join(folder, name), limit-count)
		}
	}
	return count
}

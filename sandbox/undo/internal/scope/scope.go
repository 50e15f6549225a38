// Package scope decides which paths a checkpoint covers. The checkpoint and the
// gate both ask it, so they agree on what undo can restore.
package scope

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"

	"loopsh/internal/git"
	"loopsh/internal/paths"
)

// A Scope says what is covered.
type Scope struct {
	Places paths.Places
	// Trees are the folders that are covered as a whole.
	Trees []string
	// FileSize and IgnoredSize are the largest file and the largest ignored one.
	FileSize, IgnoredSize int64
	// Crowd is how many names an ignored folder may hold, at any depth.
	Crowd int

	// ways holds, for each folder above a tree or a named path, the names that lead there.
	ways map[string][]string
}

// Top returns the folder "/". Named files are covered wherever they are, up to FileSize.
func (s Scope) Top(named []string) *Folder {
	s.ways = map[string][]string{}
	for _, path := range slices.Concat(s.Trees, named) {
		for ; filepath.IsAbs(path) && path != "/"; path = filepath.Dir(path) {
			s.ways[filepath.Dir(path)] = append(s.ways[filepath.Dir(path)], filepath.Base(path))
		}
	}
	return &Folder{scope: &s, Path: "/", Gap: Outside}
}

// A Folder answers for the names in it. One with a Gap is covered only in part: see Wanted.
type Folder struct {
	Path string
	Gap  Gap
	// Has, if set before the first question, saves looking for files that are not there.
	Has func(name string) bool

	scope  *Scope
	parent *Folder

	once     sync.Once
	ignored  bool
	patterns []pattern
	repo     *repository
}

// Join returns the path of a name in the folder.
func (f *Folder) Join(name string) string { return strings.TrimSuffix(f.Path, "/") + "/" + name }

// Leads reports whether name is a tree or a named path, or is on the way to one.
func (f *Folder) Leads(name string) bool { return slices.Contains(f.scope.ways[f.Path], name) }

// Enter returns the folder called name, with the gap that it is known to have.
func (f *Folder) Enter(name string, gap Gap) *Folder {
	return &Folder{Path: f.Join(name), Gap: gap, scope: f.scope, parent: f}
}

// Wanted returns the names that are covered in a folder with a gap: those that a
// line names or git tracks.
func (f *Folder) Wanted() []string {
	names := slices.Clone(f.scope.ways[f.Path])
	if f.Gap == Output || f.Gap == Crowded {
		f.load()
		names = append(names, f.repo.namesIn(f.Path)...)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// FolderGap returns the gap of the folder called name.
func (f *Folder) FolderGap(name string) Gap {
	path := f.Join(name)
	switch {
	case slices.Contains(f.scope.Trees, path):
		return None
	case name == ".git":
		return Repository
	case f.Gap != None:
		return f.Gap
	case path == f.scope.Places.State, cache(name):
		return Output
	}
	ignored, dependencies := f.ignores(path, true), paths.DependencyFolder(name) || name == ".venv"
	switch {
	case !ignored && !dependencies, f.repo.tracks(path): // the latter is a submodule
		return None
	case ignored && (dependencies || outputFolder(name) || marked(path)):
		return Output
	case f.ignored || room(path, f.scope.Crowd) >= 0: // what is in an ignored folder has been counted with it
		return None
	case dependencies:
		return Output
	}
	return Crowded
}

// FileGap returns the gap of the plain file called name.
func (f *Folder) FileGap(name string, size int64, mode fs.FileMode) Gap {
	output := outputFile(name, mode) && !f.scope.Places.Sensitive(f.Join(name))
	if size <= f.scope.IgnoredSize && !output {
		return None
	}
	gap := None
	if path := f.Join(name); (f.Gap == Output || f.ignores(path, false)) && !f.repo.tracks(path) {
		if gap = LargeIgnored; f.Gap == Output || output || program(name, mode) {
			gap = Output
		}
	}
	switch {
	case size > f.scope.FileSize && gap != Output:
		return Large
	case size <= f.scope.FileSize && f.Leads(name):
		return None
	}
	return gap
}

// program reports whether a large ignored file looks like a linker's work.
func program(name string, mode fs.FileMode) bool { return mode&0o100 != 0 && filepath.Ext(name) == "" }

func (f *Folder) ignores(path string, folder bool) bool {
	f.load()
	return f.ignored || ignoredBy(f.patterns, path, folder)
}

// load reads the folder's ignore files, and finds its repository.
func (f *Folder) load() {
	f.once.Do(func() {
		home := f.scope.Places.Home
		if f.parent == nil || paths.Within(f.Path, home) {
			return // a repository of dotfiles ignores everything
		}
		f.ignored = f.parent.ignores(f.Path, true) && !slices.Contains(f.scope.Trees, f.Path)
		f.patterns, f.repo = f.parent.patterns, f.parent.repo
		if f.Has == nil || f.Has(".git") {
			if r, ok := git.At(f.Path); ok {
				f.repo = newRepository(r)
				f.patterns = slices.Concat(
					patternsIn(paths.Resolve(filepath.Join(home, ".config/git/ignore")), f.Path),
					patternsIn(filepath.Join(r.Common, "info/exclude"), f.Path))
			}
		}
		if f.Has == nil || f.Has(".gitignore") {
			f.patterns = slices.Concat(f.patterns, patternsIn(f.Join(".gitignore"), f.Path))
		}
	})
}

func marked(folder string) bool {
	return slices.ContainsFunc(outputMarks, func(mark string) bool {
		_, err := os.Lstat(filepath.Join(folder, mark))
		return err == nil
	})
}

// room returns what is left of most after counting the names under folder. It stops once that is negative.
func room(folder string, most int) int {
	dir, err := os.OpenFile(folder, folderFlags, 0)
	if err != nil {
		return most
	}
	entries, _ := dir.ReadDir(most + 1)
	dir.Close()
	most -= len(entries)
	for _, entry := range entries {
		if name := entry.Name(); most >= 0 && entry.IsDir() && name != ".git" && !paths.DependencyFolder(name) {
			most = room(filepath.Join(folder, name), most)
		}
	}
	return most
}

const folderFlags = os.O_RDONLY | syscall.O_DIRECTORY | syscall.O_NOFOLLOW

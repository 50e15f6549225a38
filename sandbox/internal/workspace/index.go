package workspace

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"loopsh/internal/fsutil"
	"loopsh/internal/git"
	"loopsh/internal/paths"
)

// Marks are a caller's reasons to note a path, one to a bit.
type Marks uint8

// An Entry is a path with the marks that no folder above it has.
type Entry struct {
	Path  string
	Type  fs.FileMode
	Marks Marks
}

// A Marker gives a path its marks, by its name and type alone.
type Marker func(path string, kind fs.FileMode) Marks

// Skipped reports whether an Index stays out of a folder called name.
func Skipped(name string) bool { return name == git.DotGit || paths.DependencyFolder(name) }

// An Index lists the marked paths in one folder. It follows no symlink.
type Index struct {
	path    string
	mark    Marker
	info    fs.FileInfo
	entries map[string]Entry
	changes *notifier // nil when every call has to walk
}

type folder struct {
	path    string
	marks   Marks // its own and those of the folders above
	folders map[string]*folder
	marked  map[string]bool
	watch   int32
	top     bool
}

// A change says that a name has appeared in a folder, or gone from it.
type change struct {
	in   *folder
	name string
}

// NewIndex returns an Index of path. Close it when done.
func NewIndex(path string, mark Marker) *Index { return &Index{path: path, mark: mark} }

// Walk returns the marked paths under path, once.
func Walk(path string, mark Marker) []Entry {
	x := NewIndex(path, mark)
	x.rebuild()
	return x.list()
}

// Entries returns the marked paths in order. It misses no change that was complete before the call.
func (x *Index) Entries() []Entry {
	info, err := os.Lstat(x.path)
	if err != nil || !os.SameFile(info, x.info) || !x.update() {
		x.Close()
		if x.info = info; err == nil && info.IsDir() {
			x.changes = newNotifier()
		}
		x.rebuild()
	}
	return x.list()
}

// Close stops watching.
func (x *Index) Close() {
	if x.changes != nil {
		x.changes.close()
		x.changes = nil
	}
}

func (x *Index) list() []Entry {
	return slices.SortedFunc(maps.Values(x.entries), func(a, b Entry) int { return strings.Compare(a.Path, b.Path) })
}

func (x *Index) rebuild() {
	x.entries = map[string]Entry{}
	top := &folder{path: x.path, top: true, folders: map[string]*folder{}, marked: map[string]bool{}}
	if info, err := os.Lstat(x.path); err == nil {
		top.marks = x.note(x.path, info.Mode().Type(), 0)
		if info.IsDir() {
			x.scan(top)
		}
	}
}

// update applies the changes since the last call, and reports whether it knew them all.
func (x *Index) update() bool {
	if x.changes == nil {
		return false
	}
	changes, complete := x.changes.drain()
	if !complete {
		return false
	}
	// A moved folder keeps its watch, so its old place must be forgotten first.
	for c := range changes {
		x.remove(c.in, c.name)
	}
	for c := range changes {
		if c.in.folders == nil {
			continue
		}
		info, err := os.Lstat(filepath.Join(c.in.path, c.name))
		if errors.Is(err, fs.ErrPermission) {
			return false
		}
		if err == nil {
			x.add(c.in, c.name, info.Mode().Type())
		}
	}
	return true
}

func (x *Index) note(path string, kind fs.FileMode, above Marks) Marks {
	marks := x.mark(path, kind) &^ above
	if marks != 0 {
		x.entries[path] = Entry{path, kind, marks}
	}
	return marks
}

func (x *Index) add(in *folder, name string, kind fs.FileMode) {
	path := filepath.Join(in.path, name)
	marks := x.note(path, kind, in.marks)
	if marks != 0 {
		in.marked[name] = true
	}
	if kind.IsDir() && !Skipped(name) && path != "/proc" && path != "/sys" {
		sub := &folder{path: path, marks: in.marks | marks, folders: map[string]*folder{}, marked: map[string]bool{}}
		in.folders[name] = sub
		x.scan(sub)
	}
}

func (x *Index) scan(dir *folder) {
	defer fsutil.Unlock(dir.path, 0o500)()
	if x.changes != nil && !x.changes.watch(dir) {
		x.Close()
	}
	entries, _ := os.ReadDir(dir.path) // what its owner cannot list, a line cannot have made
	for _, entry := range entries {
		x.add(dir, entry.Name(), entry.Type())
	}
}

func (x *Index) remove(in *folder, name string) {
	delete(x.entries, filepath.Join(in.path, name))
	delete(in.marked, name)
	dir := in.folders[name]
	if dir == nil {
		return
	}
	delete(in.folders, name)
	for name := range dir.marked {
		x.remove(dir, name)
	}
	for name := range dir.folders {
		x.remove(dir, name)
	}
	dir.folders = nil
	x.changes.unwatch(dir)
}

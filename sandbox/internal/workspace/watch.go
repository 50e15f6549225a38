package workspace

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"loopsh/internal/fsutil"
	"loopsh/internal/git"
	"loopsh/internal/paths"
	"loopsh/sandbox/internal/plan"
)

// A Watch knows which guarded paths existed when a line started. It is needed
// for as long as any process of that line may live.
type Watch struct {
	survey     *Survey
	protection Protection
	// implied is fixed at the start, or a new link could make any file look planted.
	implied paths.Globs
	known   map[string]bool
	// inodes recognise a known file that the person has moved. A line cannot move one.
	inodes map[fsutil.Inode]string
	links  map[string]link
	// vital are the covered paths that must not be open to the line even for a while.
	// They are kept open, so that no new file can get the same inode.
	vital map[string]*os.File
}

type link struct{ text, leads string }

// Protection lists the paths to mount in a line's sandbox. Where they nest, the deeper decides.
// No mount can lie on a symlink, so one among ReadOnly is only kept from being moved with its folder.
type Protection struct{ ReadOnly, Writable []string }

// Protection returns what the line's sandbox must enforce.
func (w *Watch) Protection() Protection { return w.protection }

// start returns a Watch on what v guards.
func start(v *Survey) *Watch {
	paths := v.Guarded()
	w := &Watch{survey: v, implied: v.Implied(paths), known: map[string]bool{}, inodes: map[fsutil.Inode]string{}, links: map[string]link{}}
	paths = append(paths, w.expand()...)
	for _, path := range paths {
		w.accept(path)
	}
	w.holdVital()
	w.protection.ReadOnly = paths
	return w
}

// Opens reports whether the line may write to a repository.
func (w *Watch) Opens() bool { return len(w.survey.Opened) > 0 }

func (w *Watch) expand() []string {
	var paths []string
	for _, glob := range w.implied {
		paths = append(paths, Expand(glob)...)
	}
	return paths
}

func (w *Watch) accept(path string) {
	w.known[path] = true
	delete(w.links, path)
	if text, err := os.Readlink(path); err == nil {
		w.links[path] = link{text, paths.Resolve(path)}
	} else if info, err := os.Lstat(path); err == nil {
		w.inodes[fsutil.InodeOf(info)] = path
	}
}

// Covers reports whether w sets aside all that other would, so that other can be dropped.
func (w *Watch) Covers(other *Watch) bool {
	key := func(w *Watch) string {
		return fmt.Sprintf("%q %q %q %q", w.survey.Places, w.survey.ReadOnly, w.survey.Opened, w.implied)
	}
	return key(w) == key(other)
}

// Accept takes as the person's own the paths that exist now and that are theirs.
// It forgets their links that have gone.
func (w *Watch) Accept(theirs func(path string) bool) {
	for _, path := range w.list() {
		if _, link := w.links[path]; (link || !w.known[path]) && theirs(path) {
			w.accept(path)
		}
	}
	for path := range w.links {
		if _, err := os.Lstat(path); err != nil && theirs(path) {
			w.Forget(path)
		}
	}
}

// Forget makes path new to w. What another line planted may have been there
// when w started, and this line can make it again once it has been set aside.
func (w *Watch) Forget(path string) {
	delete(w.known, path)
	delete(w.links, path)
	maps.DeleteFunc(w.inodes, func(_ fsutil.Inode, at string) bool { return at == path })
}

func (w *Watch) list() []string { return slices.Concat(w.survey.Guarded(), w.expand()) }

// Sweep sets aside what has appeared, bar what is at or under spared, and puts back changed links.
func (w *Watch) Sweep(shelf *Shelf, spared []string) {
	for path, was := range w.links {
		if !plan.Under(spared, path) {
			w.restore(shelf, path, was)
		}
	}
	w.sweep(shelf, func() []string {
		paths := w.list()
		// What the person has deleted is new if it comes back.
		maps.DeleteFunc(w.known, func(path string, _ bool) bool { return !slices.Contains(paths, path) })
		return slices.DeleteFunc(paths, func(path string) bool { return plan.Under(spared, path) })
	})
}

// SweepRepos is the part of Sweep that cannot wait for the line to end, since
// editors and prompts run git unasked: files that redirect a repository's configuration.
func (w *Watch) SweepRepos(shelf *Shelf) {
	w.sweep(shelf, func() []string {
		return slices.DeleteFunc(w.survey.Controls(), func(path string) bool {
			return filepath.Base(path) != "commondir" && filepath.Base(path) != "config.worktree"
		})
	})
}

// maxRounds bounds a sweep against a job that plants as fast as it is swept.
const maxRounds = 8

func (w *Watch) sweep(shelf *Shelf, list func() []string) {
	// One planted file can keep another out of the list.
	for round, moved := 0, true; moved && round < maxRounds; round++ {
		moved = false
		for _, path := range list() {
			if !w.known[path] && w.planted(shelf, path) {
				moved = shelf.take(w.survey, path) || moved
			}
		}
	}
}

func (w *Watch) planted(shelf *Shelf, path string) bool {
	if slices.ContainsFunc(w.survey.Opened, func(r git.Repo) bool { return Stock(r, path) }) {
		return false
	}
	info, err := os.Lstat(path)
	if err == nil && (w.moved(info) || shelf.returned(path, info)) {
		w.accept(path)
		return false
	}
	return (err == nil && !shelf.Spares(path)) || os.IsPermission(err)
}

// moved reports whether a file is a known one that is no longer in its old place.
func (w *Watch) moved(info fs.FileInfo) bool {
	was := w.inodes[fsutil.InodeOf(info)]
	return was != "" && fsutil.Stamp(was) == ""
}

func (w *Watch) restore(shelf *Shelf, path string, was link) {
	text, _ := os.Readlink(path)
	if text == was.text && paths.Resolve(path) == was.leads {
		return
	}
	w.Forget(path)
	if _, err := os.Lstat(path); err == nil && !shelf.take(w.survey, path) {
		return
	}
	// If the link itself was as before, another on its way was changed, and it is no longer safe.
	if text != was.text && shelf.relink(w.survey, path, was.text) {
		w.known[path], w.links[path] = true, was
	}
}

// Package watch sets aside the protected files that a confined line creates. A
// mount can protect only what exists, and cannot protect a symlink.
package watch

import (
	"fmt"
	"os"
	"slices"

	"loopsh/gate/action"
	"loopsh/sandbox/internal/layout"
	"loopsh/sandbox/internal/repo"
	"loopsh/sandbox/internal/survey"
	"loopsh/sandbox/internal/tree"
)

// A Watch knows which guarded paths existed when a line started. It is needed
// for as long as any process of that line may live.
type Watch struct {
	survey *survey.Survey
	// implied is fixed at the start, or a new link could make any file look planted.
	implied action.Globs
	known   map[string]bool
	// inodes recognise a known file that the person has moved. A line cannot move one.
	inodes map[tree.Inode]bool
	links  map[string]link
}

type link struct{ text, leads string }

// Start returns a Watch on what v guards, and the paths that exist of it.
func Start(v *survey.Survey) (*Watch, []string) {
	paths := v.Guarded()
	w := &Watch{survey: v, implied: v.Implied(paths), known: map[string]bool{}, inodes: map[tree.Inode]bool{}, links: map[string]link{}}
	paths = append(paths, w.expand()...)
	for _, path := range paths {
		w.accept(path)
	}
	return w, paths
}

func (w *Watch) expand() []string {
	var paths []string
	for _, glob := range w.implied {
		paths = append(paths, survey.Expand(glob)...)
	}
	return paths
}

func (w *Watch) accept(path string) {
	w.known[path] = true
	delete(w.links, path)
	if text, err := os.Readlink(path); err == nil {
		w.links[path] = link{text, action.Resolve(path)}
	} else if info, err := os.Lstat(path); err == nil {
		w.inodes[tree.InodeOf(info)] = true
	}
}

// Covers reports whether w sets aside all that other would, so that other can be dropped.
func (w *Watch) Covers(other *Watch) bool {
	key := func(w *Watch) string {
		return fmt.Sprintf("%q %q %q %q", w.survey.Places, w.survey.ReadOnly, w.survey.Opened, w.implied)
	}
	return key(w) == key(other)
}

// Accept takes as the person's own whatever is at or under paths now.
func (w *Watch) Accept(paths []string) {
	for _, path := range slices.Concat(w.survey.Guarded(), w.expand()) {
		if layout.Under(paths, path) {
			w.accept(path)
		}
	}
	for path := range w.links {
		if _, err := os.Lstat(path); err != nil && layout.Under(paths, path) {
			delete(w.links, path)
		}
	}
}

// Sweep sets aside what has appeared, bar what is at or under spared, and puts back changed links.
func (w *Watch) Sweep(shelf *Shelf, spared []string) {
	for path, was := range w.links {
		if !layout.Under(spared, path) {
			w.restore(shelf, path, was)
		}
	}
	w.sweep(shelf, spared, func() []string { return slices.Concat(w.survey.Guarded(), w.expand()) })
}

// SweepRepos is the part of Sweep that cannot wait for the line to end, since
// editors and prompts run git unasked.
func (w *Watch) SweepRepos(shelf *Shelf, spared []string) { w.sweep(shelf, spared, w.survey.Controls) }

// maxRounds bounds a sweep against a job that plants as fast as it is swept.
const maxRounds = 8

func (w *Watch) sweep(shelf *Shelf, spared []string, list func() []string) {
	// One planted file can keep another out of the list.
	for round, moved := 0, true; moved && round < maxRounds; round++ {
		moved = false
		for _, path := range list() {
			if w.known[path] || layout.Under(spared, path) {
				continue
			}
			if w.planted(shelf, path) {
				moved = shelf.take(w.survey, path) || moved
			}
		}
	}
}

func (w *Watch) planted(shelf *Shelf, path string) bool {
	if slices.ContainsFunc(w.survey.Opened, func(r repo.Repo) bool { return r.Stock(path) }) {
		return false
	}
	info, err := os.Lstat(path)
	if err == nil && (w.inodes[tree.InodeOf(info)] || shelf.returned(path, info)) {
		w.accept(path)
		return false
	}
	return err == nil || os.IsPermission(err)
}

func (w *Watch) restore(shelf *Shelf, path string, was link) {
	text, _ := os.Readlink(path)
	if text == was.text && action.Resolve(path) == was.leads {
		return
	}
	delete(w.links, path)
	delete(w.known, path)
	if _, err := os.Lstat(path); err == nil && !shelf.take(w.survey, path) {
		return
	}
	// If the link itself was as before, another on its way was changed, and it is no longer safe.
	if text != was.text && shelf.relink(w.survey, path, was.text) {
		w.known[path], w.links[path] = true, was
	}
}

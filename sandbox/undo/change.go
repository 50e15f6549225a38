package undo

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"loopsh/internal/display"
	"loopsh/internal/paths"
	"loopsh/sandbox/undo/internal/repo"
)

// A Change is what one line, edit or undo did, or the sum of several.
type Change struct {
	// ID is that of its row in the log, and Line is the row's line. A sum has neither.
	ID, Line string
	// Session is "" for an undo, and for a change that was stored before sessions were.
	Session string
	// Time is when it ended.
	Time time.Time
	// Undoes are the ids of the changes that this one took back, in whole or in part, if it is an undo.
	Undoes []string
	// UndoneBy is the id of the undo that took this one back, unless that undo was itself undone.
	UndoneBy string
	// Between is set if it came between two lines, or in a work tree that others use. It may then be
	// anyone's work, and has no row in the log. Own is set too if it is taken for the agent's.
	Between, Own bool
	// Beyond is that of its Work.
	Beyond string
	// Caveat says why Files may be more or less than the line's own work.
	Caveat string
	// Mixed is set if it was recorded late and has paths that its line did not name, which may be the person's work.
	Mixed bool
	// Files are sorted by path. A folder that came or went with files in it is not listed.
	Files []File

	// Parts are the changes of a sum, oldest first. LeftOut are those between them that may be the person's work.
	Parts, LeftOut []Change
	// Pruned counts the changes that belong in a sum, and that the store no longer has.
	Pruned int

	began int64
	steps []step
	repo  []repo.Step
	// interrupted are the paths of a sum that something else changed between two of its parts.
	// repoInterrupted names such parts of a repository.
	interrupted     []jsonPath
	repoInterrupted []string
}

// Repository returns sentences on what the change did to git repositories, such as "branch fix deleted".
func (c Change) Repository(places paths.Places) []string { return repo.Describe(c.repo, places) }

// ChangedAnything reports whether it changed a file or a repository.
func (c Change) ChangedAnything() bool { return len(c.steps)+len(c.repo) > 0 }

// parts returns the changes of a sum, or else the change itself.
func (c Change) parts() []Change {
	if c.ID == "" {
		return c.Parts
	}
	return []Change{c}
}

func (c Change) ids() (ids []string) {
	for _, part := range c.parts() {
		ids = append(ids, part.ID)
	}
	return ids
}

// restoresAnything reports whether an undo of it has any work to do.
func (c Change) restoresAnything() bool { return len(c.steps) > 0 || repo.Undoable(c.repo) }

func (c Change) isEmpty() bool { return !c.ChangedAnything() && c.Beyond == "" }

// filesOnly returns the change without all that is not a file's.
func (c Change) filesOnly() Change {
	c.Beyond, c.repo, c.repoInterrupted = "", nil, nil
	return c
}

// keepSteps returns the change with only the wanted steps of its files.
func (c Change) keepSteps(wanted func(step) bool) Change {
	unwanted := func(st step) bool { return !wanted(st) }
	if slices.ContainsFunc(c.steps, unwanted) {
		c.steps = slices.DeleteFunc(slices.Clone(c.steps), unwanted)
		c.Files = filesOf(c.steps)
	}
	return c
}

// under returns what the change did to the files at or under some paths. With no paths, it returns all of it.
func (c Change) under(paths []string) Change {
	if len(paths) == 0 {
		return c
	}
	set := newPathSet(paths)
	return c.filesOnly().keepSteps(func(st step) bool {
		return set.includes(string(st.Path)) || set.includes(string(st.From))
	})
}

// beyondInWords returns a sentence on what the change's line may have done that undo does not cover.
func (c Change) beyondInWords() string {
	return fmt.Sprintf("%s (%.60s) %s", c.ID, c.Line, cmp.Or(c.Beyond, "changed nothing that undo can take back"))
}

func (c Change) prunedInWords() string {
	return "the store no longer has " + display.Count(c.Pruned, "change") + " of those picked"
}

func filesOf(steps []step) (files []File) {
	for _, st := range visibleSteps(steps) {
		files = append(files, st.file())
	}
	return files
}

// An Op is what happened to a path.
type Op string

// The things that can happen to a path. In Change.Files only what has no copy counts as moved,
// and any other file is deleted in one place and added in another. Diff joins those too.
const (
	Added    Op = "added"
	Modified Op = "modified"
	Deleted  Op = "deleted"
	Moved    Op = "moved"
)

// Abbrev returns the capital that stands for o in a list, as in git's.
func (o Op) Abbrev() string {
	return map[Op]string{Added: "A", Modified: "M", Deleted: "D", Moved: "R"}[o]
}

// A File is one path in a change.
type File struct {
	// Path is absolute, as is From, where a moved one was.
	Path, From string
	Op         Op
	Folder     bool
	// Lost says why undo cannot put the path back, as in "is too large to keep".
	Lost string
}

// Name returns the path for a person, with a slash after a folder's.
func (f File) Name(places paths.Places) string {
	if f.Folder {
		return places.Display(f.Path) + "/"
	}
	return places.Display(f.Path)
}

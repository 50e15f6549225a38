package sandbox

import (
	"slices"

	"loopsh/internal/paths"
)

// unsavedSigns are those of a write to a read-only mount, and of an attempt to move or remove one.
var unsavedSigns = slices.Concat(writeSigns, busySigns, []string{"readonly database"})

// unsaved explains a path that is read-only because undo has no copy of it.
func (e *evidence) unsaved(m message) hint {
	if len(e.line.Unsaved) == 0 {
		return ""
	}
	files := e.files(m)
	for _, file := range files {
		path := paths.Resolve(file)
		for _, u := range e.line.Unsaved {
			if paths.Within(u.Path, path) {
				return e.whyUnsaved(u, path)
			}
			if paths.Within(path, u.Path) && m.has(busySigns...) {
				return e.whyUnsaved(u, u.Path)
			}
		}
	}
	if m.has("readonly database") && e.failed { // SQLite does not say which
		return "if it is the database, " + e.whyUnsaved(e.line.Unsaved[0], e.line.Unsaved[0].Path)
	}
	return ""
}

func (e *evidence) whyUnsaved(u Unsaved, path string) hint {
	program := "touch"
	if !onHost(path) {
		program = "touch -c" // which does not make it
	}
	return hint(e.line.Places.Display(u.Path) + " is read-only, as undo could not restore it: " + u.Why + "; " +
		e.byNaming(program, path))
}

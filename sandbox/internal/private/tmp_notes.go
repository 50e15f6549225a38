package private

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"syscall"
)

// A problem says why the two sides differ. It is a format for a list of paths.
type problem string

const (
	nameTaken problem = "the host has its own %s, which lines do not change. Your file tools see the host's, " +
		"not the sandbox's: use another name"
	notDeleted problem = "deleted %s only in the sandbox: your file tools still see the host's, " +
		"which lines do not change"
	folderClosed problem = "your file tools do not see the new files in %s, a folder of the host's: " +
		"name the folder in a line if it is the user's, or use a new one"
	protectedName    problem = "%s stays in the sandbox, since programs on the host would obey it"
	secretLeftOut    problem = "the sandbox lacks the host's %s, which may hold secrets: to ask for it, name it"
	tooLargeToExport problem = "%s is too large to copy to the host's /tmp, except for an unconfined line that names it"
	tooLargeToImport problem = "the host's %s is too large to copy, so the sandbox lacks some of it: " +
		"name the files that you need"
)

// reportFailure reports why n could not be copied. It passes over a file that has changed
// meanwhile, since the event of that change brings another attempt.
func (t *Tmp) reportFailure(n *node, err error) {
	cause, known := errors.AsType[syscall.Errno](err)
	if known && cause != syscall.ENOENT && cause != syscall.EEXIST {
		t.report(n, problem("could not copy %s between the sandbox's /tmp and the host's: "+cause.Error()))
	}
}

// report queues a note on n. There is no other until a line names n or writes it anew.
func (t *Tmp) report(n *node, p problem) {
	if !n.noted {
		n.noted = true
		t.problems[p] = append(t.problems[p], n.path)
	}
}

// notes returns one note for each kind of problem that has come up since the last call.
func (t *Tmp) notes() []string {
	const listed = 3
	var notes []string
	for _, p := range slices.Sorted(maps.Keys(t.problems)) {
		paths := slices.Compact(slices.Sorted(slices.Values(t.problems[p])))
		list := strings.Join(quoted(paths[:min(len(paths), listed)]), ", ")
		if len(paths) > listed {
			list += fmt.Sprintf(" and %d more", len(paths)-listed)
		}
		notes = append(notes, fmt.Sprintf(string(p), list))
	}
	clear(t.problems)
	return notes
}

func quoted(paths []string) []string {
	for i, path := range paths {
		paths[i] = fmt.Sprintf("%q", path)
	}
	return paths
}

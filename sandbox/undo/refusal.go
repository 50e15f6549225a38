package undo

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
)

// The errors here say why an undo changed nothing.

// A ConflictError says that some of what was to be undone has been changed again.
type ConflictError struct {
	// ID is that of the change, or "" for a sum of several. Paths are absolute and sorted.
	ID    string
	Paths []string
	// Later are the ids of the changes that would have to be undone first, newest first.
	Later []string
	// BetweenLines is set if some of those came between lines.
	BetweenLines bool
	// Forceable is set if Options.Force would get past all of it.
	Forceable bool

	// shown are the Paths, and the parts of a repository, as a person reads them.
	shown []string
}

func (e *ConflictError) Error() string {
	verb := "have"
	if len(e.shown) == 1 {
		verb = "has"
	}
	if e.ID == "" {
		return fmt.Sprintf("%s %s other changes too, so nothing was undone", shortList(e.shown), verb)
	}
	return fmt.Sprintf("%s %s changed since %s, so nothing was undone", shortList(e.shown), verb, e.ID)
}

// An IncompleteError says that only a part of the job could be done. Options.Force does that part.
type IncompleteError struct {
	// Reasons are sentences, such as "video.mp4 is too large to keep".
	Reasons []string
	// Partly is set if there is such a part.
	Partly bool
	// Earlier is the id of the change before it, unless several were picked.
	Earlier string
}

func (e *IncompleteError) Error() string { return "nothing was undone, as " + shortList(e.Reasons) }

// A MixedError says that a change may hold the person's own work, and was not picked on purpose.
type MixedError struct{ Change Change }

func (e *MixedError) Error() string {
	return fmt.Sprintf("nothing was undone, as %s may hold your own work: %s", e.Change.ID, e.Change.Caveat)
}

// A RunningError says that a line which would have to be undone too has not ended.
type RunningError struct {
	// ID and Line are that line's. Earlier is the id of the change before it, unless several were picked.
	ID, Line, Earlier string
}

func (e *RunningError) Error() string {
	return fmt.Sprintf("nothing was undone, as %s (%.60s) is still running", e.ID, e.Line)
}

// Advice returns what a person can do about an error of Undo, or "". It names the options of "loopsh undo".
func Advice(err error) string {
	if conflict, ok := errors.AsType[*ConflictError](err); ok {
		return conflict.advice()
	}
	if mixed, ok := errors.AsType[*MixedError](err); ok {
		return "look at loopsh diff " + mixed.Change.ID + ", then give that id or --between-lines"
	}
	if running, ok := errors.AsType[*RunningError](err); ok {
		return cmp.Or(undoEarlier(running.Earlier), "stop that line, or wait for its end")
	}
	if incomplete, ok := errors.AsType[*IncompleteError](err); ok {
		return incomplete.advice()
	}
	return ""
}

func (e *IncompleteError) advice() string {
	way := "loopsh undo with --force passes over it"
	if e.Partly {
		way = "loopsh undo with --force takes back the rest"
	}
	if e.Earlier == "" {
		return way
	}
	return undoEarlier(e.Earlier) + "; or " + way
}

func undoEarlier(id string) string {
	if id == "" {
		return ""
	}
	return "loopsh undo " + id + " takes back the change before it"
}

func (e *ConflictError) advice() string {
	var ways []string
	switch {
	case e.BetweenLines && e.ID == "":
		if newest := e.Later[0]; !strings.HasPrefix(newest, jobPrefix) {
			ways = append(ways, "loopsh undo "+newest+" takes back only the last line that changed it")
		}
		ways = append(ways, "--between-lines also takes back what changed between the lines")
	case len(e.Later) > maxShown:
		oldest := e.Later[len(e.Later)-1]
		ways = append(ways, "loopsh undo --since "+oldest+" first takes back all that came later")
	case len(e.Later) > 0:
		ways = append(ways, "first undo "+strings.Join(e.Later, ", then "))
	}
	if e.Forceable {
		ways = append(ways, "loopsh undo with --force replaces what is newer, and can itself be undone")
	}
	if len(ways) == 0 {
		return "keep a copy of what is newer, and put it back as the change left it"
	}
	return strings.Join(ways, "; or ")
}

// WithAdvice adds its Advice to an error.
func WithAdvice(err error) error {
	if advice := Advice(err); advice != "" {
		return fmt.Errorf("%w: %s", err, advice)
	}
	return err
}

// listPaths returns the first few of some absolute paths, as a person reads them.
func (s *Store) listPaths(paths []string) string {
	shown := make([]string, len(paths))
	for i, path := range paths {
		shown[i] = s.places.Display(path)
	}
	return shortList(shown)
}

// maxShown bounds a list in a message.
const maxShown = 10

func shortList(items []string) string {
	list := strings.Join(items[:min(maxShown, len(items))], ", ")
	if len(items) > maxShown {
		list += fmt.Sprintf(" and %d more", len(items)-maxShown)
	}
	return list
}

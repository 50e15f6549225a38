package tools

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"

	"loopsh/cmd/loopcode/internal/tools/walk"
	"loopsh/gate/action"
	"loopsh/gate/rules"
	"loopsh/gate/settings"
	"loopsh/internal/display"
	"loopsh/internal/paths"
)

// searchTime bounds a Glob or Grep, from the verdict on.
const searchTime = 20 * time.Second

const leftOut = "Ignored files, dependency folders, and sensitive or restricted paths are left out; to look in one of the first two, give it as path."

// A screen knows what may be read only by name, through the gate.
type screen struct {
	places paths.Places
	rules  rules.List
}

func screenOf(in *settings.Settings) screen {
	return screen{in.Places, slices.Concat(in.Deny, in.Ask).For(action.Read)}
}

func (s screen) withholds(path string) bool {
	return s.places.Sensitive(path) || s.rules.Path(path) != nil
}

// A filter is a glob for paths below a folder. One without a slash is for names at any depth.
type filter struct {
	pattern string
	negated bool
}

func parseFilter(pattern string) (filter, error) {
	const maxLength, maxBraces = 1000, 4 // each brace multiplies the work
	var f filter
	f.pattern, f.negated = strings.CutPrefix(pattern, "!")
	switch {
	case len(pattern) > maxLength || strings.Count(pattern, "{") > maxBraces:
		return f, fmt.Errorf("a glob may have %d bytes and %d pairs of braces at most", maxLength, maxBraces)
	case !doublestar.ValidatePattern(f.pattern):
		return f, errors.New(`the glob has an unclosed bracket or brace: put \ before one that is part of a name`)
	case pattern == "":
		f.pattern = "**"
	case !strings.Contains(f.pattern, "/"):
		f.pattern = "**/" + f.pattern
	case strings.HasSuffix(f.pattern, "/"):
		f.pattern += "**"
	}
	f.pattern = strings.TrimPrefix(f.pattern, "./")
	return f, nil
}

func (f filter) passes(name string) bool {
	return doublestar.MatchUnvalidated(f.pattern, name) != f.negated
}

// depth returns how many names a path that passes can have, or 0 if there is no telling.
func (f filter) depth() int {
	if f.negated || strings.Contains(f.pattern, "**") {
		return 0
	}
	return strings.Count(f.pattern, "/") + 1
}

// A listing is the files that a search may look at.
type listing struct {
	files []walk.File
	// notes say how it falls short.
	notes []string
}

// list walks a folder that the gate has let be read. If ctx has run out, the listing is partial.
func (s *Set) list(ctx context.Context, t target, f filter) (listing, error) {
	var l listing
	screen := screenOf(t.settings)
	w := walk.Walk{Places: screen.places, Top: t.path, Depth: f.depth(), Withheld: func(path string) bool {
		return screen.withholds(path) || (t.name != t.path && screen.withholds(filepath.Join(t.name, path[len(t.path):])))
	}}
	unread, err := w.Files(ctx, func(file walk.File) {
		if f.passes(strings.TrimPrefix(file.Path[len(t.path):], "/")) && (!file.Link || !screen.withholds(paths.Resolve(file.Path))) {
			l.files = append(l.files, file)
		}
	})
	if unread > 0 {
		l.notes = append(l.notes, display.Count(unread, "folder")+" could not be read")
	}
	if err != nil && !errors.Is(err, context.DeadlineExceeded) {
		return l, explain(s.show(t.name), err)
	}
	return l, nil
}

// report puts a search's lines and notes together. ctx is the one that bounded it.
func report(ctx context.Context, lines, none string, notes []string) string {
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		notes = append(notes, fmt.Sprintf("the search was stopped unfinished after %v: give a narrower path", searchTime))
	}
	if lines == "" {
		lines = none + " " + leftOut + "\n"
	}
	for _, note := range notes {
		lines += "(" + note + ")\n"
	}
	return lines
}

// label returns a path as one line of a result.
func (s *Set) label(path string) string {
	if path = s.show(path); strings.ContainsFunc(path, func(r rune) bool { return r < ' ' }) {
		return display.Printable(path)
	}
	return path
}

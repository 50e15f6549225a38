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

	"loopsh/cmd/loopcode/internal/tools/disk"
	"loopsh/gate/action"
	"loopsh/gate/settings"
	"loopsh/internal/display"
	"loopsh/internal/paths"
)

// searchTime bounds a Glob or Grep, from the verdict on.
const searchTime = 20 * time.Second

const exclusionsNote = "Ignored files, dependency folders, and sensitive or restricted paths are left out; " +
	"to look in one of the first two, give it as path."

// hiddenUnder returns the test for the paths that searches and language servers must skip: sensitive
// paths, and those that a Read deny or ask rule covers. They can be read only by name, through the gate.
func hiddenUnder(s *settings.Settings) func(path string) bool {
	rules := slices.Concat(s.Deny, s.Ask).For(action.Read)
	return func(path string) bool { return s.Places.Sensitive(path) || rules.Path(path) != nil }
}

// A globFilter is a glob for paths below a folder. One without a slash is for names at any depth.
type globFilter struct {
	pattern string
	negated bool
}

func parseGlob(pattern string) (globFilter, error) {
	const maxLength, maxBraces = 1000, 4 // each brace multiplies the work
	var f globFilter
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

func (f globFilter) matches(name string) bool {
	return doublestar.MatchUnvalidated(f.pattern, name) != f.negated
}

// depth returns how many components a matching path can have, or 0 if there is no limit.
func (f globFilter) depth() int {
	if f.negated || strings.Contains(f.pattern, "**") {
		return 0
	}
	return strings.Count(f.pattern, "/") + 1
}

// A listing is the files that a search may look at.
type listing struct {
	files []disk.Entry
	// notes say what is missing from it.
	notes []string
}

// list walks a folder that the gate has let be read. If ctx has run out, the listing is partial.
func (s *Set) list(ctx context.Context, t target, f globFilter) (listing, error) {
	var l listing
	hidden := hiddenUnder(t.settings)
	// A rule may cover a file by the name of the symlink through which the model named the folder.
	hides := func(path string) bool {
		return hidden(path) || (t.name != t.path && hidden(filepath.Join(t.name, path[len(t.path):])))
	}
	w := disk.Walk{Places: t.settings.Places, Top: t.path, Depth: f.depth(), Hidden: hides}
	unread, err := w.Files(ctx, func(file disk.Entry) {
		name := strings.TrimPrefix(file.Path[len(t.path):], "/")
		if f.matches(name) && (!file.Link || !hidden(paths.Resolve(file.Path))) {
			l.files = append(l.files, file)
		}
	})
	if unread > 0 {
		l.notes = append(l.notes, display.Count(unread, "folder")+" could not be read")
	}
	if err != nil && !errors.Is(err, context.DeadlineExceeded) {
		return l, fileError(s.relative(t.name), err)
	}
	return l, nil
}

// searchText joins a search's lines, or none if it has no lines, with its notes. ctx is the one that bounded it.
func searchText(ctx context.Context, lines, none string, notes []string) string {
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		note := fmt.Sprintf("the search was stopped unfinished after %v: give a narrower path", searchTime)
		notes = append(notes, note)
	}
	if lines == "" {
		lines = none + " " + exclusionsNote + "\n"
	}
	for _, note := range notes {
		lines += "(" + note + ")\n"
	}
	return lines
}

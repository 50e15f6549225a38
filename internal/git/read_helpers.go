package git

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"loopsh/internal/paths"
)

// ReadHelpers are the programs and files that git's settings make it use even in a command that only reads.
type ReadHelpers struct {
	// Drivers are the keys that start a program on the workspace's files. It may load the project's code.
	Drivers []string
	// Files are the hooks, programs and further settings that are named, whether or not they exist.
	Files []string
}

// readHook is the one hook that a read can run, when it refreshes the index.
const readHook = "post-index-change"

// ReadHelpers returns those of the working tree at top.
func (w Workspace) ReadHelpers(ctx context.Context, top string) (ReadHelpers, error) {
	r, err := w.own(top)
	if err != nil {
		return ReadHelpers{}, err
	}
	runner := Find(w.Places)
	settings, err := runner.Settings(ctx, r)
	if err != nil {
		return ReadHelpers{}, err
	}
	var helpers ReadHelpers
	addFile := func(dir, path string) {
		helpers.Files = append(helpers.Files, paths.Resolve(runner.absolute(dir, path)))
	}
	addFile(r.Common, "hooks/"+readHook)
	for _, s := range settings {
		included, includes := runner.included(s)
		_, isCommand := s.command()
		words := strings.FieldsFunc(s.Value, func(r rune) bool { return strings.ContainsRune(" \t\n\"'|;&=", r) })
		switch {
		case includes:
			addFile("/", included)
		case len(words) == 0:
		case s.Key == "core.hookspath":
			addFile(top, s.Value+"/"+readHook)
		case !isCommand:
		case s.runsOnFiles() && !selfContained(words[0]):
			helpers.Drivers = append(helpers.Drivers, s.Key)
		case s.runsOnFiles(), s.runsOnOutput():
			for _, word := range words {
				if strings.Contains(word, "/") {
					addFile(top, word)
				}
			}
		}
	}
	return helpers, nil
}

// runsOnFiles reports whether a read can start the command in s on the files of the working tree.
func (s Setting) runsOnFiles() bool {
	switch s.Section() {
	case "core":
		return s.Key == "core.fsmonitor"
	case "hook":
		return s.Name() == "command"
	case "diff":
		return slices.Contains([]string{"external", "textconv", "command"}, s.Name())
	case "filter":
		return slices.Contains([]string{"clean", "smudge", "process"}, s.Name())
	}
	return false
}

// runsOnOutput reports whether a read can start the command in s as a pager, or to check signatures.
func (s Setting) runsOnOutput() bool {
	return s.Key == "core.pager" || s.Section() == "pager" || (s.Section() == "gpg" && s.Name() == "program")
}

// selfContained reports whether a filter is known to run nothing from the working tree.
func selfContained(program string) bool {
	return filepath.Base(program) == "git-lfs" || filepath.Base(program) == "git-crypt"
}

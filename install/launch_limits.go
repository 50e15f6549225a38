package install

import (
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"loopsh/gate/action"
	"loopsh/gate/rules"
	"loopsh/internal/paths"
)

// keepSandboxLimits keeps, for the session, the limits of a sandbox that is being switched off.
func (l *Launch) keepSandboxLimits(source string, box action.SandboxLimits) error {
	root := l.places.Root
	if !slices.ContainsFunc(box.Writable, func(dir string) bool { return paths.Within(dir, root) }) {
		if at := slices.IndexFunc(box.Writable, l.places.InWorkspace); at >= 0 {
			return limitLost(
				source+" lets commands write in "+box.Writable[at]+" but not in all of the workspace, "+root,
				"start the agent at the top of the workspace, or in that folder with LOOPSH_WORKSPACE=. set")
		}
		box.DenyWrite = append(box.DenyWrite, paths.Literal(root))
	}
	l.Limits = append(l.Limits, action.Limits{Source: source, Sandbox: &box})
	return nil
}

// absolutePattern returns a path or pattern from an agent's settings, where a relative one starts in dir.
func absolutePattern(places paths.Places, dir, entry string) paths.Glob {
	entry = rules.WithTilde(strings.TrimSpace(entry))
	switch {
	case entry == "~" || strings.HasPrefix(entry, "~/"):
		dir, entry = places.Home, entry[1:]
	case filepath.IsAbs(entry):
		dir = "/"
	}
	return paths.Glob(filepath.Join(string(paths.Literal(dir)), entry))
}

// writableFolder returns the folder that a pattern stands for as a whole, if there is one.
func writableFolder(pattern paths.Glob) []string {
	if base, rest := pattern.Split(); rest == "" || rest == "**" {
		return []string{paths.Resolve(base)}
	}
	return nil
}

// unreadableLimits is the error for a settings file whose limits are not known.
func unreadableLimits(name string, err error) error {
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		err = fmt.Errorf("%s: %s has a value of the wrong type (%s)", name, mismatch.Field, mismatch.Value)
	}
	return limitLost("its limits cannot be read: "+err.Error(), "correct those settings")
}

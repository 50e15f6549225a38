package gate

import (
	"path/filepath"
	"slices"
	"strings"

	"loopsh/gate/action"
	"loopsh/gate/effects"
	"loopsh/gate/rules"
)

// onlyCleansUp reports whether the trial is one rm, of nothing but build output and temporary files.
func (c *trial) onlyCleansUp() bool {
	if len(c.commands) != 1 || c.commands[0].Name != "rm" || c.Undo == nil {
		return false
	}
	foresee := c.Undo.Foresee(nil)
	disposable := func(path string) bool {
		_, output := foresee(path)
		return kindOf(path) == "missing" || c.temporary(path) || (output && c.places.InWorkspace(path))
	}
	return !slices.ContainsFunc(c.files, func(f effects.File) bool { return f.Unknown || !disposable(f.Path) })
}

// temporary reports whether path is inside /tmp or $TMPDIR, and apart from home and the workspace.
func (c *trial) temporary(path string) bool {
	overlaps := func(folder string) bool { return action.Within(path, folder) || action.Within(folder, path) }
	if slices.ContainsFunc(append(c.places.Workspace(), c.places.Home, c.places.State), overlaps) {
		return false
	}
	folders := []string{"/tmp"}
	for _, pair := range c.Environ {
		if folder, ok := strings.CutPrefix(pair, "TMPDIR="); ok && filepath.IsAbs(folder) {
			folders = append(folders, folder)
		}
	}
	return slices.ContainsFunc(folders, func(folder string) bool {
		return action.Within(action.Resolve(folder), filepath.Dir(path))
	})
}

// aboutFiles returns the rules that single out files: path rules, and Bash rules that name one.
func aboutFiles(list rules.List) rules.List {
	return slices.Concat(list.For(action.Read, action.Edit), list.For(action.Bash).NamingFiles())
}

package gate

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"loopsh/gate/effects"
	"loopsh/internal/paths"
)

// gitControls returns the hooks, scripts and settings of the repositories around what
// fx changes. Git is not asked about an action that changes nothing.
func (c *trial) gitControls(fx *effects.Effects) paths.GitControls {
	var dirs []string
	var changed []effects.File
	for f := range fx.Touched() {
		if f.Access.Changes() {
			changed = append(changed, f)
			for _, path := range known(f) {
				dirs = append(dirs, filepath.Dir(path))
			}
		}
	}
	for cmd := range fx.All() {
		if cmd.Git != nil && cmd.Git.Writes {
			dirs = append(dirs, paths.Resolve(cmd.Dir))
		}
	}
	if c.Git == nil || len(dirs) == 0 {
		return paths.GitControls{}
	}
	controls := c.Git.Controls(c.ctx, dirs)
	files := slices.Concat(controls.Files, controls.Folders)
	for _, f := range changed {
		if slices.ContainsFunc(files, func(path string) bool { return mayBring(f, path) }) {
			controls.Files = append(controls.Files, f.Path)
		}
	}
	return controls
}

// mayBring reports whether f copies, moves or links a folder to a place above path, and so could supply it.
func mayBring(f effects.File, path string) bool {
	if f.From == "" || f.Path == path || !paths.Within(f.Path, path) {
		return false
	}
	_, err := os.Lstat(f.From + strings.TrimPrefix(path, f.Path))
	return err == nil || !isFolder(f.Path)
}

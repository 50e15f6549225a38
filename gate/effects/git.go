package effects

import (
	"path/filepath"
	"slices"
	"strings"

	"loopsh/gate/effects/program"
)

// git adds what depends on the folder that git works in.
func (w *walker) git(c *Command) {
	c.Touches = append(c.Touches, w.resolve(c.Dir, program.Operand{Word: program.Lit("."), Access: program.Stat})...)
	if c.Git.Creates != nil {
		for _, f := range w.resolve(c.Dir, program.Operand{Word: *c.Git.Creates, Access: program.Write}) {
			c.Touches, c.Creates = append(c.Touches, f), &f
		}
	}
	top := w.repository(c.Dir)
	if c.Git.PrintsTop && top != "" && c.Kind == program.Reader && len(c.Variables) == 0 && slices.Contains(w.places.Workspace(), top) {
		c.Output = program.Lit(top)
	}
	// A repository's settings can make any git command run a program, and only
	// those of the workspace's own repository were never open to a confined command.
	// Below the top, or where there is no .git, the line itself may just have made one.
	nested := top != "" && w.places.InWorkspace(top) && (!slices.Contains(w.places.Workspace(), top) || !w.exists(top+"/.git"))
	if c.Kind == program.Reader && (nested || (w.changed && (c.Dir == "" || top != w.real(c.Dir)))) {
		c.Kind, c.Doubt = program.Inspector, "the settings of a nested repository"
	}
}

// repository returns the nearest folder, from dir upwards, that git could take for a repository.
func (w *walker) repository(dir string) string {
	if dir == "" {
		return ""
	}
	for dir = w.real(dir); !w.exists(dir + "/.git"); dir = filepath.Dir(dir) {
		if w.exists(dir+"/HEAD") && filepath.Base(dir) != ".git" && !strings.Contains(dir, "/.git/") {
			break // it may be a bare one
		}
		if dir == "/" || !w.spend(len(dir)/64) {
			return ""
		}
	}
	return dir
}

package effects

import (
	"slices"

	"loopsh/gate/effects/program"
	"loopsh/internal/git"
)

// describeGit adds to a git command what depends on the directory that it works in.
func (w *walker) describeGit(c *Command) {
	c.Touches = append(c.Touches, w.wordFiles(c.Dir, program.Lit("."), program.Stat)...)
	if c.Git.Creates != nil {
		for _, f := range w.wordFiles(c.Dir, *c.Git.Creates, program.Write) {
			c.Touches = append(c.Touches, f)
			c.Creates = &f
		}
	}
	top := w.fs.repository(c.Dir)
	if c.Kind != program.Reader {
		return
	}
	isWorkspace := top != "" && slices.Contains(w.places.Workspace(), top)
	if c.Git.PrintsTop && isWorkspace && len(c.Variables) == 0 {
		c.Output = program.Lit(top)
	}
	// A repository's settings can make any git command run a program. Those of the workspace's own
	// repository are protected, but a confined command could have written those of one inside it.
	nested := top != "" && w.places.InWorkspace(top) && (!isWorkspace || !w.fs.exists(top+"/"+git.DotGit))
	// Below the top, or outside any repository, the line itself may just have made one.
	mayBeNew := w.fs.changed && (c.Dir == "" || top != w.fs.resolve(c.Dir))
	if nested || mayBeNew {
		c.demote(program.Inspector, "the settings of a nested repository")
	}
}

// repository returns the nearest directory, from dir upwards, that git could take for a repository, or "".
func (fsys *fileSystem) repository(dir string) string {
	if dir == "" {
		return ""
	}
	found := false
	top := git.Nearest(fsys.resolve(dir), func(dir string) bool {
		found = git.MayBeTop(dir, fsys.exists)
		return found || !fsys.spend(len(dir)/64)
	})
	if !found {
		return ""
	}
	return top
}

package effects

import (
	"cmp"
	"slices"
	"strings"

	"loopsh/gate/effects/program"
	"loopsh/internal/git"
)

// describeGit adds to a git command what depends on the directory that it works in.
func (w *walker) describeGit(c *Command) {
	c.Touches = append(c.Touches, w.wordFiles(c.Dir, program.Lit("."), program.Stat)...)
	if c.Git.Writes {
		w.addGitWrites(c)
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

// addGitWrites finds the repositories and work trees that a git command writes.
func (w *walker) addGitWrites(c *Command) {
	if c.Git.Creates != nil {
		for _, f := range w.wordFiles(c.Dir, *c.Git.Creates, program.Write) {
			c.Touches = append(c.Touches, f)
			c.Creates = &f
		}
		if c.Creates != nil && !c.Creates.Unknown {
			c.Repos = []string{c.Creates.Path}
		}
		return
	}
	for _, dir := range w.gitDirectories(c) {
		w.addRepository(c, dir)
	}
	if c.Git.RemovesTree != nil {
		w.addRemovedTree(c, *c.Git.RemovesTree)
	}
	if c.Git.AddsTree != nil {
		c.Touches = append(c.Touches, w.wordFiles(c.Dir, *c.Git.AddsTree, program.Write)...)
	}
}

// gitDirectories returns the known directories that a git command takes its repository and its files from.
func (w *walker) gitDirectories(c *Command) []string {
	named := slices.Clone(c.Git.Elsewhere)
	for _, assigned := range c.Assigned {
		name, value, _ := strings.Cut(assigned.Text, "=")
		if name == "GIT_DIR" || name == "GIT_WORK_TREE" {
			named = append(named, program.Word{Text: value, Shape: assigned.Shape})
		}
	}
	var dirs []string
	for _, word := range append([]program.Word{program.Lit(".")}, named...) {
		if dir := w.chdir(c.Dir, word); dir != "" {
			dirs = append(dirs, strings.TrimSuffix(dir, "/"+git.DotGit))
		}
	}
	return dirs
}

// addRepository records a write to the repository around dir. Outside the workspace, that is a write to its whole
// work tree, and for a linked tree also to the main one.
func (w *walker) addRepository(c *Command, dir string) {
	c.Repos = append(c.Repos, dir)
	if w.places.Writable(dir) {
		return
	}
	tops := []string{cmp.Or(w.fs.repository(dir), dir)}
	if r, ok := git.At(tops[0]); ok && r.GitDir != r.Common {
		main := strings.TrimSuffix(r.Common, "/"+git.DotGit)
		tops = append(tops, main)
		c.Repos = append(c.Repos, main)
	}
	for _, top := range tops {
		if !w.places.AgentCanWrite(top) {
			c.Touches = append(c.Touches, File{Access: program.Write, Name: top, Path: top})
		}
	}
}

// addRemovedTree records that a linked work tree goes. Git also knows a tree by the end of its path.
func (w *walker) addRemovedTree(c *Command, name program.Word) {
	endsInName := func(tree string) bool { return strings.HasSuffix(tree, "/"+name.Text) }
	if at := slices.IndexFunc(w.places.Worktrees, endsInName); at >= 0 {
		name = program.Lit(w.places.Worktrees[at])
	}
	for _, f := range w.wordFiles(c.Dir, name, program.Delete) {
		c.Touches = append(c.Touches, f)
		c.RemovesTree = &f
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

package gate

import (
	"path/filepath"
	"slices"
	"strings"

	"loopsh/gate/action"
	"loopsh/gate/effects"
	"loopsh/gate/effects/program"
	"loopsh/internal/git"
	"loopsh/internal/paths"
)

// gitNeedsHost says why git would do only half its work with .git's settings read-only and the user's keys hidden.
func (c *trial) gitNeedsHost(cmd *effects.Command) string {
	use := cmd.Git
	switch {
	case cmd.Creates != nil && !c.places.InTmp(cmd.Creates.Path):
		return "makes a repository, with its settings and hooks"
	case !c.sandbox:
	case c.scratchRepository(cmd):
		if linkedTree(cmd.Dir) {
			return "works in a tree whose repository the sandbox does not open"
		}
	case use.AllTrees && (linkedTree(cmd.Dir) || isFolder(filepath.Join(git.Top(cmd.Dir), ".git/worktrees"))):
		return "reaches into the repository's other work trees"
	case use.Commits && c.Git != nil && c.Git.Signs(c.ctx, paths.Resolve(cmd.Dir)):
		return "signs with the user's key"
	case use.Starts != nil:
		const unsure = "may record an upstream in .git/config"
		if c.Git == nil || !use.Starts.Known() {
			return unsure
		}
		if remote, err := c.Git.TracksRemote(c.ctx, paths.Resolve(cmd.Dir), use.Starts.Text); err != nil {
			return unsure
		} else if remote {
			return "records an upstream in .git/config"
		}
	}
	return ""
}

// linkedTree reports whether dir is in a work tree that has its repository elsewhere.
func linkedTree(dir string) bool {
	top := git.Top(dir)
	return top != "" && !isFolder(filepath.Join(top, ".git"))
}

func (c *trial) scratchRepository(cmd *effects.Command) bool {
	return cmd.Dir != "" && c.places.InTmp(paths.Resolve(cmd.Dir))
}

// gitOutOfReach says which of the files that a git command writes are not open to a confined one.
func (c *trial) gitOutOfReach(cmd *effects.Command, line func() rewrites) string {
	if cmd.Dir == "" || cmd.Creates != nil || c.scratchRepository(cmd) {
		return ""
	}
	dir := paths.Resolve(cmd.Dir)
	if !c.places.Writable(dir) {
		return cmd.Name + " works in " + c.places.Display(dir) + ", outside the workspace"
	}
	use := cmd.Git
	if !c.sandbox || c.needs.Has(action.Host) || !use.Updates && !use.Cleans {
		return ""
	}
	if settings := filepath.Join(c.places.Root, ".loopcode"); use.CleansIgnored && paths.Within(dir, settings) && covers(use.Paths, dir, settings) {
		return cmd.Name + " would remove ignored files that are protected, such as local settings"
	}
	if c.Git == nil || !line().sure {
		return cmd.Name + " may rewrite protected files"
	}
	differing, err := c.Git.ChangedFiles(c.ctx, dir, line().revisions, use.Cleans)
	if err != nil {
		return cmd.Name + " may rewrite protected files"
	}
	for _, path := range differing {
		if line().closed(path) && covers(use.Paths, dir, path) {
			return cmd.Name + " would rewrite " + c.places.Display(path) + ", which the sandbox does not let it"
		}
	}
	return ""
}

// rewrites is what the whole line means for each git command in it that rewrites files.
type rewrites struct {
	revisions []string
	sure      bool
	// closed reports whether the line's sandbox keeps a file from being written.
	closed func(path string) bool
}

func (c *trial) rewrites() (r rewrites) {
	r.revisions, r.sure = c.revisions()
	denied, screens := c.Settings.Deny.For(action.Read, action.Edit).Index(), len(c.reach().HideSecretsIn) > 0
	r.closed = func(path string) bool {
		return c.places.Protected(path) || denied.NearPaths(path).Path(path) != nil || !c.places.Writable(path) || (screens && c.places.Sensitive(path))
	}
	return r
}

// covers reports whether a list of pathspecs, given in dir, may take in path.
func covers(specs []program.Word, dir, path string) bool {
	return len(specs) == 0 || slices.ContainsFunc(specs, func(spec program.Word) bool {
		return !spec.Known() || strings.ContainsAny(spec.Text, "*?[:") || paths.Within(effects.Touch(dir, spec.Text, program.Write).Path, path)
	})
}

// revisions returns those that any git command of the line names, since one may make a branch for the next.
func (c *trial) revisions() (names []string, sure bool) {
	const most = 16
	for _, cmd := range c.commands {
		if cmd.Git == nil {
			continue
		}
		words := cmd.Git.Revisions
		if cmd.Git.Starts != nil {
			words = append(slices.Clip(words), *cmd.Git.Starts)
		}
		for _, word := range words {
			if !word.Known() {
				return nil, false
			}
			if word.Text == "-" {
				word.Text = "@{-1}"
			}
			names = append(names, strings.Split(strings.ReplaceAll(word.Text, "...", ".."), "..")...)
		}
	}
	slices.Sort(names)
	names = slices.Compact(names)
	return names, len(names) <= most
}

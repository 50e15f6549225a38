package gate

// A rule is about words, and the agent chooses much that they mean: the current
// folder, the links in the workspace, what a glob finds, and the arguments after
// a prefix. This file keeps those from adding to what a rule was given for.

import (
	"path/filepath"
	"slices"
	"strings"

	"loopsh/gate/action"
	"loopsh/gate/effects"
	"loopsh/gate/rules"
	"loopsh/internal/paths"
)

// spelledOut reports whether all that takes the line out of the sandbox, or to a
// secret, stands in its text. Only then does an exact rule answer for it.
func (c *trial) spelledOut() bool {
	if len(c.Args) > 1 && strings.Contains(c.Input, "$") {
		return false
	}
	byPath := false
	for _, f := range c.files {
		far := c.outOfReach(f) != ""
		if (far || (c.secret(f) && !c.places.Sensitive(f.Name))) && c.throughAgentsLink(f) {
			return false
		}
		if (far || (c.secret(f) && !c.places.InWorkspace(f.Path))) && !c.asWritten().files[written{f.Path, f.Access.Changes()}] {
			return false
		}
		byPath = byPath || far
	}
	if !c.needs.Has(action.Host) {
		return true
	}
	for _, cmd := range c.commands {
		if cmd.Git != nil && cmd.Git.Writes && cmd.Dir != "" && !c.agentWrites(paths.Resolve(cmd.Dir)) && !c.asWritten().dirs[cmd.Dir] {
			return false
		}
	}
	if byPath {
		return true
	}
	if slices.ContainsFunc(c.commands, c.leavesByItself) {
		return c.asWritten().leaves
	}
	// It is the state of the repository that needs the host, and that is for git alone.
	return !c.runsProjectCode()
}

func (c *trial) leavesByItself(cmd *effects.Command) bool {
	excluded, _ := c.Settings.Sandbox.Excluded.Command(cmd)
	return (cmd.Needs | cmd.Declared).Has(action.Host) || excluded != nil
}

// throughAgentsLink reports whether the way to f has a link that a confined line could have made.
func (c *trial) throughAgentsLink(f effects.File) bool {
	if f.Name == f.Path {
		return false
	}
	for name := filepath.Clean(f.Name); name != filepath.Dir(name); name = filepath.Dir(name) {
		folder := paths.Resolve(filepath.Dir(name))
		if at := filepath.Join(folder, filepath.Base(name)); c.agentWrites(folder) && paths.Resolve(at) != at {
			return true
		}
	}
	return false
}

// A wording is what a line's text means at the top of a workspace with nothing in it.
type wording struct {
	files map[written]bool
	dirs  map[string]bool
	// leaves is set when a command needs the host whatever files it is given.
	leaves bool
}

type written struct {
	path    string
	changes bool
}

func (c *trial) asWritten() *wording {
	w := c.wording
	if w.files != nil {
		return w
	}
	w.files, w.dirs = map[written]bool{}, map[string]bool{}
	start := effects.Start{Places: c.places, Dir: c.places.Root, Environ: c.Environ}
	if c.places.Writable(start.Dir) {
		start.Dir += " (empty)"
	}
	if fx, err := effects.Of(c.Input, start); err == nil {
		for f := range fx.Touched() {
			w.files[written{f.Path, f.Access.Changes()}] = true
		}
		for cmd := range fx.All() {
			w.dirs[cmd.Dir], w.leaves = true, w.leaves || c.leavesByItself(cmd)
		}
	}
	return w
}

// raisedByArguments reports whether a command that can run project code needs
// the host only for words that a rule for its subcommand leaves open, as
// "mvn test deploy" and "git commit -S" do.
func (c *trial) raisedByArguments(rule *rules.Rule) bool {
	const longestRule = 12
	return slices.ContainsFunc(c.commands, func(cmd *effects.Command) bool {
		if !cmd.Needs.Has(action.Host) || cmd.Prefix < 2 || (cmd.Utility && (cmd.Git == nil || !cmd.Git.Commits)) {
			return false
		}
		var words []string
		for _, word := range cmd.Words[:min(len(cmd.Words), longestRule)] {
			words = append(words, word.Text)
			cut := effects.OfCommand(words, effects.Start{Places: c.places, Dir: c.Dir})
			if len(cut.Commands) == 1 && (rules.List{*rule}).Wildcard(cut.Commands[0]) != nil {
				return len(words) >= cmd.Prefix && !c.about(cut).needs.Has(action.Host)
			}
		}
		return false
	})
}

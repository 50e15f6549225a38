package gate

// This file follows a line's commands, to tell what a repository will be like when one of them talks to a remote.
// It takes each earlier command to have run and succeeded. If one has not, the proxy refuses what git then tries.

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"loopsh/gate/effects"
	"loopsh/internal/git"
	"loopsh/internal/paths"
)

// workspaceRepo returns the workspace's own repository as it is before the line, or else an empty state.
func (n *needFinder) workspaceRepo(line *analysis) *git.RemoteState {
	if state, ok := n.git.remoteState(line.places.Root); ok && state.Own {
		return &state
	}
	return &git.RemoteState{}
}

// repoAt returns the repository that a command works in, as the command will find it.
// It reports false, and returns an empty state, for any but the workspace's own.
func (n *needFinder) repoAt(line *analysis, cmd *effects.Command) (*git.RemoteState, bool) {
	if state, ok := n.stateAt(line, cmd, git.Fetching); ok && state.Own {
		return &state, true
	}
	return &git.RemoteState{}, false
}

// stateAt returns the state in which a command makes a kind of transfer, in any repository or in none.
func (n *needFinder) stateAt(line *analysis, cmd *effects.Command, kind git.TransferKind) (git.RemoteState, bool) {
	if kind == git.Cloning {
		return n.git.remoteState("")
	}
	if cmd.Dir == "" {
		return git.RemoteState{}, false
	}
	dir := paths.Resolve(cmd.Dir)
	state, ok := n.git.remoteState(dir)
	const maxSettings = 64 // each change copies them all, for each transfer of the line
	settings := 0
	for _, step := range line.placedCommands() {
		if step.Git != nil {
			settings += len(step.Git.Settings)
		}
		if settings > maxSettings {
			return git.RemoteState{}, false
		}
		if step.makes != "" && paths.Within(step.makes, dir) && len(step.makes) > len(state.Top) {
			state, ok = n.newTreeState(step.Command, step.makes)
		}
		if cmp.Or(step.makes, step.tree) == state.Top && step.Dir != "" {
			follow(&state, step.Command, step.Command == cmd)
		}
		if step.Command == cmd {
			break
		}
	}
	return state, ok
}

// A placedCommand is a command with the top of the work tree that it runs in, and of the one that it makes.
type placedCommand struct {
	*effects.Command
	tree, makes string
}

// placedCommands returns the line's commands in order. They are placed on the first call.
func (a *analysis) placedCommands() []placedCommand {
	if a.placed != nil {
		return a.placed
	}
	trees := map[string]string{} // by working folder
	var made []string
	for _, cmd := range a.commands {
		if _, known := trees[cmd.Dir]; !known && cmd.Dir != "" {
			dir := paths.Resolve(cmd.Dir)
			trees[cmd.Dir] = git.Top(dir)
			for _, top := range made {
				if paths.Within(top, dir) && len(top) > len(trees[cmd.Dir]) {
					trees[cmd.Dir] = top
				}
			}
		}
		step := placedCommand{cmd, trees[cmd.Dir], madeTree(a, cmd)}
		if step.makes != "" {
			made = append(made, step.makes)
			clear(trees)
		}
		a.placed = append(a.placed, step)
	}
	return a.placed
}

// madeTree returns the top of the repository or the linked work tree that a command makes, or "".
func madeTree(line *analysis, cmd *effects.Command) string {
	switch {
	case cmd.Creates != nil && !cmd.Creates.Unknown:
		return cmd.Creates.Path
	case cmd.Git == nil || cmd.Git.AddsTree == nil || cmd.Git.Switches == nil || !cmd.Git.AddsTree.Known():
		return ""
	}
	return paths.Resolve(filepath.Clean(line.places.Absolute(cmd.Dir, cmd.Git.AddsTree.Text)))
}

// newTreeState returns the state of what a command has just made at top.
func (n *needFinder) newTreeState(cmd *effects.Command, top string) (git.RemoteState, bool) {
	from := paths.Resolve(cmd.Dir)
	if cmd.Creates != nil {
		from = ""
	}
	state, ok := n.git.remoteState(from)
	state.Top = top
	return state, ok && cmd.Dir != ""
}

// follow changes the state as a command does. Of the command that makes the transfer, only the settings count.
func follow(state *git.RemoteState, cmd *effects.Command, isTransfer bool) {
	if cmd.Git != nil {
		for _, setting := range cmd.Git.Settings {
			state.Set(setting.Key, setting.Value.Text)
		}
	}
	switch {
	case isTransfer:
	case cmd.Git != nil && cmd.Git.Switches != nil:
		followSwitch(state, cmd)
	case cmd.Git != nil && cmd.Git.NewRef.Text != "":
		state.NewRefs = append(slices.Clip(state.NewRefs), cmd.Git.NewRef.Text)
	case cmd.GH != nil && cmd.GH.Command == "pr checkout":
		state.Branch = ""
	case mayRunProjectCode(cmd):
		state.UnknownRefs = true
	}
}

// followSwitch changes the state's branch as a command that checks something out does.
func followSwitch(state *git.RemoteState, cmd *effects.Command) {
	name := *cmd.Git.Switches
	onlyBranches := cmd.Git.NewRef.Text != "" || cmd.Name == "git switch" || cmd.Creates != nil
	switch {
	case !name.Known() || name.Text == "-" || strings.Contains(name.Text, "@{"):
		state.Branch = ""
	case onlyBranches || state.HasBranch(name.Text):
		state.NewRefs = append(slices.Clip(state.NewRefs), git.BranchPrefix+state.Branch)
		state.Branch = name.Text
	case cmd.Name != "git checkout" || !exists(filepath.Join(cmd.Dir, name.Text)):
		state.Branch = "" // it is a commit, a file that is gone, or a branch that the line fetches
	}
}

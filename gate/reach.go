package gate

import (
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"loopsh/gate/action"
	"loopsh/gate/effects"
	"loopsh/gate/effects/program"
	"loopsh/internal/paths"
)

// reach returns what the sandbox has to know of the line.
func reach(a *analysis, mode action.Mode) action.Reach {
	reads := tmpPathsInText(a.Input)
	var secrets, repos, programs []string
	for _, f := range a.files {
		if !f.Access.Changes() && knownPath(f) != "" {
			reads = append(reads, knownPath(f))
			if !f.Unknown && a.places.InTmp(f.Name) {
				reads = append(reads, f.Name) // a symlink there has to be brought into the sandbox's /tmp too
			}
		}
		if !f.Unknown && isSecret(a.places, f) {
			secrets = append(secrets, f.Path)
		}
	}
	for _, cmd := range a.commands {
		if cmd.Needs.Has(action.Network) {
			for _, name := range paths.DownloadCredentials(cmd.Registry) {
				secrets = append(secrets, paths.Resolve(filepath.Join(a.places.Home, name)))
			}
		}
		if (cmd.Needs | cmd.DeclaredNeeds).Has(action.Repo) {
			repos = append(repos, repositoryFolder(a.places, cmd))
		}
		if name := filepath.Base(cmd.Words[0].Text); !strings.Contains(name, program.Hole) {
			programs = append(programs, name)
		}
	}
	return action.Reach{
		Reads: sortedSet(reads), Writes: writtenPaths(a), Repos: sortedSet(repos), Programs: sortedSet(programs),
		HideSecretsIn: foldersToHideSecretsIn(a), VisibleSecrets: sortedSet(secrets),
		ReadOnly:        mode == action.Plan || changesNothing(a),
		SystemToolsOnly: a.Tool == action.Bash && !a.confined && runsOnlySystemTools(a),
	}
}

// tmpPathsInText guesses at the paths in /tmp that a line mentions where its effects show no file, such as
// in the text of a Python program or in a variable. The sandbox then brings them into its own /tmp.
func tmpPathsInText(line string) []string {
	const maxPaths = 32
	isSeparator := func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune("\"'`=:,;|&()<>{}\\", r) }
	var found []string
	for word := range strings.FieldsFuncSeq(line, isSeparator) {
		path := filepath.Clean(word)
		if strings.HasPrefix(path, "/tmp/") && !strings.ContainsAny(word, "$*?[") && len(found) < maxPaths {
			found = append(found, path)
		}
	}
	return found
}

func writtenPaths(a *analysis) []string {
	var writes []string
	for _, f := range a.files {
		if f.Access.Changes() && knownPath(f) != "" {
			writes = append(writes, knownPath(f))
		}
	}
	return sortedSet(writes)
}

func foldersToHideSecretsIn(a *analysis) []string {
	var folders []string
	for _, f := range a.files {
		path := knownPath(f)
		switch {
		case f.Unknown && (f.Access == program.Read || f.Access == program.Search):
			// It could be any file, so the line may see no secret that it does not name.
			folders = append(folders, a.places.Workspace()...)
			if path != "" && f.Tree {
				folders = append(folders, path)
			}
		case f.Access == program.Search && paths.IsFolder(path):
			folders = append(folders, path)
		}
	}
	if slices.ContainsFunc(a.commands, func(cmd *effects.Command) bool { return cmd.Installs }) {
		folders = append(folders, a.places.Workspace()...)
	}
	return sortedSet(folders)
}

func repositoryFolder(places paths.Places, cmd *effects.Command) string {
	switch {
	case cmd.Creates != nil:
		return cmd.Creates.Path
	case cmd.Dir == "":
		return places.Root
	}
	return paths.Resolve(cmd.Dir)
}

// changesNothing reports whether the line is sure to change nothing, and would not notice a read-only workspace.
func changesNothing(a *analysis) bool {
	understood := a.fx.Unexamined == nil && len(a.fx.Doubts) == 0
	notReader := func(cmd *effects.Command) bool { return cmd.Kind != program.Reader }
	return understood && !a.fx.TestsWritable && a.beyondReading() == "" && !slices.ContainsFunc(a.commands, notReader)
}

// runsOnlySystemTools reports whether the line is meant to run nothing of the project's.
func runsOnlySystemTools(a *analysis) bool {
	return !slices.ContainsFunc(a.commands, func(cmd *effects.Command) bool {
		launchesUnseen := len(cmd.Launches) > len(cmd.Launched)
		return cmd.ProjectCode || cmd.DeclaredNeeds != 0 || launchesUnseen || !isSystemTool(cmd.Use)
	})
}

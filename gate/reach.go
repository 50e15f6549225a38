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
func reach(a *analysis, mode action.Mode, git *gitCache) action.Reach {
	reads := tmpPathsInText(a.Input)
	var secrets, programs []string
	for _, f := range registryFiles(a) {
		secrets = append(secrets, f.Path)
	}
	for _, f := range a.files {
		if !f.Access.Changes() && knownPath(f) != "" {
			reads = append(reads, knownPath(f))
			if !f.Unknown && a.places.InTmp(f.Name) {
				reads = append(reads, f.Name) // a symlink there has to be brought into the sandbox's /tmp too
			}
		}
		if !f.Unknown && a.secrets.accessedBy(f) {
			secrets = append(secrets, f.Path)
		}
	}
	for _, cmd := range a.commands {
		if name := filepath.Base(cmd.Words[0].Text); !strings.Contains(name, program.Hole) {
			programs = append(programs, name)
		}
	}
	r := action.Reach{
		Reads: sortedSet(reads), Writes: writtenPaths(a), Programs: sortedSet(programs),
		Repos: writtenRepositories(a), RemovedTrees: removedTrees(a, git), GitSettings: visibleGitSettings(a),
		VisibleSecrets: sortedSet(secrets), ReadOnly: mode == action.Plan || changesNothing(a),
		KnownProgramsOnly: !a.runsProjectCode(),
		SystemToolsOnly:   a.Tool == action.Bash && (!a.confined || a.grants.Writes()) && runsOnlySystemTools(a),
	}
	r.HideSecretsIn, r.SkipSecretsIn = secretFolders(a, r.ReadOnly)
	if a.confined {
		r.Symlinks = symlinksOnTheWay(a)
	}
	return r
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

// symlinksOnTheWay returns Reach.Symlinks.
func symlinksOnTheWay(a *analysis) []string {
	var names []string
	for _, f := range slices.Concat(a.files, a.fx.Matches, registryFiles(a)) {
		if f.Name != f.Path {
			names = append(names, f.Name)
		}
	}
	for _, cmd := range a.commands {
		if cmd.Dir != a.Dir {
			names = append(names, cmd.Dir)
		}
	}
	var links []string
	for _, view := range installations(a.places, a.fx) {
		for _, link := range view.Links {
			links = append(links, link.Path)
		}
	}
	for _, name := range sortedSet(names) {
		links = append(links, paths.Symlinks(name)...)
	}
	return slices.DeleteFunc(sortedSet(links), func(link string) bool {
		return a.places.InWorkspace(link) || a.places.InTmp(link) || a.places.InPlainSystem(link)
	})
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

package gate

// A confined line can leave behind a program, or a repository with hooks, for a later unconfined line to run.
// The words of that later line do not show it, so no rule for the words covers it. This file finds such code.

import (
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"loopsh/gate/action"
	"loopsh/gate/effects"
	"loopsh/gate/effects/program"
	"loopsh/internal/git"
	"loopsh/internal/paths"
)

// agentCode says what code of the agent's a line would run on the host or with a write grant, or would leave in a
// repository's settings for a later line to run there. It returns "" if there is none.
func agentCode(a *analysis) string {
	onHost := a.needs.Has(action.Host)
	writes := sync.OnceValue(func() writeIndex { return indexWrites(a) })
	for _, cmd := range a.commands {
		if (onHost || a.grants.Writes()) && shadowsSystemTool(cmd) {
			return cmd.Words[0].Text + " is found in a folder that the agent can write"
		}
		obeysOnHost := onHost && (cmd.Git != nil || cmd.Needs.Has(action.Host))
		if cmd.Dir == "" || (!obeysOnHost && !setsUpRepository(a, cmd)) {
			continue
		}
		for _, path := range repositoriesUsed(cmd, writes()) {
			if agentCanMakeRepository(a.places, path) {
				const whose = ", whose hooks and settings the agent can write"
				return cmd.Name + " would obey " + a.places.Display(path) + whose
			}
		}
		if helper := remoteHelper(cmd); helper != "" {
			return cmd.Name + " would run git-remote-" + helper
		}
	}
	return ""
}

// setsUpRepository reports whether a command gives a lasting repository a remote or other settings. With no
// sandbox to check the result, making a repository or a work tree counts too.
func setsUpRepository(a *analysis, cmd *effects.Command) bool {
	if cmd.Git == nil || a.places.InTmp(repositoryFolder(a.places, cmd)) {
		return false
	}
	return len(cmd.Git.Settings) > 0 || (!a.confined && (cmd.Creates != nil || cmd.Git.AddsTree != nil))
}

// isSystemTool reports whether a person takes a program for the system's, and not for the project's code.
func isSystemTool(use program.Use) bool {
	return use.Kind == program.Reader || use.Utility || use.Needs.Has(action.Host)
}

// shadowsSystemTool reports whether a command has the bare name of a system tool, but PATH finds a file of the agent's.
func shadowsSystemTool(cmd *effects.Command) bool {
	foundOnPath := !cmd.NameUnknown() && !strings.Contains(cmd.Words[0].Text, "/")
	return cmd.ProjectCode && foundOnPath && isSystemTool(program.Describe(cmd.Words, program.Stdin{}))
}

// agentCanMakeRepository reports whether a confined line could have made a repository at path.
// Only a .git is protected, and not in /tmp or in a dependency folder.
func agentCanMakeRepository(places paths.Places, path string) bool {
	if path == "" || !places.AgentCanWrite(path) {
		return false
	}
	names := strings.Split(strings.TrimPrefix(path, places.TreeOf(path)), "/")
	return !places.Protected(path) || places.InTmp(path) || slices.ContainsFunc(names, paths.DependencyFolder)
}

// repositoriesUsed returns the repositories that a command works in or names, its template folders,
// and the paths that the rest of the line may turn into such a repository. Some entries may be "".
func repositoriesUsed(cmd *effects.Command, writes writeIndex) []string {
	dir := paths.Resolve(cmd.Dir)
	remotes, templates := pathArguments(cmd)
	existing := []string{git.CandidateAround(dir)}
	for _, path := range remotes {
		existing = append(existing, git.CandidateAt(path))
		if git.IsGitFile(path) {
			existing = append(existing, path)
		}
	}

	future := slices.Clone(writes.heads)
	for _, path := range selfAndParents(dir) {
		// Git prefers a .git to a bare repository in the same folder.
		if writes.copied[path] && !git.IsTop(path) {
			future = append(future, path)
		}
	}
	for _, remote := range remotes {
		for _, path := range selfAndParents(remote) {
			if writes.copied[path] || (path == remote && writes.count[path] > 0) {
				future = append(future, path)
			}
		}
	}
	future = slices.DeleteFunc(future, func(path string) bool { return writes.createdBy(cmd, path) })
	return slices.Concat(templates, existing, future)
}

// A writeIndex holds what a line writes, by path.
type writeIndex struct {
	count map[string]int
	// copied has the paths at which a whole tree may arrive.
	copied map[string]bool
	// heads are the files called HEAD, which can make a folder a bare repository.
	heads []string
}

func indexWrites(a *analysis) writeIndex {
	w := writeIndex{count: map[string]int{}, copied: map[string]bool{}}
	for _, f := range a.files {
		if f.Access != program.Write || f.Path == "" {
			continue
		}
		w.count[f.Path]++
		if w.count[f.Path] == 1 && filepath.Base(f.Path) == "HEAD" && agentCanMakeRepository(a.places, f.Path) {
			w.heads = append(w.heads, f.Path)
		}
		if f.From != "" {
			w.copied[f.Path] = true
		}
	}
	return w
}

// createdBy reports whether path is the command's own new repository or work tree.
// That is safe, because git insists on an empty folder for it.
func (w writeIndex) createdBy(cmd *effects.Command, path string) bool {
	if cmd.Git == nil || cmd.Git.AddsTree == nil {
		return cmd.Creates != nil && path == cmd.Creates.Path
	}
	writesPath := func(f effects.File) bool { return f.Access == program.Write && f.Path == path }
	// A second write there would not be git's.
	return w.count[path] == 1 && slices.ContainsFunc(cmd.Touches, writesPath)
}

// pathArguments returns the paths that a git command's words could mean as a remote,
// and the template folders from which it copies hooks.
func pathArguments(cmd *effects.Command) (remotes, templates []string) {
	if cmd.Git == nil || (!cmd.Needs.Has(action.Host) && cmd.Creates == nil && len(cmd.Git.Settings) == 0) {
		return nil, nil
	}
	const templateOption = "--te" // the shortest that git accepts for --template
	for i, word := range cmd.Words[1:] {
		text := optionValue(word.Text)
		if address, local := strings.CutPrefix(text, "file://"); local {
			_, text, _ = strings.Cut(address, "/")
			text = "/" + text
		}
		if !word.Known() || text == "" {
			continue
		}
		path := effects.Touch(cmd.Dir, text, program.Read).Path
		previous := cmd.Words[i]
		if strings.HasPrefix(word.Text, templateOption) || strings.HasPrefix(previous.Text, templateOption) {
			templates = append(templates, path)
		}
		remotes = append(remotes, path, paths.Resolve(path+".git"))
	}
	return remotes, templates
}

// optionValue returns the value of a word such as --name=value, and any other word as it is.
func optionValue(word string) string {
	if _, value, joined := strings.Cut(word, "="); joined && strings.HasPrefix(word, "--") {
		return value
	}
	return word
}

// gitSchemes are the URL schemes that git handles with its own programs.
var gitSchemes = []string{"ssh", "git", "file", "http", "https", "ftp", "ftps", "git+ssh", "ssh+git"}

// remoteHelper returns a transport in a git command's words for which git would look for a program on PATH.
// That is so for name::address, and for a URL with a scheme of which git knows nothing.
func remoteHelper(cmd *effects.Command) string {
	if cmd.Git == nil || cmd.Git.Commits || cmd.Kind == program.Reader {
		return ""
	}
	for _, word := range cmd.Words[1:] {
		name, rest, _ := strings.Cut(optionValue(word.Text), ":")
		foreignURL := strings.HasPrefix(rest, "//") && !slices.Contains(gitSchemes, name)
		if !strings.ContainsAny(name, " /@[") && (strings.HasPrefix(rest, ":") || foreignURL) {
			return name
		}
	}
	return ""
}

package gate

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"loopsh/gate/action"
	"loopsh/gate/effects"
	"loopsh/gate/effects/program"
	"loopsh/internal/paths"
)

// planted says what an unconfined line would obey that its words do not show, and
// that a confined line could have put there, or returns "". No rule for the words answers for it.
func (c *trial) planted() string {
	if !c.needs.Has(action.Host) {
		return ""
	}
	written := c.writes()
	for _, cmd := range c.commands {
		if cmd.Project && !cmd.Hidden() && !strings.Contains(cmd.Words[0].Text, "/") && installedTool(program.Describe(cmd.Words, program.Stdin{})) {
			return cmd.Words[0].Text + " is found in a folder that the agent can write"
		}
		if cmd.Dir == "" || (cmd.Git == nil && !cmd.Needs.Has(action.Host)) {
			continue
		}
		if path := c.unguardedFor(cmd, written); path != "" {
			return cmd.Name + " would obey " + c.places.Display(path) + ", whose hooks and settings the agent can write"
		}
		if helper := remoteHelper(cmd); helper != "" {
			return cmd.Name + " would run git-remote-" + helper
		}
	}
	return ""
}

// installedTool reports whether a person takes a program for the system's, and not for the project's code.
func installedTool(use program.Use) bool {
	return use.Kind == program.Reader || use.Utility || use.Needs.Has(action.Host)
}

// onlyInstalled reports whether the line is meant to run nothing but such tools.
func (c *trial) onlyInstalled() bool {
	return !slices.ContainsFunc(c.commands, func(cmd *effects.Command) bool {
		return cmd.Project || cmd.Declared != 0 || len(cmd.Launches) > len(cmd.Launched) || !installedTool(cmd.Use)
	})
}

func (c *trial) agentWrites(path string) bool {
	return c.places.Writable(path) || c.places.InTmp(path)
}

// unguardedFor returns an unguarded repository that a command works in or names, or a path that the line may turn into one.
func (c *trial) unguardedFor(cmd *effects.Command, written writes) string {
	dir := paths.Resolve(cmd.Dir)
	named, found := namedPaths(cmd)
	found = append(found, repositoryAround(dir))
	for _, path := range named {
		if found = append(found, repositoryAt(path)); pointsToRepository(path) {
			found = append(found, path)
		}
	}
	mayTurn := slices.Clone(written.heads)
	for _, path := range upwards(dir) {
		if written.copied[path] && !isWorkTree(path) {
			mayTurn = append(mayTurn, path)
		}
	}
	for _, name := range named {
		for _, path := range upwards(name) {
			if written.copied[path] || (path == name && written.count[path] > 0) {
				mayTurn = append(mayTurn, path)
			}
		}
	}
	found = append(found, slices.DeleteFunc(mayTurn, func(path string) bool { return written.makes(cmd, path) })...)
	if at := slices.IndexFunc(found, c.unguarded); at >= 0 {
		return found[at]
	}
	return ""
}

// writes holds what a line writes, by path.
type writes struct {
	count map[string]int
	// copied has the paths that a whole tree may arrive at, and heads those that are called HEAD.
	copied map[string]bool
	heads  []string
}

func (c *trial) writes() writes {
	w := writes{count: map[string]int{}, copied: map[string]bool{}}
	for _, f := range c.files {
		if f.Access != program.Write || f.Path == "" {
			continue
		}
		if w.count[f.Path]++; w.count[f.Path] == 1 && filepath.Base(f.Path) == "HEAD" && c.unguarded(f.Path) {
			w.heads = append(w.heads, f.Path)
		}
		w.copied[f.Path] = w.copied[f.Path] || f.From != ""
	}
	return w
}

// makes reports whether path is a command's own new repository or work tree, for which git wants an empty folder.
func (w writes) makes(cmd *effects.Command, path string) bool {
	if cmd.Name != "git worktree add" {
		return cmd.Creates != nil && path == cmd.Creates.Path
	}
	// A second write there is not git's.
	return w.count[path] == 1 && slices.ContainsFunc(cmd.Touches, func(f effects.File) bool { return f.Access == program.Write && f.Path == path })
}

// isWorkTree reports whether dir has a .git, which git takes before any other repository there.
func isWorkTree(dir string) bool { return filepath.Base(repositoryAt(dir)) == ".git" }

// unguarded reports whether a confined line could have made the repository at
// path. Only a .git is protected, and not in /tmp or in a dependency folder.
func (c *trial) unguarded(path string) bool {
	if path == "" || !c.agentWrites(path) {
		return false
	}
	below := strings.Split(strings.TrimPrefix(path, c.places.Root), "/")
	return !c.places.Protected(path) || c.places.InTmp(path) || slices.ContainsFunc(below, paths.DependencyFolder)
}

// repositoryAt returns the .git in dir, or dir itself if git could take it for a bare repository, or "".
func repositoryAt(dir string) string {
	if kindOf(dir+"/.git") == "file" || isFolder(dir+"/.git") {
		return filepath.Join(dir, ".git")
	}
	if kindOf(dir+"/HEAD") == "file" {
		return dir
	}
	return ""
}

func repositoryAround(dir string) string {
	if found := repositoryAt(dir); found != "" || dir == "/" {
		return found
	}
	return repositoryAround(filepath.Dir(dir))
}

// namedPaths returns those that a git command's words could mean as a remote, and
// the folders of templates that it copies hooks from.
func namedPaths(cmd *effects.Command) (remotes, templates []string) {
	if cmd.Git == nil || (!cmd.Needs.Has(action.Host) && cmd.Creates == nil) {
		return nil, nil
	}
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
		if strings.HasPrefix(word.Text, "--te") || strings.HasPrefix(cmd.Words[i].Text, "--te") {
			templates = append(templates, path)
		}
		remotes = append(remotes, path, paths.Resolve(path+".git"))
	}
	return remotes, templates
}

func optionValue(word string) string {
	if _, value, joined := strings.Cut(word, "="); joined && strings.HasPrefix(word, "--") {
		return value
	}
	return word
}

// pointsToRepository reports whether path is a file like the .git of a linked work tree.
func pointsToRepository(path string) bool {
	const start, longest = "gitdir:", 1 << 20
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() > longest {
		return false
	}
	text, _ := os.ReadFile(path) // git cannot read it either
	return strings.HasPrefix(string(text), start)
}

// remoteHelper returns a transport in a git command's words for which git would look for a program on PATH.
func remoteHelper(cmd *effects.Command) string {
	if cmd.Git == nil || cmd.Git.Commits || cmd.Kind == program.Reader {
		return ""
	}
	for _, word := range cmd.Words[1:] {
		name, rest, _ := strings.Cut(optionValue(word.Text), ":")
		own := slices.Contains([]string{"ssh", "git", "file", "http", "https", "ftp", "ftps", "git+ssh", "ssh+git"}, name)
		if !strings.ContainsAny(name, " /@[") && (strings.HasPrefix(rest, ":") || (strings.HasPrefix(rest, "//") && !own)) {
			return name
		}
	}
	return ""
}

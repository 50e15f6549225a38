package paths

import (
	"path"
	"slices"
	"strings"
	"sync"
)

// protectedNames are the files and folders, in any folder, that make some program run code unasked.
// An entry is one name, or a folder's name, a slash and a pattern for path.Match. Case is ignored.
var protectedNames = []string{
	".git", ".loopcode", ".gitconfig", ".husky", ".envrc", ".mcp.json", ".codex", ".gemini", ".qwen", ".pi",
	".opencode", "opencode.json", "opencode.jsonc", ".vscode/tasks.json", ".claude/settings*.json", ".claude/hooks",
	".bashrc", ".bash_profile", ".bash_login", ".bash_logout", ".bash_aliases", ".profile",
	".zshrc", ".zshenv", ".zprofile", ".zlogin", ".zlogout", ".kshrc", ".cshrc", ".tcshrc",
	".config/fish", ".config/git", ".config/opencode",
}

// The folders in which a project has its settings for loopsh and for Claude Code.
const (
	SettingsFolder = ".loopcode"
	ClaudeFolder   = ".claude"
)

// PlaceholderText is the .gitignore in one of those folders if a sandbox has made the folder, to mount over it.
const PlaceholderText = "# Made by loopsh. This file keeps itself out of git.\n/.gitignore\n"

// RunsOnlyWhenAllowed reports whether a protected file does nothing until the person has allowed its
// present contents, in the program that reads it. That is so for direnv.
func RunsOnlyWhenAllowed(file string) bool { return path.Base(file) == ".envrc" }

// IsAgentSettings reports whether a protected file, given by its path from a project's top, is a coding agent's.
func IsAgentSettings(name string) bool {
	first, _, _ := strings.Cut(strings.ToLower(name), "/")
	agents := []string{
		ClaudeFolder, ".codex", ".gemini", ".qwen", ".pi", ".opencode", "opencode.json", "opencode.jsonc",
	}
	return slices.Contains(agents, first)
}

// systemProtected are managed settings and the system's shell start-up files.
var systemProtected = []string{
	"/etc/loopcode", "/etc/profile", "/etc/profile.d", "/etc/bash.bashrc", "/etc/zsh", "/etc/gitconfig",
}

// ProtectedNames lists what is protected in every folder, as relative patterns of one or two names.
func ProtectedNames() []string { return slices.Clone(protectedNames) }

// Protected reports whether a write to file could widen the agent's permissions
// or make another program run code unasked.
func (p Places) Protected(file string) bool {
	if Within(p.State, file) || withinAny(p.Own, file) || withinAny(systemProtected, file) || p.Git.contain(file) {
		return true
	}
	names := p.names(file)
	for i, name := range names {
		for _, second := range secondNames()[name] {
			if second == "" || (i+1 < len(names) && matches(second, names[i+1])) {
				return true
			}
		}
	}
	return false
}

// secondNames indexes protectedNames by their first name, because walks ask about every file of a
// workspace. An entry of one name has "" for its second.
var secondNames = sync.OnceValue(func() map[string][]string {
	index := map[string][]string{}
	for _, entry := range protectedNames {
		first, second, _ := strings.Cut(strings.ToLower(entry), "/")
		index[first] = append(index[first], second)
	}
	return index
})

func matches(pattern, name string) bool {
	ok, _ := path.Match(pattern, name) // a test checks that every entry is well formed
	return ok
}

// GitControls are the paths whose content decides what git runs.
type GitControls struct {
	// Files are settings, scripts and the symlinks that lead to them. Folders hold hooks.
	Files, Folders []string
}

// contain ignores case, as some file systems do.
func (c GitControls) contain(path string) bool {
	holds := func(dir string) bool { return withinFold(dir, path) }
	is := func(file string) bool { return len(file) == len(path) && strings.EqualFold(file, path) }
	return slices.ContainsFunc(c.Files, is) || slices.ContainsFunc(c.Folders, holds)
}

package paths

import (
	"path"
	"slices"
	"strings"
)

// protectedNames are the files and folders that make some program run code unasked.
var protectedNames = []string{
	".git", ".loopcode", ".gitconfig", ".husky", ".envrc", ".mcp.json", ".codex", ".gemini", ".qwen", ".pi",
	".opencode", "opencode.json", "opencode.jsonc", ".vscode/tasks.json", ".claude/settings*.json", ".claude/hooks",
	".bashrc", ".bash_profile", ".bash_login", ".bash_logout", ".bash_aliases", ".profile",
	".zshrc", ".zshenv", ".zprofile", ".zlogin", ".zlogout", ".kshrc", ".cshrc", ".tcshrc",
	".config/fish", ".config/git", ".config/opencode",
}

// systemProtected are managed settings and the system's shell start-up files.
var systemProtected = []string{"/etc/loopcode", "/etc/profile", "/etc/profile.d", "/etc/bash.bashrc", "/etc/zsh", "/etc/gitconfig"}

// GitControls are the paths whose content decides what git runs.
type GitControls struct {
	// Files are settings, scripts and the symlinks that lead to them. Folders hold hooks.
	Files, Folders []string
}

// covers ignores case, as some file systems do.
func (c GitControls) covers(path string) bool {
	holds := func(dir string) bool {
		return len(dir) <= len(path) && strings.EqualFold(dir, path[:len(dir)]) && Within(path[:len(dir)], path)
	}
	is := func(file string) bool { return len(file) == len(path) && strings.EqualFold(file, path) }
	return slices.ContainsFunc(c.Files, is) || slices.ContainsFunc(c.Folders, holds)
}

// ProtectedNames lists what is protected in every folder, as relative patterns
// for path.Match of one or two names.
func ProtectedNames() []string { return slices.Clone(protectedNames) }

// Protected reports whether a write to file could widen the agent's permissions
// or make another program run code unasked.
func (p Places) Protected(file string) bool {
	if Within(p.State, file) || withinAny(p.Own, file) || withinAny(systemProtected, file) || p.Git.covers(file) {
		return true
	}
	names := p.names(file)
	for i, name := range names {
		if !strings.HasPrefix(name, ".") && !strings.HasPrefix(name, "opencode.") {
			continue
		}
		for _, pattern := range protectedNames {
			first, second, nested := strings.Cut(pattern, "/")
			if name != first {
				continue
			}
			if !nested {
				return true
			}
			if i+1 < len(names) {
				if ok, _ := path.Match(second, names[i+1]); ok {
					return true
				}
			}
		}
	}
	return false
}

// DependencyFolder reports whether a folder called name holds other people's
// packages. Walks that look for protected or sensitive names skip these: they
// are large, and the test keys and editor files in them are not the user's.
func DependencyFolder(name string) bool {
	switch name {
	case "node_modules", "site-packages", "__pycache__", "bower_components", ".pnpm-store":
		return true
	}
	return false
}

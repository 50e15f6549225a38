package program

// This file tells whether a package manager would go to its own registries.

import (
	"slices"
	"strings"

	"loopsh/gate/action"
)

// servedManagers gives the programs that download as each manager does, from the registries of its settings.
var servedManagers = []struct {
	manager  action.PackageManager
	programs string
}{
	{action.NPM, "npm npx"}, {action.PNPM, "pnpm pnpx"}, {action.Yarn, "yarn"}, {action.Bun, "bun bunx"},
	{action.Pip, "pip pipx pip-compile pip-sync"}, {action.UV, "uv uvx"}, {action.Cargo, "cargo"},
	{action.GoModules, "go"},
}

const (
	// sourceOptions choose a source, or a file of settings, by a value that need not be a URL.
	sourceOptions = "--registry --index --index-url --extra-index-url --default-index --git " +
		"--userconfig --globalconfig --config --config-file --proxy --https-proxy --torch-backend"
	// beyondRegistry are the subcommands that fetch something besides packages.
	beyondRegistry = "doctor signatures generate deny cargo:audit"
	// folderOptions take a value that may look like a repository's "owner/name".
	folderOptions = "-w --workspace -F --filter --prefix -C --dir --cwd --cache"
)

// Downloader returns the manager as which the command args downloads packages, or "" if the proxy serves none for it.
// otherSource is set if its words may send it beyond that manager's own registries.
func Downloader(args []Word) (manager action.PackageManager, otherSource bool) {
	c := describeCall(args, Stdin{})
	for _, served := range servedManagers {
		if listed(served.programs, strings.TrimRight(c.program, digits+".")) {
			manager = served.manager
		}
	}
	otherSource = listed(beyondRegistry, c.subcommand) || listed(beyondRegistry, c.program+":"+c.subcommand) ||
		(c.subcommand == "audit" && c.hasOperand(beyondRegistry))
	for i := 1; i < len(args) && !otherSource; i++ {
		text := args[i].Text
		option, _, _ := strings.Cut(text, "=")
		// The rest are for the program that a runner such as npx starts.
		ownWord := c.launchedAt == 0 || i <= c.launchedAt
		mayBePackage := ownWord && c.Registry == "npm" && !listed(folderOptions, args[i-1].Text)
		otherSource = isAddress(text) || (mayBePackage && isRepository(text)) ||
			(ownWord && (!args[i].Known() || listed(sourceOptions, option)))
	}
	return manager, otherSource
}

// isAddress reports whether a word has a URL, or names a git repository.
func isAddress(text string) bool {
	hasMark := func(mark string) bool { return strings.Contains(text, mark) }
	remote := hasMark("://") && !hasMark("file://")
	return remote || hasAnyPrefix(text, "git@") ||
		slices.ContainsFunc([]string{"github:", "gitlab:", "bitbucket:", "gist:"}, hasMark)
}

// isRepository reports whether npm takes a word for a repository on GitHub, as it does "owner/name#branch".
func isRepository(text string) bool {
	name, _, _ := strings.Cut(text, "#")
	return strings.Count(name, "/") == 1 && !strings.ContainsAny(name, "@:=") && !hasAnyPrefix(name, ".", "/", "~") &&
		!strings.HasSuffix(name, "/") && !strings.HasSuffix(name, ".tgz")
}

// Package install puts agents behind loopsh: for one run, or for good.
//
//	launch, err := install.Prepare(ctx, install.Request{Places: places, Command: []string{"claude"}})
//	result, err := launch.Run()
//
// The agent is given a stand-in: a small script that it takes for its shell, and
// that calls loopsh. Stand-ins live in the state folder, where neither a confined
// command nor a hooked file tool can change them.
//
// To add an agent, give it an entry in agents.go and a file agent_NAME.go with the
// functions that the entry names. If it has hooks, describe their events in package
// hook. If it wraps the model's command in shell code of its own, see package wrapper.
package install

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"loopsh/internal/paths"
)

// An agent is a program whose way of calling its shell is known. Lists have spaces between their words.
type agent struct {
	// name is that of its command, and title what its makers call it.
	name, title string
	// npmPackage is the folder in which npm installs it.
	npmPackage string
	// noModelCommands are the subcommands that start no model, and take none of our flags.
	noModelCommands string
	// remoteArgs are the arguments with which another process would run its commands.
	remoteArgs string
	// prepareRun makes one launch use the stand-in as its shell.
	prepareRun func(context.Context, *Launch) error
	// permanentEdit returns the change that "loopsh install" makes to its settings. It is nil if none would help.
	permanentEdit func(paths.Places) edit
	// script is the plugin that this change names, or nil.
	script *script
	// needsLauncher is set if no setting can choose its shell, so that it has to go through "loopsh run".
	needsLauncher bool
	// ownSandboxOn reports whether the user has switched its own sandbox on. It may be nil.
	ownSandboxOn func(paths.Places) (bool, error)
}

func agents() []agent {
	return []agent{{
		name: "claude", title: "Claude Code", npmPackage: "claude-code",
		prepareRun: prepareClaude, permanentEdit: claudeEdit, ownSandboxOn: claudeSandboxOn,
		noModelCommands: "auth doctor install plugin setup-token update", remoteArgs: "--remote --cloud",
	}, {
		name: "codex", title: "Codex", npmPackage: "codex", prepareRun: prepareCodex, needsLauncher: true,
		noModelCommands: "login logout mcp plugin completion update doctor features archive unarchive delete help",
		remoteArgs:      "--remote --cloud agents queue remote-control exec-server",
	}, {
		name: "gemini", title: "Gemini CLI", npmPackage: "gemini-cli", prepareRun: prepareGemini,
		permanentEdit: geminiEdit, needsLauncher: true, noModelCommands: "mcp extensions skills hooks",
	}, {
		name: "qwen", title: "Qwen Code", npmPackage: "qwen-code", prepareRun: prepareQwen,
		needsLauncher: true, noModelCommands: "mcp extensions hooks auth",
	}, {
		name: "opencode", title: "opencode", npmPackage: "opencode-ai", prepareRun: prepareOpencode,
		permanentEdit: opencodeEdit, script: &opencodePlugin, remoteArgs: "attach --attach",
	}, {
		name: "pi", title: "pi", npmPackage: "pi-coding-agent", prepareRun: preparePi,
		permanentEdit: piEdit, script: &piExtension, noModelCommands: "install uninstall remove update list config",
	}}
}

// forPermanentSetUp returns the agent as it has to be set up for good. A sandbox of its own
// is never switched off in its settings, since only "loopsh run" can keep that sandbox's limits.
func (a agent) forPermanentSetUp(places paths.Places) (agent, error) {
	if a.ownSandboxOn == nil {
		return a, nil
	}
	on, err := a.ownSandboxOn(places)
	if on {
		a.permanentEdit = nil
		a.needsLauncher = true
	}
	return a, err
}

// Agents returns the names of the agents that loopsh knows.
func Agents() []string {
	var names []string
	for _, a := range agents() {
		names = append(names, a.name)
	}
	return names
}

func agentNamed(name string) (agent, error) {
	for _, a := range agents() {
		if strings.EqualFold(a.name, name) {
			return a, nil
		}
	}
	return agent{}, fmt.Errorf("unknown agent %q: use %s", name, strings.Join(Agents(), ", "))
}

// chooseAgent returns the agent called name. Without a name, it goes by that
// of the program, or else by the npm package that the program lies in.
func chooseAgent(program, name string) (agent, error) {
	if name != "" || slices.Contains(Agents(), filepath.Base(program)) {
		return agentNamed(cmp.Or(name, filepath.Base(program)))
	}
	_, inPackages, _ := strings.Cut(paths.Resolve(program), "/node_modules/")
	for _, a := range agents() {
		if slices.Contains(strings.Split(inPackages, "/"), a.npmPackage) {
			return a, nil
		}
	}
	return agent{name: "run", title: filepath.Base(program), prepareRun: prepareUnknown}, nil
}

// hasWord reports whether word is one of those in a list with spaces between them.
func hasWord(list, word string) bool { return slices.Contains(strings.Fields(list), word) }

// folderFromEnv returns the folder that a variable names, or else the usual one.
func folderFromEnv(variable, usual string) string {
	if dir := os.Getenv(variable); filepath.IsAbs(dir) {
		return dir
	}
	return usual
}

// loopshPath is the path of this program.
func loopshPath(places paths.Places) string { return places.Own[0] }

// systemPath chooses between where an agent keeps something on Linux and on macOS.
func systemPath(linux, macOS string) string {
	if runtime.GOOS == "darwin" {
		return macOS
	}
	return linux
}

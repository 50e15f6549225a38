// Package install puts agents behind loopsh: for one run, or for good.
//
//	launch, err := install.Prepare(ctx, install.Request{Places: places, Command: []string{"claude"}})
//	result, err := launch.Run()
//
// An agent is caught by a stand-in: a small script that it takes for its shell,
// and that calls loopsh. Stand-ins live in the state folder, where neither a
// confined command nor a hooked file tool can change them.
package install

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"loopsh/internal/paths"
)

// An agent is a program whose way of calling its shell is known.
type agent struct {
	// name is that of its command, and title what its makers call it.
	name, title string
	// pkg is the folder in which npm installs it.
	pkg string
	// chores are the subcommands that start no model, and take none of our flags.
	chores string
	// elsewhere are the arguments with which its commands would run out of our reach.
	elsewhere string
	// catch makes a launch use the stand-in as its shell.
	catch func(context.Context, *Launch) error
	// settle returns the lasting change to its settings. It is nil where none would help.
	settle func(paths.Places) edit
	// launched is set when no setting can choose its shell, so it has to go through "loopsh run".
	launched bool
	// confines reports whether the user has switched its own sandbox on. It is nil where no lasting change touches that.
	confines func(paths.Places) (bool, error)
}

// forLastingSetUp returns the agent as it has to be set up for good. A sandbox of its own
// is never switched off in its settings, since only "loopsh run" can keep that sandbox's limits.
func (a agent) forLastingSetUp(places paths.Places) (agent, error) {
	if a.confines == nil {
		return a, nil
	}
	confines, err := a.confines(places)
	if confines {
		a.settle, a.launched = nil, true
	}
	return a, err
}

func agents() []agent {
	return []agent{
		{
			name: "claude", title: "Claude Code", pkg: "claude-code", catch: catchClaude, settle: settleClaude,
			chores: "auth doctor install plugin setup-token update", elsewhere: "--remote --cloud",
			confines: claudeConfines,
		},
		{
			name: "codex", title: "Codex", pkg: "codex", catch: catchCodex, launched: true,
			chores:    "login logout mcp plugin completion update doctor features archive unarchive delete help",
			elsewhere: "--remote --cloud agents queue remote-control exec-server",
		},
		{name: "gemini", title: "Gemini CLI", pkg: "gemini-cli", catch: catchGemini, settle: settleGemini, launched: true, chores: "mcp extensions skills hooks"},
		{name: "qwen", title: "Qwen Code", pkg: "qwen-code", catch: catchQwen, launched: true, chores: "mcp extensions hooks auth"},
		{name: "opencode", title: "opencode", pkg: "opencode-ai", catch: catchOpencode, settle: settleOpencode, elsewhere: "attach --attach"},
		{name: "pi", title: "pi", pkg: "pi-coding-agent", catch: catchPi, settle: settlePi, chores: "install uninstall remove update list config"},
	}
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

// recognise tells an agent by the name of its program, or by the package that the program lies in.
func recognise(program string) (agent, bool) {
	for _, a := range agents() {
		if filepath.Base(program) == a.name {
			return a, true
		}
	}
	_, inPackages, _ := strings.Cut(paths.Resolve(program), "/node_modules/")
	for _, a := range agents() {
		if slices.Contains(strings.Split(inPackages, "/"), a.pkg) {
			return a, true
		}
	}
	return agent{}, false
}

// listed reports whether word is one of those in a list with spaces between them.
func listed(list, word string) bool { return slices.Contains(strings.Fields(list), word) }

// folderFrom returns the folder that a variable names, or else the usual one.
func folderFrom(variable, usual string) string {
	if dir := os.Getenv(variable); filepath.IsAbs(dir) {
		return dir
	}
	return usual
}

// self is the path of this program.
func self(places paths.Places) string { return places.Own[0] }

// Package shim makes loopsh a shell. It takes bash's arguments, and takes each
// line through the same sequence: judge, ask, log, run.
//
//	call, err := shim.ParseCall(os.Args[1:], os.Stdin)
//	shell, err := shim.Open(ctx, shim.Options{})
//	result, err := shell.Run(ctx, call)
package shim

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/user"
	"path/filepath"

	"github.com/mattn/go-isatty"

	"loopsh/gate/action"
	"loopsh/gate/ask"
	"loopsh/gate/session"
	"loopsh/gate/settings"
	"loopsh/internal/git"
	"loopsh/internal/paths"
	"loopsh/shim/nested"
)

// A Shell is loopsh in its surroundings: a folder, a session and the settings in force.
type Shell struct {
	Dir      string
	Session  session.Session
	Settings *settings.Settings

	say     func(string)
	host    *Client
	options Options
	memory  session.State
	sources settings.Sources
	// fixes is set when this call is the one that fixes the session's workspace.
	fixes bool
	// exported holds what the earlier lines at an interactive prompt did to the
	// environment: NAME=value, or a bare name for one that they unset.
	exported []string
}

// Open looks at the surroundings. It changes nothing but memos.
func Open(ctx context.Context, options Options) (*Shell, error) {
	dir, err := os.Getwd()
	if err != nil {
		return nil, fmt.Errorf("the current folder is gone: %w", err)
	}
	places, err := Places()
	if err != nil {
		return nil, err
	}
	env := os.Environ()
	for _, pair := range options.AgentEnv {
		env = with(env, pair)
	}
	if options.Say == nil {
		options.Say = func(string) {}
	}
	sh := &Shell{Dir: dir, Session: options.session(places.State, env), say: options.Say, host: options.Client, options: options}
	if sh.host == nil {
		if sh.host, err = inheritedHost(); err != nil {
			return nil, err
		}
	}
	if sh.host != nil {
		places.Own = append(places.Own, sh.host.Programs...)
	}
	// A memory that cannot be read grants nothing. Run reports the fault when it has to write.
	sh.memory, _ = sh.Session.Load()
	if places.Root = options.Workspace; places.Root == "" {
		if places.Root, err = sh.workspace(); err != nil {
			return nil, err
		}
	}
	from := settings.Sources{
		Places: places, Managed: settings.ManagedFile, Session: sh.memory.Rules, SessionMode: sh.memory.Mode,
		Mode: cmp.Or(string(options.Mode), os.Getenv(modeVariable)), Limits: sh.memory.Limits,
	}
	if file := cmp.Or(options.SettingsFile, os.Getenv(settingsVariable)); file != "" {
		if from.File = file; !filepath.IsAbs(file) {
			from.File = filepath.Join(places.Root, file) // not the current folder, which the agent chooses
		}
	}
	sh.sources, sh.Settings = from, settings.Load(ctx, from)
	return sh, nil
}

// Places returns where the things are that do not depend on the workspace.
func Places() (paths.Places, error) {
	home := os.Getenv("HOME")
	if !filepath.IsAbs(home) {
		account, err := user.Current()
		if err != nil {
			return paths.Places{}, fmt.Errorf("HOME is not set to a folder: %w", err)
		}
		home = account.HomeDir
	}
	state := os.Getenv("XDG_STATE_HOME")
	if !filepath.IsAbs(state) {
		state = filepath.Join(home, ".local", "state")
	}
	places := paths.Places{Home: paths.Resolve(home), State: paths.Resolve(filepath.Join(state, "loopsh"))}
	if self, err := os.Executable(); err == nil {
		places.Own = []string{paths.Resolve(self)}
		if agent := paths.Resolve(filepath.Join(filepath.Dir(places.Own[0]), "loopcode")); agent != places.Own[0] && paths.Executable(agent) {
			places.Own = append(places.Own, agent)
		}
	}
	return places, nil
}

// workspace returns the top of the workspace. Unless a person is at the terminal,
// the session's first call fixes it, so that an agent cannot move it by changing folder.
func (sh *Shell) workspace() (string, error) {
	if named := os.Getenv("LOOPSH_WORKSPACE"); named != "" {
		root, err := filepath.Abs(named)
		if info, statErr := os.Stat(root); err != nil || statErr != nil || !info.IsDir() {
			return "", fmt.Errorf("LOOPSH_WORKSPACE is %q, which is not a folder", named)
		}
		if filepath.IsAbs(named) || sh.memory.Workspace == "" {
			sh.fixes = sh.memory.Workspace == ""
			return paths.Resolve(root), nil
		}
	}
	if sh.options.underAgent() || !personAtTerminal() {
		if sh.memory.Workspace != "" {
			return sh.memory.Workspace, nil
		}
		sh.fixes = true
	}
	dir := paths.Resolve(sh.Dir)
	return cmp.Or(git.Top(dir), dir), nil
}

// Action returns what the gate is asked about a call.
func (sh *Shell) Action(call Call) action.Action {
	a := action.Action{
		Tool: action.Bash, Input: call.Line, Dir: sh.Dir, Args: call.Args, ShellOptions: call.Options,
		Exported: sh.exported, OpenInput: call.openInput,
	}
	if call.step != nil {
		a.Declarations = call.step.state.declarations()
	}
	return a
}

func isTerminal(file *os.File) bool { return isatty.IsTerminal(file.Fd()) }

// confinedVariable is set in a confined line, where the sandbox cannot be tried but is known to work.
const confinedVariable = "LOOPSH_CONFINED"

// Confined reports whether this process was started by a line in the sandbox.
func Confined() bool { return os.Getenv(confinedVariable) != "" }

// Nested reports whether this process was started by a line that loopsh runs.
func Nested() bool { return os.Getenv(nested.Variable) != "" }

func personAtTerminal() bool {
	terminal := ask.OpenTerminal()
	if terminal != nil {
		terminal.Close()
	}
	return terminal != nil
}

// Package shim takes each action of an agent through one pipeline: judge, ask, log, checkpoint, run.
// pipeline.go has that sequence. Its stages are in review.go, ask.go, log.go, checkpoint.go and bash.go.
//
// To act as bash:
//
//	call, err := shim.ParseCall(os.Args[1:], os.Stdin)
//	shell, err := shim.Open(ctx, shim.Options{})
//	result, err := shell.Run(ctx, call)
//
// An agent that embeds loopsh takes its file tools through Shell.Do, and starts language servers with PlanServer.
// The hook of any other agent calls Shell.JudgeTool and Shell.FinishTool, Shell.JudgeLine or Shell.JudgeAhead.
package shim

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/user"
	"path/filepath"
	"slices"

	"loopsh/gate"
	"loopsh/gate/action"
	"loopsh/gate/ask"
	"loopsh/gate/session"
	"loopsh/gate/settings"
	"loopsh/internal/git"
	"loopsh/internal/paths"
	"loopsh/sandbox"
	"loopsh/sandbox/undo"
)

// A Shell is loopsh in its surroundings: a folder, a session and the settings in force.
type Shell struct {
	Dir      string
	Session  session.Session
	Settings *settings.Settings

	// options are those given to Open, with the Client that started this process if they named none.
	options Options
	state   *sessionState
	sources settings.Sources
	// exported holds what the earlier lines of an interactive shell did to the
	// environment: NAME=value, or a bare name for a variable that they unset.
	exported []string
}

// Open finds the session and the workspace, and loads the settings. It writes nothing but caches.
func Open(ctx context.Context, options Options) (*Shell, error) {
	dir, err := os.Getwd()
	if err != nil {
		return nil, fmt.Errorf("the current folder is gone: %w", err)
	}
	places, err := Places()
	if err != nil {
		return nil, err
	}
	if options.Client == nil {
		options.Client, err = inheritedClient()
		if err != nil {
			return nil, err
		}
	}
	if options.Client != nil {
		places.Own = append(places.Own, options.Client.Programs...)
	}
	if options.Say == nil {
		options.Say = func(string) {}
	}

	state := &sessionState{session: options.session(places.State), say: options.Say}
	state.State, _ = state.session.Load() // a state that cannot be read grants nothing, and update reports the fault
	places.Root, state.pinWorkspace, err = findWorkspace(options, dir, state.Workspace)
	if err != nil {
		return nil, err
	}
	sources := settings.Sources{
		Places:      places,
		Managed:     settings.ManagedFile,
		File:        cmp.Or(options.SettingsFile, os.Getenv(settingsVariable)),
		Mode:        cmp.Or(string(options.Mode), os.Getenv(modeVariable)),
		Session:     state.Rules,
		SessionMode: state.Mode,
		Limits:      state.Limits,
	}
	if sources.File != "" && !filepath.IsAbs(sources.File) {
		sources.File = filepath.Join(places.Root, sources.File) // not the current folder, which the agent chooses
	}
	return &Shell{
		Dir: dir, Session: state.session, Settings: settings.Load(ctx, sources),
		options: options, state: state, sources: sources,
	}, nil
}

// Places returns the locations that do not depend on the workspace: home, the state folder and loopsh's binaries.
func Places() (paths.Places, error) {
	home := os.Getenv("HOME")
	if !filepath.IsAbs(home) {
		account, err := user.Current()
		if err != nil {
			return paths.Places{}, fmt.Errorf("HOME is not set to a folder: %w", err)
		}
		home = account.HomeDir
	}
	places := paths.ForHome(home)
	if self, err := os.Executable(); err == nil {
		self = paths.Resolve(self)
		places.Own = []string{self}
		loopcode := paths.Resolve(filepath.Join(filepath.Dir(self), "loopcode"))
		if loopcode != self && paths.Executable(loopcode) {
			places.Own = append(places.Own, loopcode)
		}
	}
	return places, nil
}

// findWorkspace returns the top of the workspace for a call in dir, and whether the session should be pinned to it.
// pinned is the session's workspace so far. Unless a person is at the terminal, a session keeps the workspace of
// its first call, so that an agent cannot move it by changing folder.
func findWorkspace(options Options, dir, pinned string) (root string, pin bool, err error) {
	if options.Workspace != "" {
		return options.Workspace, false, nil
	}
	if named := os.Getenv(workspaceVariable); named != "" {
		root, err := filepath.Abs(named)
		if err != nil || !paths.IsFolder(root) {
			return "", false, fmt.Errorf("%s is %q, which is not a folder", workspaceVariable, named)
		}
		if filepath.IsAbs(named) || pinned == "" {
			return paths.Resolve(root), pinned == "", nil
		}
	}
	byAgent := !options.personAtTerminal()
	if byAgent && pinned != "" {
		return pinned, false, nil
	}
	dir = paths.Resolve(dir)
	return cmp.Or(git.Top(dir), dir), byAgent, nil
}

// Action returns what the gate is asked about a call.
func (sh *Shell) Action(call Call) action.Action {
	return action.Action{
		Tool: action.Bash, Input: call.Line, Dir: sh.Dir, Args: call.Args, ShellOptions: call.Options,
		Exported: sh.exported, OpenInput: call.openInput,
	}
}

// Gate returns a gate for predicting verdicts, and the reason why there is no sandbox if the settings want one.
// It only probes the sandbox and starts no session, so no line may run on its verdicts.
func (sh *Shell) Gate() (g gate.Gate, unavailable error) {
	if Confined() {
		sh.options.Say("trust and session rules are hidden from a confined line, so the real verdict may be looser")
	} else if sh.Settings.Sandbox.Enabled {
		unavailable = sandbox.ProbeCached(sh.Settings.Places)
	}
	return sh.gate(unavailable == nil), unavailable
}

func (sh *Shell) gate(sandboxWorks bool) gate.Gate {
	s := sh.Settings
	g := gate.Gate{
		Settings:    s,
		Sandbox:     sandboxWorks,
		SandboxLost: !sandboxWorks && s.Sandbox.Enabled && sh.state.Sandboxed,
		Environ:     sh.environ(),
		Git:         git.Workspace{Places: s.Places},

		InPrivateHome: func(path string) bool { return sandbox.InPrivateHome(s.Places, path) },
	}
	if store := undo.Open(s.Places); s.Undo {
		g.Undo = store.Restorable()
	} else {
		g.Undo = store.NothingRestorable("is not saved while undo.enabled is false")
	}
	return g
}

// environ returns the environment that lines start from.
func (sh *Shell) environ() environ {
	keyVariables := []string{sh.Settings.AutoReview.APIKeyEnv, sh.Settings.Model.APIKeyEnv}
	if client := sh.options.Client; client != nil {
		keyVariables = append(keyVariables, client.KeyVariable)
	}
	env := processEnviron(slices.Concat(sh.options.AgentEnv, sh.exported))
	env.sanitize(sh.Settings, keyVariables)
	return env
}

// pipeline returns the stages for these surroundings, with g as the judge.
func (sh *Shell) pipeline(g gate.Gate) pipeline {
	places := sh.Settings.Places
	return pipeline{
		gate:        g,
		tokens:      tokenStore{filepath.Join(places.State, "tickets"), sh.Session, sh.Dir},
		reviewer:    reviewer{sh.Settings, sh.state},
		person:      asker{ask.QueueIn(places.State), places, sh.Session, sh.options},
		log:         sh.logger(),
		checkpoints: sh.checkpointer(),
	}
}

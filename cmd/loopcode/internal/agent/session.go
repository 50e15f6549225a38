package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"loopsh/cmd/loopcode/internal/bash"
	"loopsh/cmd/loopcode/internal/model"
	"loopsh/gate/action"
	"loopsh/gate/audit"
	"loopsh/gate/rules"
	"loopsh/gate/session"
	"loopsh/gate/settings"
	"loopsh/internal/paths"
	"loopsh/sandbox"
	"loopsh/shim"
)

// startSession starts a loopsh session that ends with this process, and returns the loopsh to run lines with.
func (a *Agent) startSession(ctx context.Context, options Options) (loopsh string, err error) {
	if shim.FromCommand() {
		return "", errors.New("an agent's command cannot start a session of its own")
	}
	a.options = shim.Options{SessionID: "loopcode-" + audit.NewID(), Owner: os.Getpid(), Mode: options.Mode}
	if options.SettingsFile != "" {
		a.options.SettingsFile, err = filepath.Abs(options.SettingsFile)
		if err != nil {
			return "", err
		}
	}
	shell, err := a.openShell(ctx, nil)
	if err != nil {
		return "", err
	}
	s := shell.Settings
	a.dir, a.places, a.session = paths.Resolve(shell.Dir), s.Places, shell.Session
	a.options.Workspace = s.Places.Root
	loopsh, err = bash.Find(s.Places)
	if err != nil {
		return "", err
	}
	self, err := os.Executable()
	if err != nil {
		return "", err
	}
	a.client.Programs = []string{paths.Resolve(self), loopsh}
	a.probeSandbox = sync.OnceValue(func() error { return sandbox.Probe(a.places) })
	a.modes = []action.Mode{action.Default, action.AcceptEdits, action.Plan, action.Auto}
	if !slices.Contains(a.modes, s.Mode) {
		a.modes = append(a.modes, s.Mode)
	}
	for _, rule := range options.Allow {
		if _, err := rules.Parse(rule, action.Allow, s.Anchors()); err != nil {
			return "", fmt.Errorf("--allow: %w", err)
		}
	}
	_, err = a.session.Update(func(state *session.State) {
		state.Workspace, state.LatestMode, state.Rules = s.Places.Root, s.Mode, options.Allow
	})
	return loopsh, err
}

// ShimOptions returns the options that open shim with this session's mode, rules
// and settings file. It opens in a workspace, or with "" in the agent's own.
func (a *Agent) ShimOptions(workspace string) shim.Options {
	options := a.options
	options.Workspace = cmp.Or(workspace, options.Workspace)
	return options
}

// clientOptions returns the options for the agent's own actions. The caller may change their Client, which is a copy.
func (a *Agent) clientOptions() shim.Options {
	a.mu.Lock()
	defer a.mu.Unlock()
	options := a.options
	options.Client = new(a.client)
	return options
}

// openShell reads the settings afresh, as loopsh does for each line, and emits
// ModeChanged if the mode is new. tell may be nil if no action goes through the shell.
func (a *Agent) openShell(ctx context.Context, tell func(shim.Report)) (*shim.Shell, error) {
	options := a.clientOptions()
	options.Client.Tell = tell
	options.Say = func(text string) { a.emit(Notice{text}) }
	a.settingsMu.Lock()
	defer a.settingsMu.Unlock()
	// Loading asks git whether the local settings file is tracked. A cancelled git must not be taken for an answer.
	shell, err := shim.Open(context.WithoutCancel(ctx), options)
	if err != nil {
		return nil, err
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.lastSettings != nil && a.lastSettings.Mode != shell.Settings.Mode {
		a.emit(ModeChanged{shell.Settings.Mode})
	}
	a.lastSettings = shell.Settings
	return shell, nil
}

// Settings returns the settings in force, which the caller must not change.
func (a *Agent) Settings(ctx context.Context) *settings.Settings {
	if shell, err := a.openShell(ctx, nil); err == nil {
		return shell.Settings
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.lastSettings // the folder is gone, and every action will say so
}

func findModel(s *settings.Settings) (model.Endpoint, error) {
	if s.Model.Name == "" && s.Broken != nil {
		return model.Endpoint{}, s.Broken
	}
	return model.Resolve(s.Model, os.Getenv)
}

// A toolGate takes the tools' actions through the gate.
type toolGate struct{ *Agent }

func (g toolGate) Do(ctx context.Context, act action.Action, work func() error) (audit.Row, error) {
	shell, err := g.openShell(ctx, g.watcher().Report)
	if err != nil {
		return audit.Row{}, err
	}
	return shell.Do(ctx, act, work)
}

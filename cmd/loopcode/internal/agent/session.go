package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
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
	variables := map[string]string{
		"LOOPSH_SESSION": "loopcode-" + audit.NewID(), "LOOPSH_OWNER": strconv.Itoa(os.Getpid()),
		"LOOPSH_MODE": cmp.Or(string(options.Mode), os.Getenv("LOOPSH_MODE")), "LOOPSH_WORKSPACE": os.Getenv("LOOPSH_WORKSPACE"),
	}
	if options.SettingsFile != "" {
		if variables["LOOPSH_SETTINGS"], err = filepath.Abs(options.SettingsFile); err != nil {
			return "", err
		}
	}
	a.restore = setenv(variables)
	defer func() {
		if err != nil {
			a.restore()
		}
	}()
	shell, err := a.openShell(ctx, nil)
	if err != nil {
		return "", err
	}
	s := shell.Settings
	a.dir, a.places, a.session = paths.Resolve(shell.Dir), s.Places, shell.Session
	os.Setenv("LOOPSH_WORKSPACE", s.Places.Root)
	if loopsh, err = bash.Find(s.Places); err != nil {
		return "", err
	}
	self, err := os.Executable()
	if err != nil {
		return "", err
	}
	a.client.Programs = []string{paths.Resolve(self), loopsh}
	a.probeSandbox = sync.OnceValue(func() error { return sandbox.Probe(a.places) })
	if a.modes = []action.Mode{action.Default, action.AcceptEdits, action.Plan, action.Auto}; !slices.Contains(a.modes, s.Mode) {
		a.modes = append(a.modes, s.Mode)
	}
	for _, rule := range options.Allow {
		if _, err := rules.Parse(rule, action.Allow, s.Anchors()); err != nil {
			return "", fmt.Errorf("--allow: %w", err)
		}
	}
	_, err = a.session.Update(func(m *session.State) { m.Workspace, m.Latest, m.Rules = s.Places.Root, s.Mode, options.Allow })
	return loopsh, err
}

func setenv(variables map[string]string) (restore func()) {
	before := map[string]string{}
	for name, value := range variables {
		before[name] = os.Getenv(name)
		os.Setenv(name, value)
	}
	return func() {
		for name, value := range before {
			if os.Setenv(name, value); value == "" {
				os.Unsetenv(name)
			}
		}
	}
}

func (a *Agent) currentClient() shim.Client {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.client
}

// openShell reads the settings afresh, as loopsh does for each line. tell is
// needed only to take an action through the shell.
func (a *Agent) openShell(ctx context.Context, tell func(shim.Report)) (*shim.Shell, error) {
	host := a.currentClient()
	host.Tell = tell
	a.settingsMu.Lock()
	defer a.settingsMu.Unlock()
	// Loading asks git about the local file, and an interruption must not pass for its answer.
	shell, err := shim.Open(context.WithoutCancel(ctx), shim.Options{Client: &host, Say: func(text string) { a.emit(Notice{text}) }})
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

// Settings returns those in force, which the caller must not change. Deny, Ask and
// Allow are the rules, each with its Source, and InForce has every entry.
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
	return model.Find(s.Model, os.Getenv)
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

// Package gate decides whether an agent's action may go ahead.
//
//	g, err := gate.New(ctx, gate.Config{Workspace: dir})
//	verdict := g.Judge(ctx, action.Action{Tool: action.Bash, Input: "npm test", Dir: dir})
//
// The gate does not run the action, prompt or log: acting on the verdict is up to the caller.
// It reads the file system to follow symlinks and globs, and is handed every other fact.
//
// Inside the package, an action first becomes an analysis (analysis.go). The steps in this file then
// read it, through the checks that judge.go puts together.
package gate

import (
	"context"

	"loopsh/gate/action"
	"loopsh/gate/settings"
	"loopsh/internal/git"
	"loopsh/internal/paths"
)

// A Gate judges actions under one set of settings, on one machine.
type Gate struct {
	Settings *settings.Settings
	// Sandbox says that the sandbox works here. The settings may still switch it off.
	Sandbox bool
	// SandboxLost says that it does not, but did earlier in the session.
	SandboxLost bool
	// Environ is the environment that lines will run in.
	Environ []string
	// Git is asked about repositories. Without it, each answer is the cautious one.
	Git Git
	// Undo is asked what a checkpoint would save. Without it, nothing counts as restorable.
	Undo Undo
	// InPrivateHome, if set, reports whether confined lines have a file of their own at a path in home.
	InPrivateHome func(path string) bool
}

// Undo is what the gate has to know about checkpoints. See package undo.
type Undo interface {
	// Predict takes the paths that a line names. The function that it returns says why undo
	// could not restore a path, or "" if it could. output is set if the path may be lost: it is
	// proven to be a dependency or a cache, or lines built it.
	Predict(named []string) func(path string) (lost string, output bool)
}

// Git is what the gate has to know about repositories. git.Workspace implements and documents it.
type Git interface {
	Tracked(ctx context.Context, path string) (bool, error)
	Signs(ctx context.Context, dir string) bool
	Statuses(ctx context.Context, paths []string) (map[string][]git.FileStatus, error)
	Loss(ctx context.Context, dir string, d git.Discard) (git.Loss, error)
	Submodules(ctx context.Context, dir string, pathspecs []string) ([]string, error)
	LocalSources(ctx context.Context, dir string, f git.Fetch) ([]string, bool)
	Remotes(ctx context.Context) []string
	RemoteState(ctx context.Context, dir string) (git.RemoteState, error)
	ReadHelpers(ctx context.Context, top string) (git.ReadHelpers, error)
	Controls(ctx context.Context, dirs []string) paths.GitControls
}

// Judge returns the verdict on an action.
func (g Gate) Judge(ctx context.Context, act action.Action) action.Verdict {
	j, a, err := g.analyze(ctx, act)
	if err != nil {
		// Step 1: the input is too large, or is not an action at all.
		v := action.Verdict{Decision: action.Deny, Stage: action.ByInput, Reason: err.Error(), Remember: []string{}}
		if act.Tool == action.Bash {
			v.Hint = "send it as several shorter lines, or put it in a script"
		}
		return v
	}
	return j.verdict(a, j.decide(a))
}

// decide returns the outcome of the first step that applies. The numbers are those of docs/decisions.md.
func (j judge) decide(a *analysis) *outcome {
	steps := []func(*analysis) *outcome{
		j.restrictions.denies, // 2
		catastrophic,          // 3
		j.limitsDeny,
		j.unreadable,            // 4
		j.forbidden,             // 5
		j.restrictions.mayMatch, // the rest of 4: it comes after 5, or adding a deny rule could turn a deny into an ask
		runsUnjudgedCommands,
		j.restrictions.asks,      // 6
		j.policy.writesProtected, // 7
		j.limitsAsk,
		j.lostSandbox,
		j.allow.allows,      // 8
		writesRepository,    // 9
		j.policy.knownSafe,  // 10
		j.policy.confinable, // 11
	}
	for _, step := range steps {
		if o := step(a); o != nil {
			return o
		}
	}
	return j.byMode(a) // 12
}

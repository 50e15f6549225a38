// Package gate decides whether an agent's action may go ahead.
//
//	g := gate.Gate{Settings: s, Sandbox: true, Environ: os.Environ(), Git: git.Workspace{Places: s.Places}}
//	verdict := g.Judge(ctx, action.Action{Tool: action.Bash, Input: "npm test", Dir: dir})
//
// The gate runs nothing and changes nothing. It reads the file system to follow
// links and globs, and is handed every other fact.
package gate

import (
	"cmp"
	"context"

	"loopsh/gate/action"
	"loopsh/gate/effects"
	"loopsh/gate/settings"
	"loopsh/internal/git"
	"loopsh/internal/paths"
)

// A Gate judges actions under one set of facts.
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
	// Undo is asked what a checkpoint would cover. Without it, nothing can be restored.
	Undo Undo
}

// Undo is what the gate has to know about checkpoints. See package undo.
type Undo interface {
	// Predict answers for each path that a line would destroy, given those that it
	// names: why undo could not restore it, or that it is build output.
	Predict(named []string) func(path string) (lost string, output bool)
}

// Git is what the gate has to know about repositories. See package repo.
type Git interface {
	Tracked(ctx context.Context, path string) (bool, error)
	Signs(ctx context.Context, dir string) bool
	TracksRemote(ctx context.Context, dir, start string) (bool, error)
	ChangedFiles(ctx context.Context, dir string, revisions []string, untracked bool) ([]string, error)
	Statuses(ctx context.Context, paths []string) (map[string][]git.FileStatus, error)
	Remotes(ctx context.Context) []string
	ReadHelpers(ctx context.Context, top string) (git.ReadHelpers, error)
	Controls(ctx context.Context, dirs []string) paths.GitControls
}

// Judge returns the verdict on an action.
func (g Gate) Judge(ctx context.Context, a action.Action) action.Verdict {
	c, err := g.open(ctx, a)
	if err != nil {
		// Step 1: past the limits, or not an action at all.
		return action.Verdict{Decision: action.Deny, Stage: action.ByInput, Reason: err.Error(), Remember: []string{}, Hint: limitHint(a.Tool)}
	}
	return c.verdict(c.decide())
}

// JudgeNested returns the verdict on a program that an allowed line starts. The
// line has answered for all but the deny rules, catastrophes and the ask rules.
// A general ban on rm does not stop a script from clearing build output or temporary files.
func (g Gate) JudgeNested(ctx context.Context, args []string, dir string) action.Verdict {
	fx := effects.OfCommand(args, effects.Start{Places: g.Settings.Places, Dir: dir})
	c := g.newTrial(ctx, action.Action{Tool: action.Bash, Dir: dir}).about(fx)
	c.needs = 0 // it runs where its line does
	deny, ask := g.Settings.Deny, g.Settings.Ask
	if c.onlyCleansUp() {
		deny, ask = aboutFiles(deny), aboutFiles(ask)
	}
	passes := &ruling{decision: action.Allow, stage: action.ByPolicy, reason: "no deny or ask rule matches"}
	return c.verdict(cmp.Or(c.deniedBy(deny), c.catastrophic(), c.restrictedBy(ask, action.Ask), passes))
}

func (c *trial) verdict(r *ruling) action.Verdict {
	v := action.Verdict{
		Decision: r.decision, Stage: r.stage, Reason: r.reason, Hint: r.hint,
		Needs: c.needs, Sandboxed: c.confined, Remember: []string{}, Reach: c.reach(), Commands: c.words(),
	}
	v.Shell = c.fx.Shell
	if r.rule != nil {
		v.Rule, v.Source = r.rule.Text, r.rule.Source
	}
	// Whatever else it asks about, the person must hear of a secret that a yes would uncover, and of code that it would run.
	if v.Decision == action.Ask {
		v.AgentCode = c.planted()
		for _, more := range []string{c.sensitive(), v.AgentCode} {
			if more != "" && more != r.reason {
				v.Reason += "; " + more
			}
		}
	}
	if v.Decision == action.Ask && !r.once {
		if note := c.nearMiss(); note != "" {
			v.Reason += "; " + note
		}
		v.Remember, v.RememberEach = c.remember()
	}
	if v.Decision == action.Ask && c.mode == action.DontAsk {
		v.Decision, v.Reason = action.Deny, v.Reason+", and dontAsk mode denies what would ask"
		v.Hint = "only what the rules, the fixed policy or the sandbox allow can run in this mode"
	}
	v.Reviewable = v.Decision == action.Ask && v.Stage == action.ByMode && c.mode == action.Auto
	return v
}

// decide takes the first step that applies.
func (c *trial) decide() *ruling {
	for _, step := range []func() *ruling{
		c.deniedByRule, // 2
		c.catastrophic, // 3
		c.deniedByLimits,
		c.unreadable, // 4
		c.forbidden,  // 5
		c.runsUnjudged,
		c.askedByRule,     // 6
		c.writesProtected, // 7
		c.askedByLimits,
		c.lostSandbox,
		c.allowedByRule,    // 8
		c.writesRepository, // 9
		c.knownSafe,        // 10
		c.confinable,       // 11
	} {
		if r := step(); r != nil {
			return r
		}
	}
	return c.byMode() // 12
}

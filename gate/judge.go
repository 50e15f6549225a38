package gate

import (
	"context"
	"sync"

	"loopsh/gate/action"
	"loopsh/gate/effects"
	"loopsh/gate/rules"
	"loopsh/internal/paths"
)

// A judge holds the checks for one action, and turns their outcome into a verdict.
// The checks only read the analysis. All that changes is in the caches that they share.
type judge struct {
	gate         Gate
	files        fileChecker
	needs        needFinder
	restrictions restrictions
	policy       policy
	allow        allowMatcher
}

// analyze finds out what an action runs, touches and needs, and returns that with its judge.
func (g Gate) analyze(ctx context.Context, act action.Action) (judge, *analysis, error) {
	a, err := g.newAnalysis(act)
	if err != nil {
		return judge{}, nil, err
	}
	git := newGitCache(ctx, g.Git)
	a.places.Git = gitControls(a, git)
	j := g.newJudge(a, git)
	j.needs.fill(a)
	return j, a, nil
}

func (g Gate) newJudge(a *analysis, git *gitCache) judge {
	s := g.Settings
	trees := &treeWalker{git: git, results: map[string]walkResult{}}
	a.secrets = newSecretFinder(a, git)
	view := sandboxView{
		places: a.places, denied: s.Deny.For(action.Read), inPrivateHome: g.InPrivateHome,
		view:     sync.OnceValue(func() paths.View { return s.Places.View(g.Environ) }),
		readable: sync.OnceValue(s.Readable),
	}
	files := fileChecker{places: a.places, hasSandbox: a.hasSandbox, sandbox: view, secrets: a.secrets, trees: trees}
	j := judge{
		gate:         g,
		files:        files,
		needs:        needFinder{sandbox: s.Sandbox, git: git, remoteParts: map[*effects.Command]remotePart{}},
		restrictions: restrictions{deny: s.Deny, ask: s.Ask, trees: trees},
		policy:       policy{mode: s.Mode, git: git, undo: g.Undo},
	}
	j.needs.literal = sync.OnceValue(func() literalEffects { return j.needs.literalEffects(a, g.Environ) })
	j.needs.gh = sync.OnceValue(func() ghSettings { return j.needs.loadGHSettings(a, g.Environ) })
	j.needs.readsAllGitHub = sync.OnceValue(func() bool { return readsAllGitHub(a) })
	return j.withAllowRules(s.Allow, s.MatchEachCommand)
}

// withAllowRules returns a judge that has other allow rules, and the same caches.
func (j judge) withAllowRules(list rules.List, eachCommand bool) judge {
	j.files.allowed = newPathRules(list, j.files.places)
	j.needs.files = &j.files
	j.policy.files = &j.files
	j.allow = allowMatcher{rules: list, eachCommand: eachCommand, files: &j.files, needs: &j.needs, policy: &j.policy}
	j.allow.confined = j.gate.Settings.AllowConfined
	if j.gate.Settings.Undo {
		j.allow.undo = j.gate.Undo
	}
	return j
}

// An outcome is the decision of one step. A step that does not apply returns nil.
type outcome struct {
	decision     action.Decision
	stage        action.Stage
	reason, hint string
	rule         *rules.Rule
	// once is set on an ask that no saved rule could prevent.
	once bool
}

func allow(stage action.Stage, reason string) *outcome {
	return &outcome{decision: action.Allow, stage: stage, reason: reason}
}

func ask(stage action.Stage, reason string) *outcome {
	return &outcome{decision: action.Ask, stage: stage, reason: reason}
}

func askOnce(stage action.Stage, reason, hint string) *outcome {
	return &outcome{decision: action.Ask, stage: stage, reason: reason, hint: hint, once: true}
}

func deny(stage action.Stage, reason, hint string) *outcome {
	return &outcome{decision: action.Deny, stage: stage, reason: reason, hint: hint}
}

// citing records the rule that decided.
func (o *outcome) citing(rule *rules.Rule) *outcome {
	o.rule = rule
	return o
}

func (j judge) verdict(a *analysis, o *outcome) action.Verdict {
	mode := j.gate.Settings.Mode
	v := action.Verdict{
		Decision: o.decision, Stage: o.stage, Reason: o.reason, Hint: o.hint, Remember: []string{},
		Needs: a.needs, Grants: a.grants, Sandboxed: a.confined, Reach: reach(a, mode, j.policy.git),
		Commands: a.words(), Shell: a.fx.Shell,
	}
	v.Remote = a.remoteGrant(o.decision == action.Allow && mode != action.BypassPermissions)
	if o.decision == action.Allow {
		v.Remote = v.Remote.With(j.namedReposByRule(a))
	}
	if o.rule != nil {
		v.Rule, v.Source = o.rule.Text, o.rule.Source
	}
	if o.decision != action.Ask {
		return v
	}

	v.Loss = describeLoss(a, j.policy.git)
	v.Reason = action.WithLoss(v.Reason, v.Loss)
	addReason := func(more string) {
		if more != "" && more != o.reason {
			v.Reason += "; " + more
		}
	}
	// Whatever the question is about, the person must hear of a secret that a yes would expose,
	// and of the agent's code that it would run.
	addReason(j.files.exposedSecret(a))
	v.AgentCode = agentCode(a)
	addReason(v.AgentCode)
	if !o.once {
		addReason(j.nearMiss(a))
		if name := j.codeToSendApart(a, o); name != "" {
			addReason("in the same line, " + name + " would run the project's code with that access")
			v.Hint = "send " + name + " as a line of its own, so that nothing needs approval"
		}
		v.Remember, v.RememberEach = j.suggest(a)
		v.RememberReads = j.suggestReads(a)
	}

	if mode == action.DontAsk {
		v.Decision = action.Deny
		v.Reason += ", and dontAsk mode denies what would ask"
		v.Hint = "only what the rules, the fixed policy or the sandbox allow can run in this mode"
	}
	v.Reviewable = mode == action.Auto && o.stage == action.ByMode
	return v
}

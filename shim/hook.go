package shim

import (
	"context"
	"path/filepath"

	"loopsh/gate"
	"loopsh/gate/action"
	"loopsh/gate/settings"
	"loopsh/internal/git"
	"loopsh/internal/paths"
	"loopsh/internal/secrets"
)

// This file is the pipeline as an agent's hook uses it. The agent does the asking and the running itself, so only the
// other stages apply. A denial is logged here, since the agent's shell will never hear of that action.

// A ToolCall is a call of one of an agent's own tools, other than its shell.
type ToolCall struct {
	// Name is the agent's name for the tool.
	Name string
	// Key tells the call from others in its session, and is the same when the call has ended.
	Key string
	// Actions are all that the call may read, edit or fetch. A search is the Bash line that would do the same.
	Actions []action.Action
	// Written is the text that the call puts in files.
	Written string
	// Expected is the SHA-256 of what the call will leave in its file, or zero if that is not known.
	Expected [32]byte
	// NamesOnly is set for a tool that lists files and does not open them.
	NamesOnly bool
	// Guessed is set when the tool is unknown, so that Actions are only what it might do.
	Guessed bool
	// CanAsk is set when the agent can put a question about the call to the person.
	CanAsk bool
	// AgentSandboxOff is set when "loopsh run" has switched off the sandbox that kept the tool in the workspace.
	AgentSandboxOff bool
}

// JudgeTool holds a tool to the deny and ask rules, and to the protected and sensitive paths. It never allows:
// a verdict with no decision leaves the call to the agent's own permissions. Edits and fetches that may go ahead are
// added to the history, so that the reviewer knows a script that was written and is then run. The files of an edit are
// saved, for FinishTool. One that cannot be saved asks.
func (sh *Shell) JudgeTool(ctx context.Context, call ToolCall) (action.Verdict, error) {
	log := sh.logger()
	var result action.Verdict
	for _, a := range call.Actions {
		v, enforced := sh.judgeToolAction(ctx, call, a)
		switch {
		case !enforced:
			continue
		case v.Decision == action.Deny:
			_ = log.addToHistory(request{Action: a}, v) // it is denied whether or not the history can be written
		case a.Tool == action.Bash:
			// If this asked, a rule about .env would take every search of the workspace to the person.
			v.Hint = "search with rg or grep in a shell command, where the sandbox hides such files"
		case call.CanAsk:
			result = v
			continue // a denial of a later action outranks the question
		default:
			v = cannotAsk(v)
		}
		return log.deniedByHook(call.Name+"("+a.Input+")", a.Dir, v), nil
	}
	result = sh.beginEdit(call, result)
	if result.Decision == action.Ask && !call.CanAsk {
		a := call.Actions[0]
		return log.deniedByHook(call.Name+"("+a.Input+")", a.Dir, cannotAsk(result)), nil
	}
	for _, a := range call.Actions {
		if !call.Guessed && (a.Tool == action.Edit || a.Tool == action.WebFetch) {
			a.Text = call.Written
			if err := log.addToHistory(request{Action: a}, action.Verdict{Decision: action.Allow}); err != nil {
				return result, err
			}
		}
	}
	return result, nil
}

// cannotAsk explains why a question is a denial.
func cannotAsk(v action.Verdict) action.Verdict {
	v.Reason += ", and this tool cannot ask the user"
	v.Hint = "do it with a shell command, which can"
	return v
}

// judgeToolAction returns the verdict on one action of a call, and whether it is enforced.
func (sh *Shell) judgeToolAction(ctx context.Context, call ToolCall, a action.Action) (action.Verdict, bool) {
	s := sh.Settings.ForAgentTools()
	if a.Tool == action.Bash {
		// The line only describes a search, and never runs. The gate stops at the first thing that applies, so
		// any setting about lines, such as a Bash rule, would keep it from getting to the Read rules.
		deny, ask := s.Deny.For(action.Read), s.Ask.For(action.Read)
		s = &settings.Settings{Places: s.Places, Mode: s.Mode, Deny: deny, Ask: ask}
	}
	g := gate.Gate{Settings: s, Environ: processEnviron(sh.options.AgentEnv), Git: git.Workspace{Places: s.Places}}
	v := g.Judge(ctx, a)
	if s.Mode == action.Plan && v.Stage == action.ByMode && !call.enforces(ctx, sh.Settings, a, v) {
		// Plan mode answers before the ask rules and the protected paths are looked at, but those still hold.
		s.Mode = action.Default
		v = g.Judge(ctx, a)
	}
	return v, call.enforces(ctx, sh.Settings, a, v)
}

// enforces reports whether a verdict on one of the call's actions is enforced.
// What only the mode would ask about is mostly left to the agent, which has its own prompt for that.
func (call ToolCall) enforces(ctx context.Context, s *settings.Settings, a action.Action, v action.Verdict) bool {
	switch {
	case v.Decision == action.Allow:
		return false
	case a.Tool == action.Bash:
		return v.Stage == action.ByRule
	case call.NamesOnly:
		return v.Stage == action.ByRule // the name of a sensitive file is no secret
	case v.Stage != action.ByMode:
		return true
	case a.Tool == action.WebFetch:
		return false
	case namesSecret(ctx, s.Places, a):
		return true
	case a.Tool != action.Edit || call.Guessed:
		return false
	}
	path := paths.Resolve(s.Places.Absolute(a.Dir, a.Input))
	return (call.AgentSandboxOff && !s.Places.Writable(path)) || (s.Mode == action.Plan && s.Places.InWorkspace(path))
}

// namesSecret reports whether a tool's path holds a secret, by its name or by where it leads.
func namesSecret(ctx context.Context, places paths.Places, a action.Action) bool {
	checker := secrets.Checker{Places: places, Tracked: func(path string) bool {
		tracked, _ := git.Workspace{Places: places}.Tracked(ctx, path) // if git cannot tell, it is a secret
		return tracked
	}}
	path := places.Absolute(a.Dir, a.Input)
	return checker.Holds(filepath.Clean(path)) || checker.Holds(paths.Resolve(path))
}

// deniedByHook logs a denial as a finished row, and returns it.
func (l logger) deniedByHook(line, dir string, v action.Verdict) action.Verdict {
	v.Decision = action.Deny
	row := l.newRow(action.Action{Tool: action.Bash, Input: line}, v)
	row.Cwd = dir
	// It is denied whether or not the log can be written.
	_ = l.Add(row)
	_ = l.End(row.ID, RefusedStatus)
	return v
}

// JudgeLine returns the gate's verdict on a line that the agent may hand to another shell than loopsh.
// dir is the folder for the log.
func (sh *Shell) JudgeLine(ctx context.Context, line, dir string) action.Verdict {
	g, _ := sh.Gate() // the shell reports a missing sandbox
	v := g.Judge(ctx, sh.Action(Call{Line: line}))
	if v.Decision == action.Deny {
		return sh.logger().deniedByHook(line, dir, v)
	}
	return v
}

// JudgeAhead judges and reviews a line that is on its way to loopsh, so that the agent can ask in its own dialog.
// If the gate asks, and the person has not answered already, withToken is the line with an approval token. That keeps
// the shell from asking the reviewer or the person again. Otherwise withToken is empty.
func (sh *Shell) JudgeAhead(ctx context.Context, line string) (v action.Verdict, withToken string, err error) {
	g, _ := sh.Gate() // the shell reports a missing sandbox
	p := sh.pipeline(g)
	r := request{Action: sh.Action(Call{Line: line})}
	judged := g.Judge(ctx, r.Action)
	if judged.Decision != action.Ask || p.alreadyAnswered(r, judged) {
		return judged, "", nil
	}
	v = judged
	if v.Reviewable {
		v = p.reviewer.reviewAndTrack(ctx, g, r.Action, v)
	}
	withToken, err = p.tokens.issue(line, judged, v)
	if v.Decision == action.Ask && len(v.RememberReads) > 0 {
		v.Reason += "; " + initHint
	}
	return v, withToken, err
}

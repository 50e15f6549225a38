package shim

import (
	"context"
	"fmt"
	"time"

	"loopsh/gate"
	"loopsh/gate/action"
	"loopsh/gate/audit"
)

// admit judges an action, has it reviewed or asks the person if it must, and logs
// the decision. call is the zero one unless the action is a line. An error is a *Refusal.
func (sh *Shell) admit(ctx context.Context, g gate.Gate, a action.Action, call Call) (audit.Row, error) {
	v := g.Judge(ctx, a)
	judged := v
	if v.Decision == action.Ask {
		v.Reason += call.step.background(call.Line)
	}
	if !sh.redeem(&call, &v) {
		v = sh.review(ctx, g, a, call, v)
	}
	row := sh.rowFor(a, v)
	if err := sh.record(ctx, &row, call, ""); err != nil {
		return row, err
	}
	if v.Stage == action.ByReviewer && v.Decision == action.Deny {
		sh.offerAppeal(&row, call)
	}
	overturn := func(reason, hint string) {
		row.Decision, row.Reason, row.Hint = action.Deny, reason, hint
		_ = audit.In(sh.Settings.Places.State).Settle(row) // it is denied whether or not the log takes it
	}
	waited := row.Stage == action.ByPerson || row.Stage == action.ByReviewer
	if waited && row.Decision == action.Allow && a.Tool == action.Bash && !row.Sandboxed && grounds(g.Judge(ctx, a)) != grounds(judged) {
		row.Stage = action.ByInput
		overturn("what the line names changed while it waited for its answer", "send it again")
	}
	if err := sh.Note(a, row.Verdict); err != nil && row.Decision == action.Allow {
		// An action that a later review did not know of could mislead it.
		overturn("the session's history cannot be written: "+err.Error(), "")
	}
	return row, nil
}

// grounds returns what a yes to a verdict gives away, beside the line's text. Links and
// globs can change it. Where the sandbox holds the line, only the secrets that it sees matter.
func grounds(v action.Verdict) string {
	if v.Sandboxed {
		return fmt.Sprintf("%s %q", v.Needs, v.Reach.VisibleSecrets)
	}
	return fmt.Sprintf("%s unconfined %q %q %q %q", v.Needs, v.Reach.Reads, v.Reach.Writes, v.Commands, v.AgentCode)
}

func (sh *Shell) rowFor(a action.Action, v action.Verdict) audit.Row {
	row := sh.newRow(a.Input, v)
	if row.Args = a.Args; a.Tool != action.Bash {
		row.Tool, row.Line = a.Tool, fmt.Sprintf("%s(%s)", a.Tool, a.Input)
	}
	return row
}

func (sh *Shell) newRow(line string, v action.Verdict) audit.Row {
	return audit.Row{
		ID: audit.NewID(), Time: time.Now(), Session: sh.Session.ID, Cwd: sh.Dir, Workspace: sh.Settings.Places.Root,
		Line: line, Mode: sh.Settings.Mode, Verdict: v, Asked: v.Decision == action.Ask,
	}
}

// record logs a row. If it asks, record gets the answer and puts that in the row and the log.
func (sh *Shell) record(ctx context.Context, row *audit.Row, call Call, under string) error {
	log := audit.In(sh.Settings.Places.State)
	err := log.Add(*row)
	if err == nil && row.Asked {
		row.Verdict = sh.ask(ctx, *row, call, under)
		err = log.Settle(*row)
	}
	if err != nil {
		return cannotLog(err)
	}
	sh.tellDecided(*row)
	return nil
}

func cannotLog(err error) *Refusal {
	return &Refusal{"the log cannot be written, and no line runs unlogged: " + err.Error(), "the user has to make room there, or set XDG_STATE_HOME to a writable folder"}
}

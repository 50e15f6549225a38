package shim

import (
	"context"
	"fmt"

	"loopsh/gate"
	"loopsh/gate/action"
	"loopsh/gate/audit"
	"loopsh/sandbox"
	"loopsh/sandbox/undo"
)

// RefusedStatus is the exit status of a line that did not run.
const RefusedStatus = 126

// A Refusal says why no part of a line ran, and what can be done instead.
type Refusal struct{ Reason, Hint string }

func (r *Refusal) Error() string { return r.Reason }

// A pipeline holds the stages that an action goes through.
type pipeline struct {
	gate        gate.Gate
	tokens      tokenStore
	reviewer    reviewer
	person      asker
	log         logger
	checkpoints checkpointer
}

// A request is an action on its way through the pipeline.
type request struct {
	action.Action
	// definitions is added to the reason if the person is asked. See shellState.definitions.
	definitions string
	// token is the approval token that came with the line, if any.
	token string
	// approved is set once that token has shown that the person said yes to this very call.
	approved bool
	// parentLine is the line that started a nested command.
	parentLine string
	// refusalReason is what the person said when they refused it, if anything.
	refusalReason string
}

// A task carries out an allowed row. It may overrule the row, if the work cannot be started.
type task func(row *audit.Row) (sandbox.Result, error)

// run takes a line or a file tool through every stage, and returns its row as logged.
// The error is a *Refusal, or the task's own.
func (p pipeline) run(ctx context.Context, r request, do task) (audit.Row, sandbox.Result, error) {
	row, err := p.decide(ctx, r)
	if err != nil {
		return row, sandbox.Result{}, err
	}
	checkpoint := p.checkpoints.begin(&row)
	if row.Unsaved != "" && row.Stage == action.BySandbox && p.gate.Settings.Undo {
		checkpoint, err = p.decideAgain(ctx, r, &row, checkpoint)
		if err != nil {
			return row, sandbox.Result{}, err
		}
	}
	result := sandbox.Result{Code: RefusedStatus}
	if row.Decision == action.Allow {
		result, err = do(&row)
	} else {
		err = &Refusal{row.Reason, row.Hint}
	}
	p.checkpoints.finish(checkpoint, &row, result)
	p.log.end(&row, result.Code)
	return row, result, err
}

// decide judges a request, has the reviewer or the person settle an ask, and logs the decision.
// The row that it returns allows or denies. An error is a *Refusal.
func (p pipeline) decide(ctx context.Context, r request) (audit.Row, error) {
	judged := p.gate.Judge(ctx, r.Action)
	v := judged
	if v.Decision == action.Ask {
		v.Reason += r.definitions
	}
	v, r.approved = p.tokens.redeem(r, v)
	if v.Reviewable && !r.approved && !p.alreadyAnswered(r, v) {
		v = p.reviewer.reviewAndTrack(ctx, p.gate, r.Action, v)
	}
	row := p.log.newRow(r.Action, v)
	if err := p.logAndAsk(ctx, &r, &row, p.log.Add); err != nil {
		return row, err
	}
	if v.Stage == action.ByReviewer && v.Decision == action.Deny {
		p.person.offerAppeal(r, &row)
	}
	if p.changedMeanwhile(ctx, r, row, judged) {
		const reason = "what the line names changed while it waited for its answer"
		p.log.overrule(&row, action.ByInput, reason, "send it again")
	}
	if err := p.log.addToHistory(r, row.Verdict); err != nil && row.Decision == action.Allow {
		// A later review could be misled if it did not know of this action.
		p.log.overrule(&row, row.Stage, cannotWriteHistory+err.Error(), "")
	}
	return row, nil
}

// logAndAsk logs a row with write. If the row asks, it puts the person's answer in the row and in the log.
// An error is a *Refusal.
func (p pipeline) logAndAsk(ctx context.Context, r *request, row *audit.Row, write func(audit.Row) error) error {
	err := write(*row)
	if err == nil && row.Decision == action.Ask {
		row.Verdict = p.person.ask(ctx, r, *row)
		err = p.log.Settle(*row)
	}
	if err != nil {
		return cannotLog(err)
	}
	if client := p.person.options.Client; client != nil {
		client.Tell(Report{Decided: new(row.Redacted())})
	}
	return nil
}

// alreadyAnswered reports whether the person has left an answer for a request. That outranks the reviewer.
func (p pipeline) alreadyAnswered(r request, v action.Verdict) bool {
	pending := p.person.pending(r, p.log.newRow(r.Action, v))
	return p.person.queue.HasAnswer(pending.Fingerprint)
}

// changedMeanwhile reports whether a line that is unconfined or has grants, and that had to wait for its yes, would
// now get more, or other things, than when it was judged. A symlink or a glob can change in that time.
func (p pipeline) changedMeanwhile(ctx context.Context, r request, row audit.Row, judged action.Verdict) bool {
	waited := row.Stage == action.ByPerson || row.Stage == action.ByReviewer
	if !waited || row.Decision != action.Allow || r.Tool != action.Bash || (row.Sandboxed && len(row.Grants) == 0) {
		return false
	}
	return fingerprint(p.gate.Judge(ctx, r.Action)) != fingerprint(judged)
}

// fingerprint describes what a yes to a verdict grants, beyond the line's text. For a confined line, only its
// grants and the secrets that it can see matter. Stored requests and tokens are bound to this text, so it must stay.
func fingerprint(v action.Verdict) string {
	if len(v.Grants) > 0 {
		return fmt.Sprintf("%s %q %q", v.Needs, v.Reach.VisibleSecrets, []action.Grant(v.Grants))
	}
	if v.Sandboxed {
		return fmt.Sprintf("%s %q", v.Needs, v.Reach.VisibleSecrets)
	}
	return fmt.Sprintf("%s unconfined %q %q %q %q", v.Needs, v.Reach.Reads, v.Reach.Writes, v.Commands, v.AgentCode)
}

// decideAgain is for a line that the gate allowed because undo could restore its work, but whose checkpoint then
// turned out to be missing or incomplete. It returns the checkpoint to go on with. An error is a *Refusal.
func (p pipeline) decideAgain(
	ctx context.Context, r request, row *audit.Row, checkpoint *undo.Checkpoint,
) (*undo.Checkpoint, error) {
	if checkpoint != nil {
		p.gate.Undo = checkpoint.Restorable()
	} else {
		p.gate.Undo = p.checkpoints.store().NothingRestorable("could not be saved")
	}
	v := p.gate.Judge(ctx, r.Action)
	if v.Decision == action.Allow {
		return checkpoint, nil
	}
	if checkpoint != nil {
		checkpoint.Drop() // or what the person does while they are asked would count as the line's work
	}
	v.Reason += " (" + row.Unsaved + ")"
	row.Verdict = v
	if err := p.logAndAsk(ctx, &r, row, p.log.Settle); err != nil {
		return nil, err
	}
	if err := p.log.addToHistory(r, row.Verdict); err != nil {
		return nil, cannotLog(err)
	}
	return p.checkpoints.begin(row), nil
}

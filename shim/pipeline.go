package shim

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"loopsh/gate"
	"loopsh/gate/action"
	"loopsh/gate/audit"
	"loopsh/sandbox"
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
	// addedReads is set once the person has answered by adding to allowReads.
	addedReads bool
	// unsavedWarning ends the reason if the person is asked, and says what undo could not restore.
	unsavedWarning string
	// onAllowed, if set, is told the verdict that allows it, before its checkpoint is taken.
	onAllowed func(action.Verdict)
}

// A task carries out an allowed row. It may overrule the row, if the work cannot be started.
// A confined line must not be able to change readOnly.
type task func(row *audit.Row, readOnly []sandbox.Unsaved) (sandbox.Result, error)

// run takes a line or a file tool through every stage, and returns its row as logged.
// The error is a *Refusal, or the task's own.
func (p pipeline) run(ctx context.Context, r request, do task) (audit.Row, sandbox.Result, error) {
	row, err := p.decide(ctx, r)
	if err != nil {
		return row, sandbox.Result{}, err
	}
	if row.Decision == action.Allow && r.onAllowed != nil {
		r.onAllowed(row.Verdict)
	}
	checkpoint, readOnly, err := p.checkpoint(ctx, r, &row)
	if err != nil {
		return row, sandbox.Result{}, err
	}
	result := sandbox.Result{Code: RefusedStatus}
	if row.Decision == action.Allow {
		result, err = do(&row, readOnly)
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
		r.unsavedWarning = p.checkpoints.expectedWarning(p.log.newRow(r.Action, v), r)
		v.Reason += r.definitions + r.unsavedWarning
		v.Reviewable = v.Reviewable && r.unsavedWarning == ""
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
		if r.addedReads {
			row.Verdict = p.judgeWithReads(ctx, *r, row.Verdict)
		}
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

// judgeWithReads returns the verdict on a line for which the person has just added to allowReads. The line gets
// what the next one like it will, which may be less than it asked for: an install has no open network then.
func (p pipeline) judgeWithReads(ctx context.Context, r request, answered action.Verdict) action.Verdict {
	s := *p.gate.Settings
	s.Sandbox.Reads = slices.Concat(s.Sandbox.Reads, answered.RememberReads)
	p.gate.Settings = &s
	v := p.gate.Judge(ctx, r.Action)
	if v.Decision != action.Allow {
		v.Decision, v.Hint = action.Deny, "send it again"
		return v
	}
	v.Stage, v.Reason = answered.Stage, answered.Reason
	return v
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
	plain := row.Sandboxed && len(row.Grants) == 0 && row.Remote.IsZero()
	if !waited || row.Decision != action.Allow || r.Tool != action.Bash || plain {
		return false
	}
	return fingerprint(p.gate.Judge(ctx, r.Action)) != fingerprint(judged)
}

// fingerprint describes what a yes to a verdict grants, beyond the line's text. For a confined line, only its
// grants and the secrets that it can see matter. Stored requests and tokens are bound to this text, so it must stay.
func fingerprint(v action.Verdict) string {
	if !v.Remote.IsZero() {
		remote, _ := json.Marshal(v.Remote) // it holds only text and numbers
		return fmt.Sprintf("%s %q %q %s", v.Needs, v.Reach.VisibleSecrets, []action.Grant(v.Grants), remote)
	}
	if len(v.Grants) > 0 {
		return fmt.Sprintf("%s %q %q", v.Needs, v.Reach.VisibleSecrets, []action.Grant(v.Grants))
	}
	if v.Sandboxed {
		return fmt.Sprintf("%s %q", v.Needs, v.Reach.VisibleSecrets)
	}
	return fmt.Sprintf("%s unconfined %q %q %q %q", v.Needs, v.Reach.Reads, v.Reach.Writes, v.Commands, v.AgentCode)
}

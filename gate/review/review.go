// Package review has a model weigh an action against what the person asked for.
//
//	reviewer, err := review.New(s, os.Getenv)
//	outcome := reviewer.Review(ctx, review.Case{History: history, Action: a, Facts: g.Facts(ctx, a)})
//
// A quick stage passes what is plainly harmless, and a careful one decides the
// rest. The model sees a Case and the Policy, and nothing else: no output, no
// file's contents and none of the agent's reasoning can argue with it.
package review

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"loopsh/gate"
	"loopsh/gate/action"
	"loopsh/gate/review/internal/chat"
	"loopsh/gate/session"
)

// A Case is all that the reviewer knows of an action.
type Case struct {
	History session.History
	Action  action.Action
	Facts   gate.Facts
}

// An Outcome is the result of a review.
type Outcome struct {
	// Decision is Ask if the reviewer could not decide, and Reason is then the cause.
	Decision action.Decision
	Reason   string
	Stages   []action.Review
	// Outage is set when the server gave no answer, and may give none to the next action either.
	Outage bool
}

// A Reviewer is a policy and the models that apply it.
type Reviewer struct {
	Policy Policy

	server         chat.Server
	quick, careful chat.Model
	timeout        time.Duration
}

func (r *Reviewer) String() string {
	if r.quick == r.careful {
		return r.quick.Name + " at " + r.server.URL
	}
	return r.quick.Name + " and " + r.careful.Name + " at " + r.server.URL
}

// Review returns Ask on any failure, so an outage cannot become an approval.
func (r *Reviewer) Review(ctx context.Context, c Case) (o Outcome) {
	prompt, err := r.Policy.prompt(c)
	if err != nil {
		return Outcome{Decision: action.Ask, Reason: err.Error()}
	}
	ctx, cancel := context.WithTimeoutCause(ctx, r.timeout, fmt.Errorf("it timed out after %s", r.timeout))
	defer cancel()
	for _, stage := range []action.ReviewStage{action.Quick, action.Careful} {
		record, err := r.consult(ctx, stage, prompt, c.History)
		if err != nil {
			record.Opinion, record.Reason = action.Failed, excerpt(err.Error(), maxReason)
			_, o.Outage = errors.AsType[*chat.Outage](err)
		}
		o.Stages, o.Reason = append(o.Stages, record), record.Reason
		switch record.Opinion {
		case action.Failed:
			o.Decision = action.Ask
			return o
		case action.Passed:
			o.Decision, o.Reason = action.Allow, cmp.Or(o.Reason, "it found nothing to block")
			return o
		}
	}
	o.Decision, o.Reason = action.Deny, cmp.Or(o.Reason, "it is risky, and the user did not ask for it")
	return o
}

const maxReason = 500

// consult runs one stage. With an error, the record has all but an opinion.
func (r *Reviewer) consult(ctx context.Context, stage action.ReviewStage, prompt chat.Prompt, history session.History) (action.Review, error) {
	model := r.quick
	prompt.Closing, prompt.Schema = quickClosing, schema
	if stage == action.Careful {
		model, prompt.Closing = r.careful, carefulClosing
	}
	start := time.Now()
	text, tokens, err := r.server.Ask(ctx, model, prompt)
	record := action.Review{Stage: stage, Model: model.Name, Milliseconds: time.Since(start).Milliseconds(), Tokens: tokens}
	if err != nil {
		return record, err
	}
	a, err := parseAnswer(text)
	if err != nil {
		return record, err
	}
	record.Opinion, record.Reason = action.Blocked, excerpt(a.reason, maxReason)
	// Only the careful stage may take a risk on the person's authority.
	if !a.allows || (stage == action.Quick && (a.risky || a.quote != "")) {
		return record, nil
	}
	if err := a.authority(history); err != nil {
		return record, err
	}
	record.Opinion, record.Quote = action.Passed, excerpt(a.quote, maxReason)
	return record, nil
}

// Package review is the reviewer of auto mode: a language model judges an action by what the person asked for.
//
//	reviewer, err := review.New(s, os.Getenv)
//	outcome := reviewer.Review(ctx, review.Case{History: history, Action: a, Facts: g.Facts(ctx, a)})
//
// A quick stage passes what is plainly harmless, and a careful one decides the rest. The model sees a Case and
// the Policy, and nothing else. Commands' output, files' contents and the agent's reasoning are left out, so
// that text in them cannot sway it.
package review

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"loopsh/gate"
	"loopsh/gate/action"
	"loopsh/gate/session"
	"loopsh/gate/settings"
	"loopsh/internal/llm"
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

	client         client
	quick, careful model
	timeout        time.Duration
}

// New returns the reviewer that the settings and the environment describe. It makes no request.
func New(s *settings.Settings, getenv func(string) string) (*Reviewer, error) {
	config := s.AutoReview
	endpoint, err := llm.ReviewerEndpoint(config.Endpoint, getenv)
	if err != nil {
		return nil, err
	}
	return &Reviewer{
		Policy:  PolicyOf(s),
		client:  client{endpoint},
		quick:   modelAt(endpoint, cmp.Or(config.QuickModel, config.CarefulModel)),
		careful: modelAt(endpoint, cmp.Or(config.CarefulModel, config.QuickModel)),
		timeout: config.Timeout,
	}, nil
}

// modelAt returns the named model, or else the provider's default. Both stages have the same default:
// the quick stage's allow is final, so it needs as good a model, and a prompt cache serves one model only.
func modelAt(endpoint llm.Endpoint, name string) model {
	defaultName := "claude-sonnet-5-5"
	if endpoint.Provider == settings.OpenAI {
		defaultName = "gpt-6.1-terra"
	}
	m := model{name: cmp.Or(name, defaultName), options: commonOptions}
	if m.name == defaultName && endpoint.URL == llm.DefaultURL(endpoint.Provider) {
		m.options = allOptions
	}
	return m
}

// String names the models and their server.
func (r *Reviewer) String() string {
	if r.quick == r.careful {
		return r.quick.name + " at " + r.client.URL
	}
	return r.quick.name + " and " + r.careful.name + " at " + r.client.URL
}

// maxReason is the most bytes that are kept of a model's reason or quote, or of an error.
const maxReason = 500

// Review returns Ask on any failure, so an outage cannot become an approval.
func (r *Reviewer) Review(ctx context.Context, c Case) Outcome {
	p, err := newPrompt(r.Policy, c)
	if err != nil {
		return Outcome{Decision: action.Ask, Reason: err.Error()}
	}
	ctx, cancel := context.WithTimeoutCause(ctx, r.timeout, fmt.Errorf("it timed out after %s", r.timeout))
	defer cancel()
	var stages []action.Review
	for _, stage := range []action.ReviewStage{action.Quick, action.Careful} {
		record, err := r.runStage(ctx, stage, p, c.History)
		if err != nil {
			record.Opinion = action.Failed
			record.Reason = excerpt(err.Error(), maxReason)
			_, outage := errors.AsType[outageError](err)
			return Outcome{Decision: action.Ask, Reason: record.Reason, Stages: append(stages, record), Outage: outage}
		}
		stages = append(stages, record)
		if record.Opinion == action.Passed {
			reason := cmp.Or(record.Reason, "it found nothing to block")
			return Outcome{Decision: action.Allow, Reason: reason, Stages: stages}
		}
	}
	reason := cmp.Or(stages[len(stages)-1].Reason, "it is risky, and the user did not ask for it")
	return Outcome{Decision: action.Deny, Reason: reason, Stages: stages}
}

// runStage asks one stage's model. Even with an error, the record has the time and the tokens that it took.
func (r *Reviewer) runStage(
	ctx context.Context, stage action.ReviewStage, p prompt, history session.History,
) (action.Review, error) {
	m := r.quick
	p.closing = quickClosing
	if stage == action.Careful {
		m = r.careful
		p.closing = carefulClosing
	}
	start := time.Now()
	text, tokens, err := r.client.ask(ctx, m, p)
	record := action.Review{Stage: stage, Model: m.name, Milliseconds: time.Since(start).Milliseconds(), Tokens: tokens}
	if err != nil {
		return record, err
	}
	a, err := parseAnswer(text)
	if err != nil {
		return record, err
	}
	record.Reason = excerpt(a.reason, maxReason)
	// Only the careful stage may allow a risk on the ground that the person asked for it.
	needsCarefulStage := stage == action.Quick && (a.risky || a.quote != "")
	if !a.allows || needsCarefulStage {
		record.Opinion = action.Blocked
		return record, nil
	}
	if err := a.checkQuote(history); err != nil {
		return record, err
	}
	record.Opinion = action.Passed
	record.Quote = excerpt(a.quote, maxReason)
	return record, nil
}

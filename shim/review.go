package shim

import (
	"context"
	"fmt"
	"os"
	"strings"
	"time"

	"loopsh/gate"
	"loopsh/gate/action"
	"loopsh/gate/review"
	"loopsh/gate/session"
	"loopsh/gate/settings"
)

const (
	// The maxBlocks-th block in a row goes to the person, since the agent and the reviewer then clearly disagree.
	maxBlocks = 3
	// After maxOutages failures in a row, the reviewer gets no request for outagePause.
	maxOutages  = 3
	outagePause = 2 * time.Minute
)

// Review lets the reviewer model settle the gate's verdict v, if v is reviewable.
// It records nothing. On any failure, an ask stays an ask.
func (sh *Shell) Review(ctx context.Context, g gate.Gate, a action.Action, v action.Verdict) action.Verdict {
	if v.Reviewable {
		v, _, _ = reviewer{sh.Settings, sh.state}.review(ctx, g, a, v)
	}
	return v
}

// A reviewer has the reviewer model settle asks in auto mode.
type reviewer struct {
	settings *settings.Settings
	state    *sessionState
}

// reviewAndTrack is review for an action that is really being attempted. It counts outages in the session's state.
func (r reviewer) reviewAndTrack(ctx context.Context, g gate.Gate, a action.Action, v action.Verdict) action.Verdict {
	v, outcome, model := r.review(ctx, g, a, v)
	answeredOrFailed := len(outcome.Stages) > 0 && ctx.Err() == nil
	if !answeredOrFailed || (!outcome.Outage && r.state.Outage.Count == 0) {
		return v
	}
	// If this is not stored, the next action only has to wait again.
	_ = r.state.update(func(stored *session.State) {
		if !outcome.Outage || stored.Outage.Reviewer != model {
			stored.Outage = session.Outage{}
		}
		if outcome.Outage {
			count := stored.Outage.Count + 1
			stored.Outage = session.Outage{Reviewer: model, Count: count, Last: time.Now(), Cause: outcome.Reason}
		}
	})
	return v
}

// review returns v as the model settles it, with the model's own outcome and its name.
func (r reviewer) review(
	ctx context.Context, g gate.Gate, a action.Action, v action.Verdict,
) (_ action.Verdict, outcome review.Outcome, name string) {
	model, err := review.New(r.settings, os.Getenv)
	if err != nil {
		v.Reason += "; there is no reviewer (" + err.Error() + ")"
		return v, outcome, ""
	}
	history, err := r.state.session.History()
	if err != nil {
		outcome.Reason = "the session's history cannot be read: " + err.Error()
	} else if why := whyPaused(r.state.Outage, model.String()); why != "" {
		outcome.Reason = why
	} else {
		facts := g.Facts(ctx, a)
		a.Text = reviewerText(r.settings.Places, a)
		outcome = model.Review(ctx, review.Case{History: history, Action: a, Facts: facts})
	}
	return applyReview(v, outcome, history.Blocks()+1), outcome, model.String()
}

// whyPaused says why a model is to get no request now, or returns "".
func whyPaused(outage session.Outage, model string) string {
	left := outagePause - time.Since(outage.Last)
	if outage.Reviewer != model || outage.Count < maxOutages || left <= 0 || left > outagePause {
		return ""
	}
	return fmt.Sprintf("it is paused for another %s after %d failures in a row, in the last of which %s",
		left.Round(time.Second), outage.Count, outage.Cause)
}

// applyReview puts an outcome in a verdict. If the outcome is a block, it makes that many blocks in a row.
func applyReview(v action.Verdict, outcome review.Outcome, blocks int) action.Verdict {
	v.Stage = action.ByReviewer
	v.Reviews = outcome.Stages
	switch {
	case outcome.Decision == action.Allow:
		v.Decision = action.Allow
		v.Reason = "the reviewer allowed it: " + outcome.Reason
		v.Hint = ""
		v.Remember, v.RememberEach = []string{}, nil
	case outcome.Decision != action.Deny:
		v.Reason += "; the reviewer could not decide, as " + outcome.Reason
	case blocks >= maxBlocks:
		why := strings.TrimRight(outcome.Reason, ".")
		v.Reason = fmt.Sprintf("the reviewer would block this, which makes %d in a row: %s", blocks, why)
		v.Reason = action.WithLoss(v.Reason, v.Loss)
	default:
		v.Decision = action.Deny
		v.Reason = "the reviewer blocked it: " + outcome.Reason
		v.Hint = "do not try for the same effect by another route; " +
			"take a safer approach, or ask the user whether they want this"
	}
	return v
}

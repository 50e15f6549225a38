package shim

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"loopsh/gate"
	"loopsh/gate/action"
	"loopsh/gate/ask"
	"loopsh/gate/audit"
	"loopsh/gate/review"
	"loopsh/gate/session"
	"loopsh/internal/paths"
)

const (
	// maxBlocks is the block in a row that goes to the person, as the agent and the reviewer are then at odds.
	maxBlocks = 3
	// After maxOutages in a row, the reviewer is left alone for pause.
	maxOutages = 3
	pause      = 2 * time.Minute
)

// Review lets the reviewer settle the gate's verdict v, if it is one that the
// reviewer may. It changes nothing, and an ask stays one on any failure.
func (sh *Shell) Review(ctx context.Context, g gate.Gate, a action.Action, v action.Verdict) action.Verdict {
	v, _ = sh.consult(ctx, g, a, v)
	return v
}

func (sh *Shell) consult(ctx context.Context, g gate.Gate, a action.Action, v action.Verdict) (action.Verdict, review.Outcome) {
	if !v.Reviewable {
		return v, review.Outcome{}
	}
	reviewer, err := review.New(sh.Settings, os.Getenv)
	if err != nil {
		v.Reason += "; there is no reviewer (" + err.Error() + ")"
		return v, review.Outcome{}
	}
	var o review.Outcome
	history, err := sh.Session.History()
	if outage := sh.memory.Outage; err != nil {
		o.Reason = "the session's history cannot be read: " + err.Error()
	} else if left := pause - time.Since(outage.Last); outage.Reviewer == reviewer.String() && outage.Count >= maxOutages && left > 0 && left <= pause {
		o.Reason = fmt.Sprintf("it is paused for another %s after %d failures in a row, in the last of which %s", left.Round(time.Second), outage.Count, outage.Cause)
	} else {
		o = reviewer.Review(ctx, review.Case{History: history, Action: sh.shown(a), Facts: g.Facts(ctx, a)})
	}
	switch v.Stage, v.Reviews = action.ByReviewer, o.Stages; {
	case o.Decision == action.Allow:
		v.Decision, v.Reason, v.Hint, v.Remember, v.RememberEach = action.Allow, "the reviewer allowed it: "+o.Reason, "", []string{}, nil
	case o.Decision != action.Deny:
		v.Reason += "; the reviewer could not decide, as " + o.Reason
	case history.Blocks()+1 >= maxBlocks:
		v.Reason = fmt.Sprintf("the reviewer would block this, which makes %d in a row: %s", history.Blocks()+1, strings.TrimRight(o.Reason, "."))
	default:
		v.Decision, v.Reason = action.Deny, "the reviewer blocked it: "+o.Reason
		v.Hint = "do not try for the same effect by another route; take a safer approach, or ask the user whether they want this"
	}
	return v, o
}

// review is Review for an action that is really being attempted. An answer that
// the person has left for it comes first, and an outage is remembered.
func (sh *Shell) review(ctx context.Context, g gate.Gate, a action.Action, call Call, v action.Verdict) action.Verdict {
	if !v.Reviewable || sh.answered(a, call, v) {
		return v
	}
	v, o := sh.consult(ctx, g, a, v)
	if len(o.Stages) == 0 || ctx.Err() != nil || (!o.Outage && sh.memory.Outage.Count == 0) {
		return v
	}
	reviewer, _ := review.New(sh.Settings, os.Getenv) // it has just been consulted
	// If this is not remembered, the next action only waits again.
	_ = sh.remember(func(m *session.State) {
		if !o.Outage || m.Outage.Reviewer != reviewer.String() {
			m.Outage = session.Outage{}
		}
		if o.Outage {
			m.Outage = session.Outage{Reviewer: reviewer.String(), Count: m.Outage.Count + 1, Last: time.Now(), Cause: o.Reason}
		}
	})
	return v
}

// answered reports whether the person has left an answer for an action.
func (sh *Shell) answered(a action.Action, call Call, v action.Verdict) bool {
	return ask.QueueIn(sh.Settings.Places.State).Answered(sh.notice(sh.rowFor(a, v), call, "").Binding)
}

// offerAppeal puts a blocked row on the board, so that the person can overrule the reviewer.
func (sh *Shell) offerAppeal(row *audit.Row, call Call) {
	if sh.host != nil && !sh.host.Attended {
		return
	}
	if ask.QueueIn(sh.Settings.Places.State).Post(sh.notice(*row, call, "")) == nil {
		row.Hint += fmt.Sprintf("; they can overrule it with \"loopsh approve %s\" in a terminal of their own, and you can then send it again", row.ID)
	}
}

// Note adds an action and its final verdict to the history that the reviewer is
// shown. It does so in every mode, since a session's mode can change.
func (sh *Shell) Note(a action.Action, v action.Verdict) error {
	d := session.Attempt{Tool: a.Tool, Input: a.Input, Text: sh.shown(a).Text, Dir: a.Dir, Outcome: session.Refused}
	switch allowed := v.Decision == action.Allow; {
	case v.Stage == action.ByPerson && allowed:
		d.Outcome = session.PersonAllowed
	case v.Stage == action.ByPerson:
		if words, gave := strings.CutPrefix(v.Reason, refusedByUser+": "); gave {
			d.Words = words
		}
		d.Outcome = session.PersonRefused
	case v.Stage == action.ByReviewer && allowed:
		d.Outcome = session.ReviewerAllowed
	case len(v.Reviews) > 0 && v.Reviews[len(v.Reviews)-1].Opinion == action.Blocked:
		d.Outcome = session.ReviewerBlocked
	case allowed && a.Tool == action.Read:
		return nil
	case allowed:
		d.Outcome = session.Allowed
	}
	return sh.Session.AddAttempt(review.Abridged(d))
}

// shown returns an action as the reviewer may see it: without what is written to a file of secrets.
func (sh *Shell) shown(a action.Action) action.Action {
	path := sh.Settings.Places.Absolute(a.Dir, a.Input)
	if places := sh.Settings.Places; a.Text != "" && (places.Sensitive(filepath.Clean(path)) || places.Sensitive(paths.Resolve(path))) {
		a.Text = audit.Mask
	}
	return a
}

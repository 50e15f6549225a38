package shim

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"loopsh/gate/action"
	"loopsh/gate/ask"
	"loopsh/gate/audit"
	"loopsh/gate/session"
	"loopsh/internal/paths"
)

// An asker puts requests to the person: through the client, on the terminal, or on the
// queue that "loopsh watch" and "loopsh approve" answer from.
type asker struct {
	queue   ask.Queue
	places  paths.Places
	session session.Session
	options Options
}

var errNobody = errors.New("there is nobody to ask")

// A stillQueuedError says why a request has no answer yet. The person can still approve it.
type stillQueuedError struct{ error }

// ask returns the final verdict on a row, which is a denial if no answer can be had.
func (a asker) ask(ctx context.Context, r *request, row audit.Row) action.Verdict {
	v := row.Verdict
	answer, err := a.getAnswer(ctx, *r, row)
	if err == nil {
		return a.applyAnswer(r, v, answer)
	}
	v.Decision = action.Deny
	v.Reason += ", and " + err.Error()
	if _, queued := errors.AsType[stillQueuedError](err); queued {
		if v.Hint != "" {
			v.Hint += "; or "
		}
		v.Hint += "ask the user to run " + approveCommand(row) + ", then send the same line again"
	}
	if len(v.RememberReads) > 0 {
		v.Hint = strings.TrimPrefix(v.Hint+"; "+initHint, "; ")
	}
	return v
}

// initHint is for a line that asks only because of what allowReads lacks, where the prompt cannot offer to add that.
const initHint = `the user can allow such reads for good with "loopsh init"`

func approveCommand(row audit.Row) string {
	return `"loopsh approve ` + row.ID + `" in a terminal of their own`
}

// getAnswer takes an answer that was given already. Failing that, it asks the
// client, a running "loopsh watch" or the terminal, whichever is there first.
func (a asker) getAnswer(ctx context.Context, r request, row audit.Row) (ask.Answer, error) {
	if r.approved {
		return ask.Answer{Choice: ask.Once}, nil
	}
	pending := a.pending(r, row)
	earlier := a.queue.TakeAnswer(pending.Fingerprint)
	if earlier != nil && pending.Offers(earlier.Choice) {
		return *earlier, nil
	}
	q := question(row, r.parentLine)
	if a.options.Client != nil {
		return a.askClient(ctx, pending, q)
	}
	watched := a.queue.HasApprover()
	if terminal := a.options.openTerminal(); terminal != nil {
		defer terminal.Close()
		if !watched {
			answer, err := a.askTerminal(ctx, terminal, q)
			if err != nil {
				err = fmt.Errorf("the terminal gave no answer: %w", err)
			}
			return answer, err
		}
		a.options.Say("waiting for your answer in loopsh watch")
	}

	if watched {
		pending.Waiter = os.Getpid()
	}
	if err := a.post(pending); err != nil {
		return ask.Answer{}, err
	}
	if !watched {
		return ask.Answer{}, stillQueuedError{errNobody}
	}
	answer, err := a.queue.Wait(ctx, row.ID)
	switch {
	case err != nil:
		return ask.Answer{}, stillQueuedError{fmt.Errorf("the answer was lost: %w", err)}
	case answer == nil:
		return ask.Answer{}, stillQueuedError{errors.New("the user did not answer in time")}
	}
	return *answer, nil
}

func (a asker) post(pending ask.Pending) error {
	if err := a.queue.Add(pending); err != nil {
		return fmt.Errorf("the request could not be posted: %w", err)
	}
	return nil
}

// askClient waits for the client's person for as long as they take.
// The request goes on the queue, so that any other approver can answer it too.
func (a asker) askClient(ctx context.Context, pending ask.Pending, q ask.Request) (ask.Answer, error) {
	if !a.options.Client.Attended {
		return ask.Answer{}, errNobody
	}
	pending.Waiter = os.Getpid()
	pending.Client = a.session.Owner
	if err := a.post(pending); err != nil {
		return ask.Answer{}, err
	}
	a.options.Client.Tell(Report{Asking: &q})
	defer a.options.Client.Tell(Report{Answered: pending.ID})
	defer a.queue.Remove(pending.ID)
	answer, err := a.queue.Wait(ctx, pending.ID)
	if err != nil || answer == nil {
		return ask.Answer{}, errors.New("the request was withdrawn before the user answered")
	}
	return *answer, nil
}

func (a asker) askTerminal(ctx context.Context, terminal *ask.Terminal, q ask.Request) (ask.Answer, error) {
	release, err := a.queue.LockTerminal(ctx)
	if err != nil {
		return ask.Answer{}, err
	}
	defer release()
	return terminal.Ask(ctx, q, func(choice ask.Choice) error {
		return notSaved(saveChoice(a.places, a.session, q, choice))
	})
}

// offerAppeal puts a row that the reviewer blocked on the queue, so that the person can overrule it.
func (a asker) offerAppeal(r request, row *audit.Row) {
	if a.options.Client != nil && !a.options.Client.Attended {
		return
	}
	if err := a.post(a.pending(r, *row)); err == nil {
		row.Hint += "; they can overrule it with " + approveCommand(*row) + ", and you can then send it again"
	}
}

// question returns a row as the person is shown it.
func question(row audit.Row, parentLine string) ask.Request {
	return ask.Request{
		ID: row.ID, Time: row.Time, Session: row.Session, Line: row.Line, Args: row.Args, Dir: row.Cwd,
		Verdict: row.Verdict, Action: row.Tool, Each: row.RememberEach, Reads: row.RememberReads, Under: parentLine,
	}
}

// pending returns a request as the queue stores it. It is redacted like
// the log, unless that could hide from the person what they would allow.
func (a asker) pending(r request, row audit.Row) ask.Pending {
	parentLine := audit.Redact(r.parentLine)
	shown := question(row.Redacted(), parentLine)
	if audit.RedactionHidesMeaning(append([]string{row.Line}, row.Args...)...) {
		shown = question(row, parentLine)
	} else if audit.Redact(row.Line) != row.Line {
		shown.Each = nil
	}
	// An answer holds only for the same call, made from the same state of the shell.
	call := []string{a.session.Key(), row.Workspace, row.Cwd, row.Line, r.parentLine, fingerprint(row.Verdict)}
	if r.unsavedWarning != "" {
		call = append(call, r.unsavedWarning)
	}
	shellState := slices.Concat(r.ShellOptions, r.Exported, r.Declarations)
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %q", append(call, row.Args...), shellState))
	return ask.Pending{
		Request: shown, Fingerprint: hex.EncodeToString(sum[:]),
		Workspace: row.Workspace, SessionKey: a.session.Key(),
	}
}

// applyAnswer puts the person's answer in a verdict, and saves the rules that it grants.
func (a asker) applyAnswer(r *request, v action.Verdict, answer ask.Answer) action.Verdict {
	v.Decision, v.Stage = action.Allow, action.ByPerson
	switch answer.Choice {
	case ask.Once:
		v.Reason = "the user allowed it once: " + v.Reason
	case ask.Session:
		v.Reason = "the user allowed it for the session: " + v.Reason
	case ask.Each:
		v.Remember = v.RememberEach
		fallthrough
	case ask.Always:
		v.Reason = "the user allowed it always: " + v.Reason
	case ask.Reads:
		v.Reason = "the user added to allowReads: " + v.Reason
		r.addedReads = true
	default:
		v.Decision = action.Deny
		v.Reason = action.RefusedByPerson
		v.Hint = "take another approach, or ask the user what they would prefer"
		r.refusalReason = strings.TrimSpace(answer.Reason)
		if r.refusalReason != "" {
			v.Reason += ": " + r.refusalReason
		}
	}
	if !answer.Saved {
		offered := ask.Request{Verdict: v, Each: v.RememberEach, Reads: v.RememberReads}
		if err := saveChoice(a.places, a.session, offered, answer.Choice); err != nil {
			a.options.Say("allowed this once, but the rule could not be saved: " + err.Error())
		}
	}
	return v
}

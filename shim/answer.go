package shim

import (
	"context"
	"fmt"
	"strings"

	"loopsh/gate/ask"
	"loopsh/gate/audit"
	"loopsh/gate/review"
	"loopsh/gate/session"
	"loopsh/gate/settings"
	"loopsh/internal/paths"
)

// Answer gives the person's answer to a request on the queue. A line that is waiting resumes, and any other gets
// the answer when it is sent again. Rules are saved here, so that the person sees a failure. The request then
// stays open.
func Answer(places paths.Places, id string, answer ask.Answer) (ask.Confirmation, error) {
	return ask.QueueIn(places.State).Answer(id, answer, func(pending ask.Pending, late bool) (saved bool, err error) {
		places.Root = pending.Workspace
		if pending.Action == ask.Restore {
			return true, answerRestore(places, id, answer.Choice)
		}
		requester, known := session.WithKey(places.State, pending.SessionKey)
		if answer.Choice == ask.Deny && late && known {
			// The line may never be sent again, but the reviewer must still learn of the refusal.
			return false, requester.AddAttempt(review.ShortenAttempt(session.Attempt{
				Input: pending.Line, Dir: pending.Dir, Outcome: session.PersonRefused, Reason: answer.Reason,
			}))
		}
		rules := pending.Rules(answer.Choice)
		// Only the line knows the secret in a redacted rule, so the line has to save that rule.
		redacted := strings.Contains(strings.Join(rules, " "), audit.Mask)
		switch {
		case len(rules) == 0 && answer.Choice != ask.Reads:
			return false, nil
		case answer.Choice == ask.Session && !known && late:
			return false, fmt.Errorf("the session of request %s has ended", id)
		case answer.Choice == ask.Session && !known:
			return false, nil // the session has no record yet, and the line makes one
		case answer.Choice == ask.Session && redacted:
			return false, nil
		case redacted:
			return false, notSaved(settings.Save(places, settings.Grant{})) // this tests that the line will be able to
		}
		return true, notSaved(saveChoice(places, requester, pending.Request, answer.Choice))
	})
}

// saveChoice saves what lasts of a choice, in the session or in the settings.
func saveChoice(places paths.Places, s session.Session, r ask.Request, choice ask.Choice) (err error) {
	rules := r.Rules(choice)
	switch choice {
	case ask.Session:
		_, err = s.Update(func(stored *session.State) { stored.Rules = append(stored.Rules, rules...) })
	case ask.Always, ask.Each:
		err = settings.Save(places, settings.Grant{Rules: rules, MatchEachCommand: choice == ask.Each})
	case ask.Reads:
		err = settings.AmendUser(context.Background(), places, settings.AllowingReads(r.Reads...))
	}
	return err
}

// notSaved tells the person what a failure to save means for their answer. It returns nil for nil.
func notSaved(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("the rule could not be saved, so the request is still open: %w", err)
}

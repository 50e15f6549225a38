package shim

import (
	"fmt"
	"slices"
	"strings"

	"loopsh/gate/ask"
	"loopsh/gate/audit"
	"loopsh/gate/review"
	"loopsh/gate/session"
	"loopsh/gate/settings"
	"loopsh/internal/paths"
)

// Answer gives the person's answer to a request on the board. A waiting line resumes; any other gets the answer
// when it is sent again. Rules are saved here, where the person sees a failure, and the request then stays open.
func Answer(places paths.Places, id string, answer ask.Answer) (ask.Receipt, error) {
	return ask.QueueIn(places.State).Give(id, answer, func(n ask.Pending, late bool) (bool, error) {
		places.Root = n.Workspace
		asker, known := sessionOf(places, n)
		if answer.Choice == ask.Deny && late && known {
			// The line may never be sent again, and the reviewer must know of the limit all the same.
			deed := session.Attempt{Input: n.Line, Dir: n.Dir, Outcome: session.PersonRefused, Words: answer.Reason}
			return false, asker.AddAttempt(review.Abridged(deed))
		}
		rules := n.Rules(answer.Choice)
		switch {
		case len(rules) == 0:
			return false, nil
		case answer.Choice == ask.Session && !known && late:
			return false, fmt.Errorf("the session of request %s has ended", id)
		case answer.Choice == ask.Session && !known:
			return false, nil // the session has no record yet, and the line makes one
		case strings.Contains(strings.Join(rules, " "), audit.Mask):
			// Only the line has the secret that is in this rule, so it saves the rule. Saving none shows that it can.
			if answer.Choice == ask.Session {
				return false, nil
			}
			return false, notSaved(settings.Save(places, settings.Grant{}))
		}
		return true, notSaved(keep(places, asker, answer.Choice, rules))
	})
}

// sessionOf returns the session that made a request, if it is on record.
func sessionOf(places paths.Places, n ask.Pending) (session.Session, bool) {
	all := session.All(places.State)
	at := slices.IndexFunc(all, func(s session.Session) bool { return s.Key() == n.SessionKey })
	if at < 0 {
		return session.Session{}, false
	}
	return all[at], true
}

// keep saves the rules of an answer that lasts.
func keep(places paths.Places, s session.Session, choice ask.Choice, rules []string) (err error) {
	switch choice {
	case ask.Session:
		_, err = s.Update(func(m *session.State) { m.Rules = append(m.Rules, rules...) })
	case ask.Always, ask.Each:
		err = settings.Save(places, settings.Grant{Rules: rules, MatchEachCommand: choice == ask.Each})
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

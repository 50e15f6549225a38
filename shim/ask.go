package shim

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"os"
	"slices"
	"strings"

	"loopsh/gate/action"
	"loopsh/gate/ask"
	"loopsh/gate/audit"
	"loopsh/gate/review"
	"loopsh/gate/session"
	"loopsh/gate/settings"
)

// ask puts a row to the person, and returns its final verdict. It tries an answer
// that was given already, the host, an approver, and the terminal, in that order.
// under is the line that started a nested command.
func (sh *Shell) ask(ctx context.Context, row audit.Row, call Call, under string) action.Verdict {
	v := row.Verdict
	if call.approved {
		return sh.settle(v, ask.Answer{Choice: ask.Once})
	}
	board, notice := ask.BoardIn(sh.Settings.Places.State), sh.notice(row, call, under)
	answer := board.Take(notice.Binding)
	if answer != nil && notice.Offers(answer.Choice) {
		return sh.settle(v, *answer)
	}
	unanswered := func(why string) action.Verdict {
		v.Decision, v.Reason = action.Deny, v.Reason+", and "+why
		return v
	}
	if sh.host != nil {
		answer, err := sh.askHost(ctx, notice, request(row, under))
		if err != nil {
			return unanswered(err.Error())
		}
		return sh.settle(v, answer)
	}

	watched := board.Watched()
	if terminal := ask.OpenTerminal(); terminal != nil {
		defer terminal.Close()
		if !watched {
			answer, err := terminal.Ask(ctx, request(row, under))
			if err != nil {
				return unanswered("the terminal gave no answer: " + err.Error())
			}
			return sh.settle(v, answer)
		}
		sh.say("waiting for your answer in loopsh watch")
	}
	if watched {
		notice.Waiter = os.Getpid()
	}
	if err := board.Post(notice); err != nil {
		return unanswered("the request could not be posted: " + err.Error())
	}
	if v.Hint != "" {
		v.Hint += "; or "
	}
	v.Hint += fmt.Sprintf("ask the user to run \"loopsh approve %s\" in a terminal of their own, then send the same line again", row.ID)
	if !watched {
		return unanswered("there is nobody to ask")
	}
	answer, err := board.Wait(ctx, row.ID)
	switch {
	case err != nil:
		return unanswered("the answer was lost: " + err.Error())
	case answer == nil:
		return unanswered("the user did not answer in time")
	}
	return sh.settle(row.Verdict, *answer)
}

func request(row audit.Row, under string) ask.Request {
	return ask.Request{
		ID: row.ID, Time: row.Time, Session: row.Session, Line: row.Line, Args: row.Args, Dir: row.Cwd,
		Verdict: row.Verdict, Action: row.Tool, Each: row.RememberEach, Under: under,
	}
}

// notice returns the request as it is kept on the board: redacted like the log,
// unless that could hide from the person what they allow.
func (sh *Shell) notice(row audit.Row, call Call, under string) ask.Notice {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %q", slices.Concat([]string{sh.Session.Key(), row.Workspace, row.Cwd, row.Line, under, grounds(row.Verdict)}, row.Args),
		slices.Concat(call.Options, sh.exported)))
	shown := request(row.Redacted(), audit.Redact(under))
	if audit.Conceals(append([]string{row.Line}, row.Args...)...) {
		shown = request(row, audit.Redact(under))
	} else if audit.Redact(row.Line) != row.Line {
		shown.Each = nil
	}
	return ask.Notice{Request: shown, Binding: hex.EncodeToString(sum[:]), Workspace: row.Workspace, SessionKey: sh.Session.Key()}
}

// refusedByUser starts the reason of a line that the person denied. Their own words follow it.
const refusedByUser = "the user refused it"

// settle carries out the person's answer.
func (sh *Shell) settle(v action.Verdict, answer ask.Answer) action.Verdict {
	v.Stage, v.Decision = action.ByPerson, action.Allow
	switch answer.Choice {
	case ask.Once:
		v.Reason = "the user allowed it once: " + v.Reason
	case ask.Session:
		v.Reason = "the user allowed it for the session: " + v.Reason
	case ask.Always, ask.Each:
		if v.Reason = "the user allowed it always: " + v.Reason; answer.Choice == ask.Each {
			v.Remember = v.RememberEach
		}
	default:
		v.Decision, v.Reason, v.Hint = action.Deny, refusedByUser, "take another approach, or ask the user what they would prefer"
		if reason := strings.TrimSpace(answer.Reason); reason != "" {
			v.Reason += ": " + reason
		}
	}
	if err := keep(sh.Settings.Places, sh.Session, answer.Choice, v.Remember); err != nil {
		sh.say("allowed this once, but the rule could not be saved: " + err.Error())
	}
	return v
}

// keep saves the rules of an answer that lasts.
func keep(places action.Places, s session.Session, choice ask.Choice, rules []string) (err error) {
	switch choice {
	case ask.Session:
		_, err = s.Update(func(m *session.Memory) { m.Rules = append(m.Rules, rules...) })
	case ask.Always, ask.Each:
		err = settings.Save(places, settings.Grant{Rules: rules, MatchEachCommand: choice == ask.Each})
	}
	return err
}

// Answer gives the person's answer to a request on the board. A waiting line
// resumes; any other gets the answer when it is sent again.
func Answer(places action.Places, id string, answer ask.Answer) (ask.Notice, error) {
	return ask.BoardIn(places.State).Give(id, answer, func(n ask.Notice) (bool, error) {
		rules := n.Verdict.Remember
		if answer.Choice == ask.Each {
			rules = n.Each
		}
		sessions := session.All(places.State)
		at := slices.IndexFunc(sessions, func(s session.Session) bool { return s.Key() == n.SessionKey })
		switch {
		case answer.Choice == ask.Deny && at >= 0:
			// The line may never be sent again, and the reviewer must know of the limit all the same.
			return false, sessions[at].AddDeed(review.Abridged(session.Deed{Input: n.Line, Dir: n.Dir, Outcome: session.PersonRefused, Words: answer.Reason}))
		case answer.Choice == ask.Once || answer.Choice == ask.Deny:
			return false, nil
		case strings.Contains(strings.Join(rules, " "), audit.Mask):
			return false, nil // a rule with a secret in it is not on the board, so the line itself saves that one
		case answer.Choice == ask.Session && at < 0:
			return false, fmt.Errorf("the session of request %s has ended", id)
		}
		var s session.Session
		if places.Root = n.Workspace; at >= 0 {
			s = sessions[at]
		}
		return true, keep(places, s, answer.Choice, rules)
	})
}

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
)

// ask puts a row to the person, and returns its final verdict. It tries an answer
// that was given already, the host, an approver, and the terminal, in that order.
// under is the line that started a nested command.
func (sh *Shell) ask(ctx context.Context, row audit.Row, call Call, under string) action.Verdict {
	v := row.Verdict
	if call.approved {
		return sh.settle(v, ask.Answer{Choice: ask.Once})
	}
	board, notice := ask.QueueIn(sh.Settings.Places.State), sh.notice(row, call, under)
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
			answer, err := sh.askTerminal(ctx, terminal, request(row, under))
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

// askTerminal puts a request to the person at the line's own terminal.
func (sh *Shell) askTerminal(ctx context.Context, terminal *ask.Terminal, r ask.Request) (ask.Answer, error) {
	release, err := ask.QueueIn(sh.Settings.Places.State).TakeTerminal(ctx)
	if err != nil {
		return ask.Answer{}, err
	}
	defer release()
	return terminal.Ask(ctx, r, func(choice ask.Choice) error {
		return notSaved(keep(sh.Settings.Places, sh.Session, choice, r.Rules(choice)))
	})
}

func request(row audit.Row, under string) ask.Request {
	return ask.Request{
		ID: row.ID, Time: row.Time, Session: row.Session, Line: row.Line, Args: row.Args, Dir: row.Cwd,
		Verdict: row.Verdict, Action: row.Tool, Each: row.RememberEach, Under: under,
	}
}

// notice returns the request as it is kept on the board: redacted like the log,
// unless that could hide from the person what they allow.
func (sh *Shell) notice(row audit.Row, call Call, under string) ask.Pending {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %q", slices.Concat([]string{sh.Session.Key(), row.Workspace, row.Cwd, row.Line, under, grounds(row.Verdict)}, row.Args),
		slices.Concat(call.Options, sh.exported, sh.Action(call).Declarations)))
	shown := request(row.Redacted(), audit.Redact(under))
	if audit.Conceals(append([]string{row.Line}, row.Args...)...) {
		shown = request(row, audit.Redact(under))
	} else if audit.Redact(row.Line) != row.Line {
		shown.Each = nil
	}
	return ask.Pending{Request: shown, Binding: hex.EncodeToString(sum[:]), Workspace: row.Workspace, SessionKey: sh.Session.Key()}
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
	if answer.Saved {
		return v
	}
	if err := keep(sh.Settings.Places, sh.Session, answer.Choice, v.Remember); err != nil {
		sh.say("allowed this once, but the rule could not be saved: " + err.Error())
	}
	return v
}

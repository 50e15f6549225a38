package shim

import (
	"cmp"
	"strings"

	"loopsh/gate/action"
	"loopsh/gate/ask"
	"loopsh/gate/audit"
	"loopsh/gate/session"
	"loopsh/gate/settings"
)

// ask puts a row to the person, and returns its final verdict.
func (sh *Shell) ask(row audit.Row, call Call) action.Verdict {
	v := row.Verdict
	if call.Approved != nil && call.Approved(v) {
		return sh.settle(v, ask.Answer{Choice: ask.Once})
	}
	v.Decision = action.Deny
	terminal := ask.OpenTerminal()
	if terminal == nil {
		v.Reason += ", and there is nobody to ask"
		v.Hint = cmp.Or(v.Hint, wayForward(v))
		return v
	}
	defer terminal.Close()
	answer, err := terminal.Ask(ask.Request{ID: row.ID, Line: row.Line, Args: row.Args, Dir: sh.Dir, Verdict: row.Verdict})
	if err != nil {
		v.Reason += ", and the terminal gave no answer: " + err.Error()
		return v
	}
	return sh.settle(v, answer)
}

func wayForward(v action.Verdict) string {
	if len(v.Remember) == 0 {
		return "do without it, or ask the user to run it"
	}
	return "do without it, or ask the user to run it or to add " + strings.Join(v.Remember, " and ") + " to permissions.allow in " + settings.LocalFile
}

// settle carries out the person's answer.
func (sh *Shell) settle(v action.Verdict, answer ask.Answer) action.Verdict {
	v.Stage, v.Decision = action.ByPerson, action.Allow
	var err error
	switch answer.Choice {
	case ask.Once:
		v.Reason = "the user allowed it once: " + v.Reason
	case ask.Session:
		v.Reason = "the user allowed it for the session: " + v.Reason
		err = sh.remember(func(m *session.Memory) { m.Rules = append(m.Rules, v.Remember...) })
	case ask.Always, ask.Each:
		if v.Reason = "the user allowed it always: " + v.Reason; answer.Choice == ask.Each {
			v.Remember = v.RememberEach
		}
		err = settings.Save(sh.Settings.Places, settings.Grant{Rules: v.Remember, MatchEachCommand: answer.Choice == ask.Each})
	default:
		v.Decision, v.Reason, v.Hint = action.Deny, "the user refused it", "take another approach, or ask the user what they would prefer"
		if reason := strings.TrimSpace(answer.Reason); reason != "" {
			v.Reason += ": " + reason
		}
	}
	if err != nil {
		sh.say("allowed this once, but the rule could not be saved: " + err.Error())
	}
	return v
}

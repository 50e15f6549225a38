package shim

import (
	"cmp"
	"fmt"
	"path/filepath"
	"time"

	"loopsh/gate/action"
	"loopsh/gate/audit"
	"loopsh/gate/review"
	"loopsh/gate/session"
	"loopsh/gate/settings"
	"loopsh/internal/paths"
)

// A logger writes the two records of an action: the audit log, which is for the
// person, and the session's history, which is for the reviewer.
type logger struct {
	audit.Log
	settings *settings.Settings
	session  session.Session
	dir      string
	say      func(string)
}

func (sh *Shell) logger() logger {
	return logger{audit.In(sh.Settings.Places.State), sh.Settings, sh.Session, sh.Dir, sh.options.Say}
}

const cannotWriteHistory = "the session's history cannot be written: "

func cannotLog(err error) *Refusal {
	return &Refusal{
		Reason: "the log cannot be written, and no line runs unlogged: " + err.Error(),
		Hint:   "the user has to make room there, or set XDG_STATE_HOME to a writable folder",
	}
}

// newRow returns the row for an action, without logging it.
func (l logger) newRow(a action.Action, v action.Verdict) audit.Row {
	row := audit.Row{
		ID: audit.NewID(), Time: time.Now(), Session: l.session.ID, Cwd: l.dir, Workspace: l.settings.Places.Root,
		Line: a.Input, Args: a.Args, Mode: l.settings.Mode, Verdict: v, Asked: v.Decision == action.Ask,
	}
	if a.Tool != action.Bash {
		row.Tool = a.Tool
		row.Line = fmt.Sprintf("%s(%s)", a.Tool, a.Input)
	}
	return row
}

// overrule turns a row that was logged as allowed into a denial.
func (l logger) overrule(row *audit.Row, stage action.Stage, reason, hint string) {
	row.Decision, row.Stage, row.Reason, row.Hint = action.Deny, stage, reason, hint
	_ = l.Settle(*row) // it is denied either way, and end reports a log that fails
}

// effect logs what a row did to the files, if there is anything to tell.
func (l logger) effect(row audit.Row) {
	if row.ChangedAnything() || row.Unsaved != "" || row.Undoes != "" {
		_ = l.Change(row) // end, which follows, reports a log that fails
	}
}

// end puts the exit status in the row and the log. The work is done by then, so a failure is only a notice.
func (l logger) end(row *audit.Row, exit int) {
	row.Exit = &exit
	if err := l.End(row.ID, exit); err != nil {
		subjects := map[action.Tool]string{"": "the line's exit status", audit.Undo: "the undo's outcome"}
		l.say(cmp.Or(subjects[row.Tool], "the action's outcome") + " could not be logged: " + err.Error())
	}
}

// addToHistory records a request and its final verdict for the reviewer.
// The history is kept in every mode, since a session's mode can change.
func (l logger) addToHistory(r request, v action.Verdict) error {
	a := r.Action
	attempt := session.Attempt{Tool: a.Tool, Input: a.Input, Text: reviewerText(l.settings.Places, a), Dir: a.Dir}
	switch allowed := v.Decision == action.Allow; {
	case v.Stage == action.ByPerson && allowed:
		attempt.Outcome = session.PersonAllowed
	case v.Stage == action.ByPerson:
		attempt.Outcome = session.PersonRefused
		attempt.Reason = r.refusalReason
	case v.Stage == action.ByReviewer && allowed:
		attempt.Outcome = session.ReviewerAllowed
	case len(v.Reviews) > 0 && v.Reviews[len(v.Reviews)-1].Opinion == action.Blocked:
		attempt.Outcome = session.ReviewerBlocked
	case allowed && a.Tool == action.Read:
		return nil
	case allowed:
		attempt.Outcome = session.Allowed
	default:
		attempt.Outcome = session.Refused
	}
	return l.session.AddAttempt(review.ShortenAttempt(attempt))
}

// reviewerText returns what the reviewer may see of the text that an action writes: nothing, for a sensitive file.
func reviewerText(places paths.Places, a action.Action) string {
	if a.Text != "" && namesSensitiveFile(places, a) {
		return audit.Mask
	}
	return a.Text
}

func namesSensitiveFile(places paths.Places, a action.Action) bool {
	path := places.Absolute(a.Dir, a.Input)
	return places.Sensitive(filepath.Clean(path)) || places.Sensitive(paths.Resolve(path))
}

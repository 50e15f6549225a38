package shim

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"loopsh/gate/action"
	"loopsh/gate/audit"
	"loopsh/gate/session"
	"loopsh/internal/paths"
	"loopsh/sandbox/undo"
)

// This file is the checkpoint and the log for an edit by an agent's own tool. Its row is logged once the edit is known
// to have been tried, since the person may yet refuse it in the agent's dialog.

// editedPaths returns the absolute paths that a call may change. Of an unknown tool's, those are the workspace's files.
func (call ToolCall) editedPaths(places paths.Places) (edited []string) {
	for _, a := range call.Actions {
		if a.Tool != action.Edit || a.Input == "" {
			continue
		}
		path := places.Absolute(a.Dir, a.Input)
		target := paths.Resolve(path)
		if !call.Guessed || (places.InWorkspace(target) && !paths.IsFolder(target)) {
			edited = append(edited, path)
		}
	}
	return edited
}

// editRow returns the row for a call that edits some paths. question is why loopsh had the agent ask, if it did.
func (l logger) editRow(call ToolCall, edited []string, question string) audit.Row {
	const maxNamed = 5
	var names []string
	for _, path := range edited {
		name := l.settings.Places.Display(paths.Resolve(path))
		if !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	if len(names) > maxNamed {
		names = append(names[:maxNamed], fmt.Sprintf("and %d more", len(names)-maxNamed))
	}
	reason := "loopsh left " + call.Name + " to the agent's own permissions"
	v := action.Verdict{Decision: action.Allow, Stage: action.ByAgent, Reason: reason}
	row := l.newRow(action.Action{Tool: action.Edit, Input: strings.Join(names, ", ")}, v)
	return withQuestion(row, question).Redacted()
}

// withQuestion returns an edit's row as it is once the person has said yes to a question, unless that is "".
func withQuestion(row audit.Row, question string) audit.Row {
	if question != "" {
		row.Asked, row.Question = true, question
		row.Stage = action.ByPerson
		row.Reason = "the user allowed it in the agent's dialog: " + question
	}
	return row
}

// beginEdit saves the files that a call may change. v is the verdict so far, which may be to ask. If a file cannot be
// saved, the verdict that it returns asks, whether or not the agent can.
func (sh *Shell) beginEdit(call ToolCall, v action.Verdict) action.Verdict {
	edited := call.editedPaths(sh.Settings.Places)
	if len(edited) == 0 || !sh.Settings.Undo {
		return v
	}
	c := sh.checkpointer()
	row := c.editRow(call, edited, v.Reason)
	note, _ := json.Marshal(row) // it holds only plain values
	edit := undo.Edit{
		Call: undo.Call{Session: row.Session, Key: call.Key}, ID: row.ID, Line: row.Line, Paths: edited,
		Expected: call.Expected, Guessed: call.Guessed, OnlyIfSaved: !call.CanAsk, Note: note,
	}
	var unsaved string
	err := sh.state.prepare(sh.Settings)
	if err == nil {
		unsaved, err = c.store().BeginEdit(edit)
	}
	if err != nil {
		unsaved = "no checkpoint could be taken: " + err.Error()
	}
	if unsaved == "" || call.Guessed {
		return v // an unknown tool may only read the file
	}
	if v.Decision != action.Ask {
		return action.Verdict{Decision: action.Ask, Stage: action.BySandbox, Reason: cannotUndo + unsaved}
	}
	v.Reason += "; " + cannotUndo + unsaved
	return v
}

const cannotUndo = "undo could not take this edit back: "

// FinishTool records and logs what a call has changed, once the agent reports that it has ended.
func (sh *Shell) FinishTool(call ToolCall, failed bool) error {
	if !sh.state.ReportsCalls {
		// If this cannot be stored, the person's edits after a refused call are recorded as doubtful.
		_ = sh.state.update(func(stored *session.State) { stored.ReportsCalls = true })
	}
	edited := call.editedPaths(sh.Settings.Places)
	if len(edited) == 0 && !call.Guessed { // what an unknown tool's input seems to name can change during its call
		return nil
	}
	c := sh.checkpointer()
	row := c.editRow(call, edited, "")
	end := undo.EditEnd{Call: undo.Call{Session: row.Session, Key: call.Key}, ID: row.ID, Failed: failed}
	result, err := undo.EditResult{}, errors.New("undo.enabled is false")
	if sh.Settings.Undo {
		result, err = c.store().FinishEdit(end)
	}
	if call.Guessed && len(result.Change.Files) == 0 {
		return nil
	}
	if failed && errors.Is(err, undo.ErrNoEdit) {
		return nil // loopsh has denied it, and logged that
	}
	if result.Note != nil {
		row = loggedRow(result)
	}
	switch {
	case errors.Is(err, undo.ErrNoEdit), !sh.Settings.Undo:
		row.Unsaved = err.Error()
	case err != nil:
		row.Unsaved = "what it changed could not be recorded: " + err.Error()
	case result.Unsaved != "" && !call.Guessed && !row.Asked:
		row = withQuestion(row, cannotUndo+result.Unsaved)
	}
	if err != nil && !failed {
		c.noteUnsaved(row, "was not recorded: "+row.Unsaved) // so that no undo passes over it
	}
	if result.Change.Mixed {
		row.Reason = result.Change.Caveat
	}
	if result.Late {
		err = c.Settle(row)
	} else {
		err = c.logEdit(row, result.Change)
	}
	if err != nil {
		return fmt.Errorf("the edit could not be logged: %w", err)
	}
	exit := 0
	if failed {
		exit = 1
	}
	c.end(&row, exit)
	return nil
}

// loggedRow returns the row that beginEdit made for an edit, under the id of its change.
func loggedRow(result undo.EditResult) (row audit.Row) {
	_ = json.Unmarshal(result.Note, &row) // the store has checked that it is JSON
	row.ID = result.Change.ID
	row.Unsaved = result.Unsaved
	return row
}

func (c checkpointer) logEdit(row audit.Row, change undo.Change) error {
	if err := c.Add(row); err != nil {
		return err
	}
	c.logChange(&row, change)
	return nil
}

// logLateEdit logs an edit whose end the agent has not reported. Its row has no exit status.
func (c checkpointer) logLateEdit(result undo.EditResult) {
	row := loggedRow(result)
	if result.Change.Mixed {
		row.Stage = action.ByAgent // nothing shows that the person said yes
		row.Reason = result.Change.Caveat
	} else if !row.Asked {
		row.Reason += ", and found its result although the agent did not report it"
	}
	if err := c.logEdit(row, result.Change); err != nil {
		c.say("the edit " + row.ID + " could not be logged: " + err.Error())
	}
}

// HookWorks notes that the agent has called its hook. Its edits then need not be looked for between lines.
func (sh *Shell) HookWorks() {
	if sh.state.UnseenEdits {
		_ = sh.state.update(func(stored *session.State) { stored.UnseenEdits = false }) // the next call tries again
	}
}

// AgentStopped is for when the agent has finished its turn or its session. Calls that it has not reported were
// refused, so what the person then does to their files is not recorded.
func (sh *Shell) AgentStopped() error { return sh.Store().DismissEdits(sh.Session.ID) }

// PersonSpoke records a message from the person, which also shows that the agent's last turn is over.
func (sh *Shell) PersonSpoke(words string) error {
	if sh.state.ReportsCalls {
		_ = sh.AgentStopped() // its open edits are then recorded as doubtful, which is no reason to stop the prompt
	}
	return sh.Session.AddMessage(words)
}

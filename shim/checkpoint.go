package shim

import (
	"strings"

	"loopsh/gate/action"
	"loopsh/gate/audit"
	"loopsh/internal/display"
	"loopsh/internal/paths"
	"loopsh/sandbox"
	"loopsh/sandbox/undo"
)

// A checkpointer saves the files before an action, and logs what the action changed.
type checkpointer struct {
	logger
	// box is the session's sandbox, or nil. unseenEdits is that of the session's state.
	box         *sandbox.Sandbox
	unseenEdits bool
}

func (sh *Shell) checkpointer() checkpointer {
	return checkpointer{logger: sh.logger(), unseenEdits: sh.state.UnseenEdits}
}

func (c checkpointer) store() *undo.Store {
	s := c.settings
	store := undo.Open(s.Places)
	store.Withheld = func(path string) bool {
		return s.Broken != nil || s.Places.Sensitive(path) ||
			s.Deny.For(action.Read).Path(path) != nil || s.Ask.For(action.Read).Path(path) != nil
	}
	store.Recovered = func(change undo.Change) { c.logChange(&audit.Row{ID: change.ID, Line: change.Line}, change) }
	store.RecoveredEdit = c.logLateEdit
	store.Slow = func(files int64) {
		c.say("the line waits while the workspace is saved for undo: " + display.Count(int(files), "file") + " to go")
	}
	if c.box != nil {
		store.Monitor = c.box.Changes
	}
	return store
}

// work returns a row as the store sees it.
func (c checkpointer) work(row audit.Row) undo.Work {
	work := undo.Work{
		ID: row.ID, Line: audit.Redact(row.Line),
		Session: row.Session, Owner: c.session.Owner, UnseenEdits: c.unseenEdits,
		Named: row.Reach.Writes, Granted: writeGrants(row.Verdict), OnlyNamed: row.Tool == action.Edit,
		Visits:   append([]string{paths.Resolve(row.Cwd)}, row.Reach.Reads...),
		Confined: row.Sandboxed && !row.Grants.Writes() && !row.Needs.Has(action.Repo),
	}
	if isUnconfinedLine(row) && !onlyShowsChanges(row.Line) {
		work.Beyond = "ran unconfined"
	}
	work.Repos = row.Reach.Repos
	if len(work.Repos) == 0 && (isUnconfinedLine(row) || row.Needs.Has(action.Repo)) {
		work.Repos = []string{paths.Resolve(row.Cwd)}
	}
	return work
}

func isUnconfinedLine(row audit.Row) bool { return row.Tool == "" && !row.Sandboxed }

// onlyShowsChanges reports whether a line is one call of "loopsh diff". That has
// to run unconfined, and must not stop a bare undo of the change that it shows.
func onlyShowsChanges(line string) bool {
	return strings.HasPrefix(line+" ", "loopsh diff ") && !strings.ContainsAny(line, ";&|<>()$`\n")
}

func writeGrants(v action.Verdict) (granted []string) {
	for _, grant := range v.Grants {
		if grant.Access == action.WriteAccess {
			granted = append(granted, grant.Path)
		}
	}
	return granted
}

// begin takes a checkpoint for an allowed row that may write, or returns nil. unsaved covers all that the row
// could change and that undo has no copy of. That also goes in row.Unsaved, and in the log.
func (c checkpointer) begin(row *audit.Row) (checkpoint *undo.Checkpoint, unsaved []undo.Unsaved) {
	if row.Decision != action.Allow || !mayWrite(*row) {
		return nil, nil
	}
	defer func() { c.effect(*row) }()
	if !c.settings.Undo {
		row.Unsaved = "undo.enabled is false"
		c.noteUnsaved(*row, "ran while undo.enabled was false")
		return nil, nil // the person has chosen to do without
	}
	checkpoint, err := c.store().Begin(c.work(*row))
	if err != nil {
		row.Unsaved = "no checkpoint could be taken: " + err.Error()
		return nil, c.allUnsaved(*row, err)
	}
	row.Unsaved = checkpoint.Shortfall
	return checkpoint, append(checkpoint.Unsaved, c.neverSaved(*row)...)
}

// noteUnsaved marks the place in the history of a row that has no checkpoint.
func (c checkpointer) noteUnsaved(row audit.Row, beyond string) {
	work := c.work(row)
	work.Beyond = beyond
	_ = c.store().NoteUnsaved(work) // the log has it too
}

// mayWrite reports whether a row needs a checkpoint, should it be allowed.
func mayWrite(row audit.Row) bool {
	switch {
	case row.Stage == action.ByPolicy:
		return false // the fixed policy allows only what is known to read
	case row.Tool == "": // a line
		return !row.Reach.ReadOnly
	}
	return row.Tool == action.Edit
}

// finish records what a row has changed since its checkpoint, if it has one.
func (c checkpointer) finish(checkpoint *undo.Checkpoint, row *audit.Row, result sandbox.Result) {
	if checkpoint == nil {
		return
	}
	checkpoint.Jobs = result.Jobs
	change, err := checkpoint.Finish()
	if change.ChangedAnything() {
		c.logChange(row, change)
	} else if err != nil {
		// The checkpoint stays, and the next use of the store tries again.
		row.Unsaved = "what it changed could not be recorded yet: " + err.Error()
		c.effect(*row)
	}
}

// logChange puts the first of a change's files in a row, and logs them.
func (c checkpointer) logChange(row *audit.Row, change undo.Change) {
	for _, f := range change.Files[:min(len(change.Files), audit.MaxChanged)] {
		row.Changed = append(row.Changed, audit.File{Path: f.Name(c.settings.Places), Op: string(f.Op), Lost: f.Lost})
	}
	row.More = len(change.Files) - len(row.Changed)
	row.Repository = change.Repository(c.settings.Places)
	c.effect(*row)
}

package shim

import (
	"loopsh/gate/action"
	"loopsh/gate/audit"
	"loopsh/internal/paths"
	"loopsh/sandbox"
	"loopsh/sandbox/undo"
)

// A checkpointer saves the files before an action, and logs what the action changed.
type checkpointer struct{ logger }

func (c checkpointer) store() *undo.Store {
	s := c.settings
	store := undo.Open(s.Places)
	store.Withheld = func(path string) bool {
		return s.Broken != nil || s.Places.Sensitive(path) ||
			s.Deny.For(action.Read).Path(path) != nil || s.Ask.For(action.Read).Path(path) != nil
	}
	store.Recovered = func(change undo.Change) { c.logChange(&audit.Row{ID: change.ID, Line: change.Line}, change) }
	store.RecoveredEdit = c.logLateEdit
	return store
}

// begin takes a checkpoint for an allowed row that may write, and otherwise
// returns nil. What could not be saved goes in row.Unsaved, and in the log.
func (c checkpointer) begin(row *audit.Row) *undo.Checkpoint {
	if !mayWrite(*row) {
		return nil
	}
	defer func() { c.effect(*row) }()
	if !c.settings.Undo {
		row.Unsaved = "undo.enabled is false"
		return nil
	}
	checkpoint, err := c.store().Begin(undo.Work{
		ID: row.ID, Line: audit.Redact(row.Line), Session: row.Session, Confined: row.Sandboxed && !row.Grants.Writes(),
		Named: row.Reach.Writes, OnlyNamed: row.Tool == action.Edit,
		Visits: append([]string{paths.Resolve(row.Cwd)}, row.Reach.Reads...),
	})
	if err != nil {
		row.Unsaved = "no checkpoint could be taken: " + err.Error()
		return nil
	}
	row.Unsaved = checkpoint.Shortfall
	return checkpoint
}

func mayWrite(row audit.Row) bool {
	switch {
	case row.Decision != action.Allow:
		return false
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
	if result.Jobs {
		checkpoint.JobsUntil = c.session.Owner // background jobs can write until the session ends
	}
	change, err := checkpoint.Finish()
	if len(change.Files) > 0 {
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
	c.effect(*row)
}

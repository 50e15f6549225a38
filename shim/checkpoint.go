package shim

import (
	"context"

	"loopsh/gate"
	"loopsh/gate/action"
	"loopsh/gate/audit"
	"loopsh/sandbox/undo"
)

// checkpoint saves the files before an allowed row that may write, and otherwise
// returns nil. What it could not save it puts in the row, and in the log.
func (sh *Shell) checkpoint(row *audit.Row) *undo.Checkpoint {
	// The fixed policy allows only what is known to read.
	if row.Decision != action.Allow || row.Stage == action.ByPolicy || (row.Tool == "" && row.Reach.ReadOnly) || (row.Tool != "" && row.Tool != action.Edit) {
		return nil
	}
	var point *undo.Checkpoint
	var err error
	work := undo.Work{ID: row.ID, Line: audit.Redact(row.Line), Named: row.Reach.Writes, OnlyNamed: row.Tool == action.Edit, Confined: row.Sandboxed}
	if !sh.Settings.Undo {
		row.Unsaved = "undo.enabled is false"
	} else if point, err = sh.Store().Begin(work); err != nil {
		row.Unsaved = "no checkpoint could be taken: " + err.Error()
	} else {
		row.Unsaved = point.Shortfall
	}
	sh.logEffect(*row)
	return point
}

// finish records what a row has changed since its checkpoint, if it has one.
func (sh *Shell) finish(point *undo.Checkpoint, row *audit.Row) {
	if point == nil {
		return
	}
	change, err := point.Finish()
	if err != nil && len(change.Files) == 0 {
		// The checkpoint stays, and the next use of the store tries again.
		row.Unsaved = "what it changed could not be recorded yet: " + err.Error()
	} else if len(change.Files) == 0 {
		return
	}
	row.Changed, row.More = sh.listed(change)
	sh.logEffect(*row)
}

func (sh *Shell) logEffect(row audit.Row) {
	if len(row.Changed) > 0 || row.Unsaved != "" || row.Undoes != "" {
		_ = audit.In(sh.Settings.Places.State).Change(row) // End, which follows, reports a log that fails
	}
}

// listed returns a change's files as the log has them, and how many more there are.
func (sh *Shell) listed(change undo.Change) (files []audit.File, more int) {
	for _, f := range change.Files[:min(len(change.Files), audit.MaxChanged)] {
		files = append(files, audit.File{Path: f.Name(sh.Settings.Places), Op: string(f.Op), Lost: f.Lost})
	}
	return files, len(change.Files) - len(files)
}

// reconsider judges a line again when its checkpoint has fallen short, as the gate
// had counted on a whole one. It returns the checkpoint to go on with. An error is a *Refusal.
func (sh *Shell) reconsider(ctx context.Context, g gate.Gate, point *undo.Checkpoint, row *audit.Row, call Call) (*undo.Checkpoint, error) {
	if point != nil {
		g.Undo = point.Restorable()
	} else {
		g.Undo = sh.Store().NothingRestorable("could not be saved")
	}
	a := sh.Action(call)
	v := g.Judge(ctx, a)
	if v.Decision == action.Allow {
		return point, nil
	}
	if point != nil {
		point.Drop() // or what the person does while they are asked would count as the line's
	}
	v.Reason += " (" + row.Unsaved + ")"
	log := audit.In(sh.Settings.Places.State)
	row.Verdict = v
	err := log.Settle(*row)
	if err == nil && v.Decision == action.Ask {
		row.Verdict = sh.ask(ctx, *row, call, "")
		err = log.Settle(*row)
	}
	if err == nil {
		err = sh.Note(a, row.Verdict)
	}
	if err != nil {
		return nil, cannotLog(err)
	}
	sh.tellDecided(*row)
	return sh.checkpoint(row), nil
}

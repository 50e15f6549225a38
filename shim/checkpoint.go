package shim

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"loopsh/gate/action"
	"loopsh/gate/audit"
	"loopsh/internal/git"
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

// Store returns the workspace's changes. Its diffs withhold the contents of
// sensitive files and of those that a deny or ask rule keeps from being read.
// Take a change back with Shell.Undo, which logs it.
func (sh *Shell) Store() *undo.Store { return checkpointer{sh.logger()}.store() }

// Undo takes back the change with an id, or with "" the newest, and logs that as
// a row of its own. It is not judged, so only the person may be behind the call.
// See undo.Store.Undo for the errors.
func (sh *Shell) Undo(id string) (undo.Outcome, error) {
	c := checkpointer{sh.logger()}
	store := c.store()
	change, err := store.Change(id)
	if err != nil {
		return undo.Outcome{}, err
	}
	if id == "" && change.Mixed {
		return undo.Outcome{}, fmt.Errorf("nothing was undone, as the newest change may hold your own work: %s. "+
			"Look at its diff, then undo it by its id, %s", change.Caveat, change.ID)
	}
	byPerson := action.Verdict{Decision: action.Allow, Stage: action.ByPerson, Reason: "the user ran it"}
	row := c.newRow(action.Action{Tool: action.Bash, Input: "loopsh undo " + change.ID}, byPerson)
	row.Tool = audit.Undo
	if err := c.Add(row); err != nil {
		return undo.Outcome{}, fmt.Errorf("the log cannot be written, so nothing was undone: %w", err)
	}
	outcome, err := store.Undo(change.ID, undo.Work{ID: row.ID, Line: row.Line})
	if err == nil {
		row.Undoes = change.ID
		c.logChange(&row, outcome.Change)
	}
	exit := 0
	if err != nil || !outcome.Complete() {
		exit = 1
	}
	c.end(&row, exit)
	return outcome, err
}

// OpenAtChanges is Open for a person who wants to see changes. Where no repository
// marks the workspace, it takes the nearest folder upwards that has any.
func OpenAtChanges(ctx context.Context, options Options) (*Shell, error) {
	sh, err := Open(ctx, options)
	if err != nil {
		return nil, err
	}
	places := sh.Settings.Places
	named := options.Workspace != "" || os.Getenv(workspaceVariable) != ""
	if named || sh.Store().Exists() || git.Top(places.Root) != "" {
		return sh, nil
	}
	for ; !paths.Within(places.Root, places.Home); places.Root = filepath.Dir(places.Root) {
		if undo.Open(places).Exists() {
			options.Workspace = places.Root
			return Open(ctx, options)
		}
	}
	return sh, nil
}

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
	"loopsh/sandbox/undo"
)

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

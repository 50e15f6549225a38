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
func (sh *Shell) Store() *undo.Store {
	s := sh.Settings
	store := undo.Open(s.Places)
	store.Withheld = func(path string) bool {
		return s.Broken != nil || s.Places.Sensitive(path) || s.Deny.For(action.Read).Path(path) != nil || s.Ask.For(action.Read).Path(path) != nil
	}
	store.Recovered = func(change undo.Change) {
		row := audit.Row{ID: change.ID, Line: change.Line}
		row.Changed, row.More = sh.listed(change)
		sh.logEffect(row)
	}
	return store
}

// Undo takes back the change with an id, or with "" the newest, and logs that as
// a row of its own. It is not judged, so only the person may be behind the call.
// See undo.Store.Undo for the errors.
func (sh *Shell) Undo(id string) (undo.Outcome, error) {
	store, log := sh.Store(), audit.In(sh.Settings.Places.State)
	change, err := store.Change(id)
	if err != nil {
		return undo.Outcome{}, err
	}
	if id == "" && change.Mixed {
		return undo.Outcome{}, fmt.Errorf("nothing was undone, as the newest change may hold your own work: %s. Look at its diff, then undo it by its id, %s", change.Caveat, change.ID)
	}
	row := sh.newRow("loopsh undo "+change.ID, action.Verdict{Decision: action.Allow, Stage: action.ByPerson, Reason: "the user ran it"})
	row.Tool = audit.Undo
	if err := log.Add(row); err != nil {
		return undo.Outcome{}, fmt.Errorf("the log cannot be written, so nothing was undone: %w", err)
	}
	exit := 1
	outcome, err := store.Undo(change.ID, undo.Work{ID: row.ID, Line: row.Line})
	if err == nil {
		if row.Undoes = change.ID; outcome.Complete() {
			exit = 0
		}
		row.Changed, row.More = sh.listed(outcome.Change)
		sh.logEffect(row)
	}
	if err := log.End(row.ID, exit); err != nil {
		sh.say("the undo's outcome could not be logged: " + err.Error())
	}
	return outcome, err
}

// OpenAtChanges is Open for a person who wants to see changes. With no repository
// to mark the workspace, it takes the nearest folder upwards that has any.
func OpenAtChanges(ctx context.Context, options Options) (*Shell, error) {
	sh, err := Open(ctx, options)
	if err != nil || sh.Store().Exists() || os.Getenv("LOOPSH_WORKSPACE") != "" || git.Top(sh.Settings.Places.Root) != "" {
		return sh, err
	}
	for places := sh.Settings.Places; !paths.Within(places.Root, places.Home); places.Root = filepath.Dir(places.Root) {
		if undo.Open(places).Exists() {
			options.Workspace = places.Root
			return Open(ctx, options)
		}
	}
	return sh, nil
}

package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/urfave/cli/v2"

	"loopsh/gate/action"
	"loopsh/gate/audit"
	"loopsh/internal/about"
	"loopsh/internal/display"
	"loopsh/internal/paths"
	"loopsh/sandbox/undo"
	"loopsh/shim"
)

func undoCommand() *cli.Command {
	return &cli.Command{
		Name:      "undo",
		Usage:     "take back what a line changed; with no id, the newest change that is not yet undone",
		UsageText: "loopsh undo [ID]",
		Description: about.Examples(
			"loopsh undo # the newest change; again for the one before",
			"loopsh undo 630cfad1a3 # one from loopsh diff --list",
		),
		Action: runUndo,
	}
}

func runUndo(c *cli.Context) error {
	id, err := soleArgument(c)
	if err := cmp.Or(err, byThePerson(c)); err != nil {
		return err
	}
	// An empty variable must not undo the newest.
	if c.NArg() == 1 && id == "" {
		return misuse(c, errors.New("the id is empty"))
	}
	shell, err := shim.OpenAtChanges(c.Context, shim.Options{Say: say})
	if err != nil {
		return err
	}
	outcome, err := shell.Undo(id)
	if conflict, ok := errors.AsType[*undo.ConflictError](err); ok {
		next := "keep a copy of what is newer, and put each path back as the line left it; " +
			"loopsh diff " + conflict.ID + " shows the change"
		if len(conflict.Later) > 0 {
			next = "first undo " + strings.Join(conflict.Later, ", then ")
		}
		return &failure{err, next, errorStatus}
	}
	if err != nil {
		return noChange(shell, id, err)
	}
	printOutcome(outcome, shell.Settings.Places)
	if !outcome.Complete() {
		return errors.New("not all of the change could be undone")
	}
	return nil
}

// printOutcome lists what an undo did on stdout, and what it left on stderr.
func printOutcome(outcome undo.Outcome, places paths.Places) {
	const maxListed = 40
	p := display.PaletteFor(os.Stdout)
	files := outcome.Change.Files
	did := "Undid"
	if len(files) == 0 {
		did = "Changed no file, and passed over"
	}
	fmt.Printf("%s %s: %s\n", did, p.Bold(outcome.Undone.ID), display.Printable(title(outcome.Undone)))
	verbs := map[undo.Op]string{
		undo.Added: "brought back", undo.Modified: "restored", undo.Deleted: "removed", undo.Moved: "moved back",
	}
	for _, f := range files[:min(maxListed, len(files))] {
		fmt.Printf("  %s %s\n", p.Dim(fmt.Sprintf("%-12s", verbs[f.Op])), display.Printable(f.Name(places)))
	}
	if len(files) > maxListed {
		fmt.Printf("  and %d more\n", len(files)-maxListed)
	}
	if len(files) > 0 {
		fmt.Println(p.Dim("loopsh undo " + outcome.Change.ID + " takes this back."))
	}
	if outcome.Undone.Caveat != "" {
		say("note: " + outcome.Undone.Caveat)
	}
	for _, f := range outcome.Left {
		say(f.Name(places) + " was left as it is: it " + f.Lost)
	}
}

// title says what made a change.
func title(change undo.Change) string {
	if change.Between {
		return "(between lines)"
	}
	return change.Line
}

// noChange adds what the log knows to the error for an id that the store does not have.
func noChange(shell *shim.Shell, id string, err error) error {
	if !errors.Is(err, undo.ErrNoChange) {
		return err
	}
	places := shell.Settings.Places
	next := "loopsh diff --list shows this workspace's changes"
	switch row, findErr := audit.In(places.State).Find(id); {
	case findErr != nil:
	case row.Workspace != places.Root:
		next = "that line ran in " + row.Workspace + ", so run this there"
	case row.Parent != "":
		next = "that command ran under " + row.Parent + ", which has its changes"
	case len(row.Changed) > 0:
		next = "its checkpoint has been pruned"
	case row.Unsaved != "":
		next = "it was not checkpointed: " + row.Unsaved
	case row.Decision != action.Allow:
		next = "that line did not run"
	case row.Exit == nil:
		next = "that line has not ended"
	default:
		next = "that line changed no file that undo covers"
	}
	return &failure{err, next, errorStatus}
}

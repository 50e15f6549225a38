package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"

	"github.com/mattn/go-isatty"
	"github.com/urfave/cli/v2"

	"loopsh/internal/about"
	"loopsh/internal/display"
	"loopsh/internal/paths"
	"loopsh/sandbox/undo"
	"loopsh/shim"
)

func undoCommand() *cli.Command {
	return &cli.Command{
		Name:      "undo",
		Usage:     "take back what a line or a session changed; by default, the newest change that is not undone",
		UsageText: "loopsh undo [--dry-run] [--force] " + selectionUsage,
		Description: about.Examples(
			"loopsh undo # the newest change; again for the one before",
			"loopsh undo 630cfad1a3 # one from loopsh diff --list",
			"loopsh undo --since 20m --dry-run # what going back twenty minutes would do",
			"loopsh undo --session fix-login -- src # what one session did to one folder",
		),
		Flags: append(selectionFlags(),
			about.Switch("dry-run", "show what would be undone, and change nothing"),
			about.Switch("force", "replace files that have changed since, and leave what cannot be restored"),
		),
		Action: runUndo,
	}
}

func runUndo(c *cli.Context) error {
	sel, err := selectionOf(c)
	if err := cmp.Or(err, byThePerson(c)); err != nil {
		return err
	}
	shell, err := shim.OpenAtChanges(c.Context, shim.Options{Say: say})
	if err != nil {
		return err
	}
	options := undo.Options{DryRun: c.Bool("dry-run"), Force: c.Bool("force")}
	outcome, err := shell.Undo(sel, options, func(planned undo.Outcome) error { return warnIfPushed(planned, options) })
	if advice := undo.Advice(err); advice != "" {
		return &failure{err, advice, errorStatus}
	}
	if err != nil {
		return noChange(shell, sel, err)
	}
	printOutcome(outcome, sel, options, shell.Settings.Places)
	if !outcome.Complete() {
		return errors.New("not all of it can be undone")
	}
	return nil
}

// warnIfPushed says which pushed commits an undo takes back. On a terminal, the person then has to agree.
func warnIfPushed(planned undo.Outcome, options undo.Options) error {
	if len(planned.Pushed) == 0 {
		return nil
	}
	for _, sentence := range planned.Pushed {
		say("warning: " + sentence)
	}
	say("the remote keeps what was pushed, so the branch will differ from it; git revert would not have that effect")
	asks := !options.DryRun && !options.Force && isatty.IsTerminal(os.Stdin.Fd())
	if asks && !agreed("Undo it all the same?") {
		return errors.New("nothing was undone")
	}
	return nil
}

// printOutcome lists what an undo did on stdout, and what it left on stderr.
func printOutcome(outcome undo.Outcome, sel undo.Selection, options undo.Options, places paths.Places) {
	p := display.PaletteFor(os.Stdout)
	files := outcome.Change.Files
	changedAny := outcome.Change.ChangedAnything()
	did, maxListed := "Undid", 40
	verbs := map[undo.Op]string{
		undo.Added: "brought back", undo.Modified: "restored", undo.Deleted: "removed", undo.Moved: "moved back",
	}
	switch {
	case options.DryRun:
		did, maxListed = "Would undo", len(files)
		verbs = map[undo.Op]string{
			undo.Added: "bring back", undo.Modified: "restore", undo.Deleted: "remove", undo.Moved: "move back",
		}
	case !changedAny:
		did = "Changed nothing, and passed over"
	case !outcome.Complete():
		did = "Undid part of"
	}
	name, madeBy := heading(outcome.Undone, sel)
	fmt.Printf("%s %s: %s\n", did, p.Bold(name), display.Printable(madeBy))
	for _, sentence := range outcome.Change.Repository(places) {
		fmt.Printf("  %s %s\n", p.Dim(fmt.Sprintf("%-12s", "git")), sentence)
	}
	for _, f := range files[:min(maxListed, len(files))] {
		fmt.Printf("  %s %s\n", p.Dim(fmt.Sprintf("%-12s", verbs[f.Op])), display.Printable(f.Name(places)))
	}
	if len(files) > maxListed {
		fmt.Printf("  and %d more\n", len(files)-maxListed)
	}
	if changedAny && !options.DryRun {
		fmt.Println(p.Dim("loopsh undo " + outcome.Change.ID + " takes this back."))
	}
	for _, note := range outcome.Notes {
		say("note: " + note)
	}
	for _, reason := range outcome.Shortfalls {
		say("not undone: " + reason)
	}
}

package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/mattn/go-isatty"
	"github.com/urfave/cli/v2"

	"loopsh/internal/about"
	"loopsh/internal/display"
	"loopsh/internal/paths"
	"loopsh/sandbox/undo"
	"loopsh/shim"
)

func diffCommand() *cli.Command {
	return &cli.Command{
		Name:      "diff",
		Usage:     "show what a line changed; with no id, the newest change that is not yet undone",
		UsageText: "loopsh diff [--stat] [ID]\nloopsh diff --list",
		Description: about.Examples(
			"loopsh diff # the newest change, as a patch",
			"loopsh diff --list # every change, with its id",
			"loopsh diff --stat 630cfad1a3 # the files of one",
		),
		Flags: []cli.Flag{
			about.Switch("stat", "count the changed lines of each file"),
			about.Switch("list", "list this workspace's changes, newest first"),
		},
		Action: showDiff,
	}
}

func showDiff(c *cli.Context) error {
	id, err := soleArgument(c)
	if err != nil {
		return err
	}
	if c.Args().Present() && c.Bool("list") {
		return unexpected(c, id)
	}
	if shim.Confined() {
		hidden := errors.New("checkpoints are hidden from a confined line")
		return &failure{hidden, "send loopsh diff as a line of its own", errorStatus}
	}
	shell, err := shim.OpenAtChanges(c.Context, shim.Options{Say: say})
	if err != nil {
		return err
	}
	store := shell.Store()
	if c.Bool("list") {
		return listChanges(store)
	}
	change, err := store.Change(id)
	if err != nil {
		return noChange(shell, id, err)
	}
	out := bufio.NewWriter(os.Stdout)
	style := undo.PatchStyle{Palette: display.PaletteFor(os.Stdout), Terminal: isatty.IsTerminal(os.Stdout.Fd())}
	heading := style.Yellow("change "+change.ID) + " " + style.Dim(when(change.Time))
	fmt.Fprintf(out, "%s  %s%s\n", heading, display.Printable(title(change)), undoneBy(change))
	if c.Bool("stat") {
		printDiffStat(out, shell, change, style)
	} else {
		for text := range store.Patch(change, style) {
			fmt.Fprint(out, text)
		}
	}
	return out.Flush()
}

// printDiffStat prints a line for each file of a change, and the totals.
func printDiffStat(out io.Writer, shell *shim.Shell, change undo.Change, style undo.PatchStyle) {
	if change.Caveat != "" {
		fmt.Fprint(out, style.Note(change.Caveat))
	}
	places := shell.Settings.Places
	var added, removed int
	for d := range shell.Store().Diff(change) {
		added += d.Added
		removed += d.Removed
		name := display.Printable(d.Name(places))
		fmt.Fprintf(out, "%s %s | %s\n", d.Op.Abbrev(), name, diffSummary(d, places, style.Palette))
	}
	fmt.Fprintf(out, "%s changed, %s(+), %s(-)\n",
		display.Count(len(change.Files), "file"), display.Count(added, "insertion"), display.Count(removed, "deletion"))
}

// diffSummary returns the counts of a file's changed lines, or says what happened to it if there are none to count.
func diffSummary(d undo.FileDiff, places paths.Places, p display.Palette) string {
	switch {
	case d.From != "":
		return p.Dim("from " + display.Printable(places.Display(d.From)))
	case d.Lost != "":
		return p.Yellow(display.Printable(d.Lost) + ", so undo cannot restore it")
	case d.Note != "":
		return p.Dim(display.Printable(d.Note))
	case d.Hunks == "" && d.Folder && d.Op != undo.Modified:
		return p.Dim("folder")
	case d.Hunks == "" && d.Op == undo.Modified:
		return p.Dim(fmt.Sprintf("mode %06o to %06o", d.OldMode, d.NewMode))
	}
	return p.Green(fmt.Sprintf("+%d", d.Added)) + " " + p.Red(fmt.Sprintf("-%d", d.Removed))
}

func undoneBy(change undo.Change) string {
	if change.UndoneBy == "" {
		return ""
	}
	return "  (undone by " + change.UndoneBy + ")"
}

func listChanges(store *undo.Store) error {
	changes, err := store.Changes()
	if err == nil && len(changes) == 0 {
		say("no change is recorded in this workspace")
	}
	const otherColumns = 38 // their width, with the spaces between them
	t := newTable()
	for _, change := range changes {
		undone := undoneBy(change)
		files := display.Count(len(change.Files), "file")
		line := t.fit(title(change), otherColumns+len(undone))
		fmt.Printf("%-12s  %-10s  %10s  %s%s\n", when(change.Time), change.ID, files, line, t.Dim(undone))
	}
	return err
}

package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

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
		Usage:     "show what a line or a session changed; by default, the newest change that is not undone",
		UsageText: "loopsh diff [--stat] " + selectionUsage + "\nloopsh diff --list [--since ID|TIME | --session NAME]",
		Description: about.Examples(
			"loopsh diff # the newest change, as a patch",
			"loopsh diff --list # every change, with its id and session",
			"loopsh diff --stat 630cfad1a3 # the files of one",
			"loopsh diff --session fix-login # the sum of one session's changes",
			"loopsh diff --since 1h -- src # the last hour's, in one folder",
		),
		Flags: append(selectionFlags(),
			about.Switch("stat", "count the changed lines of each file"),
			about.Switch("list", "list the changes, newest first"),
		),
		Action: showDiff,
	}
}

func showDiff(c *cli.Context) error {
	sel, err := selectionOf(c)
	if err != nil {
		return err
	}
	if c.Bool("list") && !sel.IsRange() && c.Args().Present() {
		return unexpected(c, c.Args().First())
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
	if c.Bool("list") && !sel.IsRange() {
		changes, err := store.Changes()
		if err == nil {
			listChanges(changes)
		}
		return err
	}
	change, err := shell.Select(sel)
	if err != nil {
		return noChange(shell, sel, err)
	}
	if c.Bool("list") {
		changes := slices.Concat(change.Parts, change.LeftOut)
		slices.SortFunc(changes, func(a, b undo.Change) int { return b.Time.Compare(a.Time) })
		listChanges(changes)
		return nil
	}
	out := bufio.NewWriter(os.Stdout)
	style := undo.PatchStyle{Palette: display.PaletteFor(os.Stdout), Terminal: isatty.IsTerminal(os.Stdout.Fd())}
	name, madeBy := heading(change, sel)
	if change.ID != "" {
		name = style.Yellow("change "+name) + " " + style.Dim(when(change.Time))
	} else {
		name = style.Yellow(name)
	}
	fmt.Fprintf(out, "%s  %s%s\n", name, display.Printable(madeBy), undoneBy(change))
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
	store, places := shell.Store(), shell.Settings.Places
	for _, remark := range store.Remarks(change) {
		fmt.Fprint(out, style.Note(remark))
	}
	var files, added, removed int
	for d := range store.Diff(change) {
		files++
		added += d.Added
		removed += d.Removed
		name := display.Printable(d.Name(places))
		fmt.Fprintf(out, "%s %s | %s\n", d.Op.Abbrev(), name, diffSummary(d, places, style.Palette))
	}
	fmt.Fprintf(out, "%s changed, %s(+), %s(-)\n",
		display.Count(files, "file"), display.Count(added, "insertion"), display.Count(removed, "deletion"))
}

// diffSummary returns the counts of a file's changed lines, or says what happened to it if there are none to count.
func diffSummary(d undo.FileDiff, places paths.Places, p display.Palette) string {
	counts := p.Green(fmt.Sprintf("+%d", d.Added)) + " " + p.Red(fmt.Sprintf("-%d", d.Removed))
	switch {
	case d.From != "" && d.Hunks != "":
		return counts + p.Dim(" from "+display.Printable(places.Display(d.From)))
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
	return counts
}

func undoneBy(change undo.Change) string {
	if change.UndoneBy == "" {
		return ""
	}
	return "  (undone by " + change.UndoneBy + ")"
}

func listChanges(changes []undo.Change) {
	if len(changes) == 0 {
		say("no change is recorded in this workspace")
	}
	const otherColumns = 52 // their width, with the spaces between them
	t := newTable()
	for _, change := range changes {
		undone := undoneBy(change)
		files := display.Count(len(change.Files), "file")
		if len(change.Files) == 0 && change.ChangedAnything() {
			files = "git only"
		}
		session := t.Dim(fmt.Sprintf("%-12.12s", display.Printable(change.Session)))
		line := t.fit(title(change), otherColumns+len(undone))
		fmt.Printf("%-12s  %-10s  %10s  %s  %s%s\n", when(change.Time), change.ID, files, session, line, t.Dim(undone))
	}
}

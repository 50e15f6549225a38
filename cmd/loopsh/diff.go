package main

import (
	"bufio"
	"errors"
	"fmt"
	"os"

	"github.com/mattn/go-isatty"
	"github.com/urfave/cli/v2"

	"loopsh/internal/about"
	"loopsh/internal/display"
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
		return &failure{errors.New("checkpoints are hidden from a confined line"), "send loopsh diff as a line of its own", errorStatus}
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
	p := patch{out, display.PaletteFor(os.Stdout), shell.Settings.Places, isatty.IsTerminal(os.Stdout.Fd())}
	fmt.Fprintf(out, "%s %s  %s%s\n", p.Yellow("change "+change.ID), p.Dim(when(change.Time)), display.Printable(title(change)), undoneBy(change))
	if change.Caveat != "" {
		p.note(change.Caveat)
	}
	var added, removed int
	stat := c.Bool("stat")
	for d := range store.Diff(change) {
		if added, removed = added+d.Added, removed+d.Removed; stat {
			p.stat(d)
		} else {
			p.file(d)
		}
	}
	if stat {
		fmt.Fprintf(out, "%s changed, %s(+), %s(-)\n", display.Count(len(change.Files), "file"), display.Count(added, "insertion"), display.Count(removed, "deletion"))
	}
	return out.Flush()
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
	t := newTable()
	for _, change := range changes {
		undone := undoneBy(change)
		fmt.Printf("%-12s  %-10s  %10s  %s%s\n", when(change.Time), change.ID, display.Count(len(change.Files), "file"), t.fit(title(change), 38+len(undone)), t.Dim(undone))
	}
	return err
}

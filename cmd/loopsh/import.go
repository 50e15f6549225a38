package main

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/urfave/cli/v2"

	"loopsh/gate/settings"
	"loopsh/install"
	"loopsh/internal/about"
	"loopsh/internal/display"
	"loopsh/shim"
)

func importCommand() *cli.Command {
	return &cli.Command{
		Name:      "import",
		Usage:     "copy Claude Code's permissions, and say what does not carry",
		UsageText: "loopsh import [--dry-run] claude",
		ArgsUsage: "claude",
		Description: about.Examples(
			"loopsh import --dry-run claude # show what would be copied",
			"loopsh import claude # copy it",
		),
		Flags:  []cli.Flag{dryRunFlag()},
		Action: importClaude,
	}
}

func importClaude(c *cli.Context) error {
	if from, err := soleArgument(c); err != nil {
		return err
	} else if from != "claude" {
		return misuse(c, errors.New("import needs the agent to copy from, and knows only claude"))
	}
	if err := byThePerson(c); err != nil {
		return err
	}
	shell, err := shim.Open(c.Context, shim.Options{Say: say})
	if err != nil {
		return err
	}
	places := shell.Settings.Places
	plan, err := install.ImportClaude(c.Context, places)
	if errors.Is(err, install.ErrNothingToImport) {
		fmt.Println("Nothing to import: " + err.Error() + ".")
		return nil
	} else if err != nil {
		return &failure{err, "mend that first: nothing was imported", errorStatus}
	}
	if err := showAndApply(c, places, &plan.Plan, false); err != nil {
		return err
	}
	local := filepath.Join(places.Root, settings.LocalFile)
	isLocal := func(change install.Change) bool { return change.Path == local }
	if !c.Bool("dry-run") && slices.ContainsFunc(plan.Changes, isLocal) {
		if err := settings.Save(places, settings.Grant{}); err != nil { // which keeps the file out of git
			return err
		}
	}
	printNotes("To keep the meaning:", plan.Adapted)
	printNotes("Not carried over:", plan.Notes)
	reloaded, err := shim.Open(c.Context, shim.Options{Say: say})
	if err == nil && len(reloaded.Settings.Waiting) > 0 {
		fmt.Println("\nWhat the project's file allows, and its mode, count once you run: loopsh trust")
	}
	return err
}

func printNotes(title string, notes []string) {
	if len(notes) > 0 {
		fmt.Println("\n" + title)
	}
	for _, note := range notes {
		fmt.Println("  " + display.Printable(note))
	}
}

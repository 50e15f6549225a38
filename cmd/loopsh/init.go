package main

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/mattn/go-isatty"
	"github.com/urfave/cli/v2"

	"loopsh/gate/ask"
	"loopsh/gate/settings"
	"loopsh/install"
	"loopsh/internal/about"
	"loopsh/internal/display"
	"loopsh/shim"
)

const userFile = "~/" + settings.UserFile

func initCommand() *cli.Command {
	return &cli.Command{
		Name:      "init",
		Usage:     "answer a few questions, so that everyday git, gh and installs need not ask",
		UsageText: "loopsh init [--yes | --dry-run]",
		Description: about.Examples(
			"loopsh init # each question shows what it adds to "+userFile,
			"loopsh init --dry-run # show the recommended answers",
			"loopsh init --yes # take them",
		),
		Flags:  []cli.Flag{about.Switch("yes", "take the recommended answers", "y"), dryRunFlag()},
		Before: noArguments,
		Action: withShell(initSettings),
	}
}

func initSettings(c *cli.Context, shell *shim.Shell) error {
	if err := byThePerson(c); err != nil {
		return err
	}
	dryRun := c.Bool("dry-run")
	asks := !dryRun && !c.Bool("yes")
	if asks && !atTerminal() {
		const next = "loopsh init --dry-run shows the recommended answers, and loopsh init --yes takes them"
		return &failure{errors.New("init needs a terminal to ask its questions"), next, errorStatus}
	}
	g, unavailable := shell.Gate()
	setup, err := install.NewSetup(c.Context, g)
	if err == nil && asks {
		fmt.Print("Enter takes the recommended answer. Nothing is written until the end, and Ctrl-C cancels.\n\n")
	}
	if err == nil {
		err = setup.Run(c.Context, func(step install.Step) (bool, error) { return answerStep(step, asks) })
	}
	if err == nil && !dryRun {
		err = setup.Save(c.Context)
	}
	switch {
	case errors.Is(err, ask.ErrCancelled):
		return errors.New("cancelled: nothing was written")
	case err != nil:
		return &failure{err, "mend that, and run loopsh init again: nothing was written", errorStatus}
	case !setup.Changes():
		fmt.Println("Nothing to change in " + userFile + ".")
	case dryRun:
		fmt.Println("Nothing was changed. loopsh init --yes adds this to " + userFile + ".")
	default:
		fmt.Println("Saved in " + userFile + ". To see what is in force, run: loopsh permissions")
	}
	if unavailable != nil {
		say("git, gh and installs will still ask, because the sandbox is unavailable: " + unavailable.Error())
		hint("loopsh doctor says how to mend that")
	}
	return nil
}

func atTerminal() bool { return isatty.IsTerminal(os.Stdin.Fd()) && isatty.IsTerminal(os.Stdout.Fd()) }

// answerStep shows a step, and returns the person's answer if asks is set, or else the recommended one.
func answerStep(step install.Step, asks bool) (yes bool, err error) {
	p := display.PaletteFor(os.Stdout)
	recommended := step.Decided == ""
	fmt.Println(p.Bold(display.Printable(step.Title)))
	defer fmt.Println()
	offered := len(step.Amendments) > 0 && (asks || recommended)
	if offered {
		fmt.Println("  " + strings.ReplaceAll(step.About, "\n", "\n  "))
		fmt.Println(p.Dim("  Adds to " + userFile + ":"))
		printAmendments(step.Amendments, p)
	}
	if offered || recommended {
		for _, note := range step.Notes {
			fmt.Println("  " + p.Yellow(display.Printable(note)))
		}
	}
	switch {
	case len(step.Amendments) == 0:
		fmt.Println("  Nothing to add.")
	case !offered:
		fmt.Println("  Left as it is: " + step.Decided + ". To change that, run loopsh init in a terminal.")
	case !asks:
		return true, nil
	default:
		if !recommended {
			fmt.Println("  Note that " + step.Decided + ".")
		}
		return ask.Confirm(step.Question, recommended)
	}
	return false, nil
}

// printAmendments shows each key once, with all of its new values.
func printAmendments(amendments []settings.Amendment, p display.Palette) {
	const width = 88
	var keys []string
	for _, a := range amendments {
		if !slices.Contains(keys, a.Key) {
			keys = append(keys, a.Key)
		}
	}
	for _, key := range keys {
		row, separator := "    "+key, ":"
		for _, a := range amendments {
			if a.Key != key {
				continue
			}
			row, separator = row+separator, ","
			if len(row)+len(a.Value) > width {
				fmt.Println(p.Green(row))
				row = "     "
			}
			row += " " + display.Printable(string(a.Value))
		}
		fmt.Println(p.Green(row))
	}
}

// initPointer returns the sentence that tells the person of init, or "" if this command has done so before.
func initPointer(c *cli.Context, s *settings.Settings) string {
	if shim.InsideLine() || !install.PointsToInit(s, c.Command.Name) {
		return ""
	}
	return "to be asked less about everyday git, gh and installs, run: loopsh init"
}

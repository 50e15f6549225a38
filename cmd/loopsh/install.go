package main

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/mattn/go-isatty"
	"github.com/urfave/cli/v2"

	"loopsh/gate/ask"
	"loopsh/install"
	"loopsh/internal/about"
	"loopsh/internal/display"
	"loopsh/internal/paths"
	"loopsh/shim"
)

func installCommand() *cli.Command {
	const usage = "make the shim folder and, given an agent, set it up for good"
	return planCommand("install", usage, install.Install, about.Examples(
		"loopsh install --dry-run claude # show the change to its settings",
		"loopsh install --yes claude # make it",
	))
}

func uninstallCommand() *cli.Command {
	const usage = "take back one agent's set-up, or all that install did"
	return planCommand("uninstall", usage, install.Uninstall, about.Examples(
		"loopsh uninstall claude # restore its settings",
		"loopsh uninstall --yes # take everything back, without asking",
	))
}

func dryRunFlag() cli.Flag {
	return about.Switch("dry-run", "show the change, and do not make it", "n")
}

// A planner is install.Install or install.Uninstall.
type planner func(places paths.Places, agent string) (*install.Plan, error)

// planCommand returns a command that shows a plan for an agent, and then carries it out.
func planCommand(name, usage string, plan planner, examples string) *cli.Command {
	return &cli.Command{
		Name: name, Usage: usage, ArgsUsage: "AGENT", Description: examples,
		UsageText: "loopsh " + name + " [--yes | --dry-run] [" + strings.Join(install.Agents(), "|") + "]",
		Flags:     []cli.Flag{about.Switch("yes", "change the agent's settings without asking", "y"), dryRunFlag()},
		Action: func(c *cli.Context) error {
			agent, err := soleArgument(c)
			if err != nil {
				return err
			}
			if agent != "" && !slices.Contains(install.Agents(), agent) {
				return misuse(c, fmt.Errorf("unknown agent %q: use %s", agent, strings.Join(install.Agents(), ", ")))
			}
			places, err := shim.Places()
			if err != nil {
				return err
			}
			p, err := plan(places, agent)
			if err == nil {
				err = showAndApply(c, places, p, !c.Bool("yes"))
			}
			if err != nil {
				return err
			}
			for _, note := range p.Notes {
				fmt.Println("Note: " + display.Printable(note))
			}
			return nil
		},
	}
}

// showAndApply shows a plan and applies it. With confirm, the person has to agree to
// a change outside loopsh's own folder.
func showAndApply(c *cli.Context, places paths.Places, plan *install.Plan, confirm bool) error {
	for _, change := range plan.Changes {
		showChange(places, change, display.PaletteFor(os.Stdout))
	}
	outcome := "Done."
	if len(plan.Changes) == 0 {
		outcome = "Nothing to change."
	} else if c.Bool("dry-run") {
		outcome = "Nothing was changed."
	}
	if !c.Bool("dry-run") {
		isTheirs := func(change install.Change) bool { return !paths.Within(places.State, change.Path) }
		if confirm && slices.ContainsFunc(plan.Changes, isTheirs) && !agreed("Make these changes?") {
			return &failure{errors.New("nothing was changed"), "answer y at a terminal, or add --yes", errorStatus}
		}
		if err := plan.Apply(); err != nil {
			return err
		}
	}
	fmt.Println(outcome)
	return nil
}

// agreed asks a question on the terminal. Without one, the answer is no.
func agreed(question string) bool {
	if !isatty.IsTerminal(os.Stdin.Fd()) {
		return false
	}
	yes, err := ask.Confirm(question, false)
	return yes && err == nil
}

// showChange names a file and, unless it is loopsh's own, shows the lines that change.
func showChange(places paths.Places, change install.Change, p display.Palette) {
	verb := "change"
	if change.Before == nil {
		verb = "create"
	} else if change.After == nil {
		verb = "remove"
	}
	fmt.Println(p.Bold(verb), display.Printable(places.Display(change.Path)))
	if paths.Within(places.State, change.Path) || bytes.Equal(change.Before, change.After) {
		return
	}
	for line := range strings.Lines(display.Hunks(string(change.Before), string(change.After))) {
		text := display.Printable(strings.ReplaceAll(strings.TrimRight(line, "\r\n"), "\t", "    "))
		switch line[0] {
		case '+':
			fmt.Println("  " + p.Green(text))
		case '-':
			fmt.Println("  " + p.Red(text))
		case ' ':
			fmt.Println("  " + p.Dim(text))
		}
	}
}

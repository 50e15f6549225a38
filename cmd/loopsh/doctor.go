package main

import (
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/urfave/cli/v2"

	"loopsh/install"
	"loopsh/internal/about"
	"loopsh/internal/display"
	"loopsh/shim"
)

func doctorCommand() *cli.Command {
	return &cli.Command{
		Name:        "doctor",
		Usage:       "check the sandbox, the agents and the settings, and say how to mend each fault",
		UsageText:   "loopsh doctor [--json]",
		Description: about.Examples("loopsh doctor # exits 1 if a check fails"),
		Flags:       []cli.Flag{about.Switch("json", "print the findings as JSON")},
		Before:      noArguments,
		Action:      withShell(doctor),
	}
}

func doctor(c *cli.Context, shell *shim.Shell) (err error) {
	findings := install.Doctor(c.Context, shell.Settings)
	if c.Bool("json") {
		err = jsonLines(os.Stdout).Encode(findings)
	} else {
		printFindings(findings, display.PaletteFor(os.Stdout))
		if pointer := initPointer(c, shell.Settings); pointer != "" {
			fmt.Println("\nNote: " + pointer)
		}
	}
	if err == nil && slices.ContainsFunc(findings, func(f install.Finding) bool { return f.Level == install.Fail }) {
		return errors.New("some checks failed")
	}
	return err
}

func printFindings(findings []install.Finding, p display.Palette) {
	colours := map[install.Level]func(string) string{install.OK: p.Green, install.Warn: p.Yellow, install.Fail: p.Red}
	for _, f := range findings {
		fmt.Printf("%s  %-8s  %s\n", colours[f.Level](fmt.Sprintf("%-4s", f.Level)), f.Topic, display.Printable(f.Text))
		label := "fix:"
		if f.Level == install.OK {
			label = "use:"
		}
		if f.Fix != "" {
			fmt.Printf("%16s%s %s\n", "", p.Dim(label), display.Printable(f.Fix))
		}
	}
}

package main

import (
	"cmp"
	"fmt"
	"os"
	"strings"
	"text/tabwriter"

	"github.com/urfave/cli/v2"

	"loopsh/gate/settings"
	"loopsh/internal/about"
	"loopsh/internal/display"
	"loopsh/shim"
)

func permissionsCommand() *cli.Command {
	return &cli.Command{
		Name:        "permissions",
		Usage:       "list the rules and settings in force, with the file that each comes from",
		UsageText:   "loopsh permissions [--json]",
		Description: about.Examples("loopsh permissions # with what waits for trust, and any warnings"),
		Flags:       []cli.Flag{about.Switch("json", "print them as JSON")},
		Before:      noArguments,
		Action:      withShell(permissions),
	}
}

func trustCommand() *cli.Command {
	return &cli.Command{
		Name:      "trust",
		Usage:     "let the project's settings widen permissions, until those entries change",
		UsageText: "loopsh trust",
		Description: about.Examples(
			"loopsh permissions # first read what the project asks for",
			"loopsh trust # then let it count",
		),
		Before: func(c *cli.Context) error { return cmp.Or(noArguments(c), byThePerson(c)) },
		Action: withShell(trust),
	}
}

func permissions(c *cli.Context, shell *shim.Shell) (err error) {
	if c.Bool("json") {
		err = jsonLines(os.Stdout).Encode(shell.Settings.Report())
	} else {
		err = printReport(shell.Settings.Report(), display.PaletteFor(os.Stdout))
	}
	if err == nil && shell.Settings.Broken != nil {
		return &failure{shell.Settings.Broken, "nothing is allowed unasked until that is mended", errorStatus}
	}
	return err
}

func printReport(r settings.Report, p display.Palette) error {
	out := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintf(out, "%s %s, in %s mode\n", p.Bold("Workspace"), display.Printable(r.Workspace), r.Mode)
	fmt.Fprintf(out, "\n%s\n", p.Bold("Rules, in the order they are tried"))
	for _, rule := range r.Rules {
		printSetting(out, p, coloured(p, rule.Decision, string(rule.Decision)), rule.Rule, rule.Source)
	}
	if len(r.Rules) == 0 {
		fmt.Fprintln(out, "  none")
	}
	printEntries(out, p, "Other settings", r.Settings)
	printEntries(out, p, "Waiting for loopsh trust", r.Waiting)
	if len(r.Warnings) > 0 {
		fmt.Fprintf(out, "\n%s\n", p.Bold("Warnings"))
	}
	for _, warning := range r.Warnings {
		fmt.Fprintf(out, "  %s\n", p.Yellow(display.Printable(warning)))
	}
	return out.Flush()
}

func printEntries(out *tabwriter.Writer, p display.Palette, title string, entries []settings.Entry) {
	if len(entries) > 0 {
		fmt.Fprintf(out, "\n%s\n", p.Bold(title))
	}
	for _, e := range entries {
		printSetting(out, p, strings.TrimPrefix(e.Key, "permissions."), e.Value, e.Source)
	}
}

func printSetting(out *tabwriter.Writer, p display.Palette, label, value, source string) {
	fmt.Fprintf(out, "  %s\t%s\t%s\n", label, display.Printable(value), p.Dim(display.Printable(source)))
}

func trust(_ *cli.Context, shell *shim.Shell) error {
	s := shell.Settings
	if s.Broken != nil {
		return &failure{s.Broken, "mend that first: nothing was trusted", errorStatus}
	}
	out := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	root := display.Printable(s.Places.Root)
	if len(s.Waiting) == 0 {
		fmt.Fprintf(out, "Nothing in %s is waiting for trust.\n", root)
		return out.Flush()
	}
	if err := s.Trust(); err != nil {
		return fmt.Errorf("the trust cannot be recorded: %w", err)
	}
	fmt.Fprintf(out, "Trusted the settings of %s.\n", root)
	printEntries(out, display.PaletteFor(os.Stdout), "These now count, until any of them changes", s.Waiting)
	return out.Flush()
}

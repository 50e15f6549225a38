//go:build manual

package main

import (
	"github.com/urfave/cli/v2"

	"loopsh/install"
	"loopsh/packaging/manual"
)

// Built with this tag, the program only writes its man pages and completions.
func init() {
	a := app()
	a.Setup()
	manual.Program{
		Root: &cli.Command{
			Name: a.Name, Usage: a.Usage, UsageText: a.UsageText, ArgsUsage: a.ArgsUsage,
			Description: a.Description, Flags: a.Flags, Subcommands: a.Commands,
		},
		Values: map[string][]string{"AGENT": install.Agents(), "DECISION": decisions},
		Schema: "gate/settings/settings.schema.json",
	}.Main()
}

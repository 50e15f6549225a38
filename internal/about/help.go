package about

import (
	"strings"

	"github.com/urfave/cli/v2"

	"loopsh/gate/action"
)

// Layout is urfave/cli's template for --help. It serves a program and a command alike.
const Layout = `{{.HelpName}}: {{.Usage}}

Usage:
  {{wrap .UsageText 2}}
{{with .VisibleCommands}}
Commands:{{range .}}
  {{.Name}}	{{.Usage}}{{end}}
{{end}}
Options:{{range .VisibleFlags}}
  {{.}}{{end}}

Examples:
  {{wrap .Description 2}}
`

// Examples returns the Description of a command, which holds nothing else. Each
// example is a shell line, then " # " and what it does. Tests run them.
func Examples(lines ...string) string {
	return strings.ReplaceAll(strings.Join(lines, "\n"), " # ", "\t# ")
}

// Switch returns an option that takes no value.
func Switch(name, usage string, aliases ...string) *cli.BoolFlag {
	return &cli.BoolFlag{Name: name, Aliases: aliases, Usage: usage, DisableDefaultText: true}
}

// Modes names every mode, for the text of an option.
func Modes() string {
	var names []string
	for _, mode := range action.Modes() {
		names = append(names, string(mode))
	}
	return strings.Join(names[:len(names)-1], ", ") + " or " + names[len(names)-1]
}

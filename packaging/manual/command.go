package manual

import (
	"slices"
	"strings"

	"github.com/urfave/cli/v2"
)

// A command is a program or one of its subcommands, as a reader sees it.
type command struct {
	// Path is the words that call it.
	Path, Summary string
	Usage         []string
	Options       []option
	Examples      []example

	operands    string
	subcommands []word
}

type option struct {
	// Names have their dashes. Placeholder is empty if the option takes no value.
	Names              []string
	Placeholder, Usage string
}

type example struct{ Line, Remark string }

// describe returns c, and then every command under it.
func describe(c *cli.Command, path string) []command {
	own := command{Path: path, Summary: c.Usage, Usage: strings.Split(c.UsageText, "\n"), operands: c.ArgsUsage}
	flags := c.VisibleFlags()
	if !slices.Contains(flags, cli.HelpFlag) {
		flags = append(flags, cli.HelpFlag)
	}
	for _, f := range flags {
		own.Options = append(own.Options, describeOption(f))
	}
	for line := range strings.SplitSeq(c.Description, "\n") {
		line, remark, _ := strings.Cut(line, "\t# ")
		own.Examples = append(own.Examples, example{line, remark})
	}
	var under []command
	for _, inner := range c.VisibleCommands() {
		own.subcommands = append(own.subcommands, word{inner.Name, inner.Usage})
		under = append(under, describe(inner, path+" "+inner.Name)...)
	}
	return append([]command{own}, under...)
}

// describeOption takes apart the row that --help has for f: "-n N, --lines N", a tab, and its usage.
func describeOption(f cli.Flag) (o option) {
	var forms string
	forms, o.Usage, _ = strings.Cut(f.String(), "\t")
	for form := range strings.SplitSeq(forms, ", ") {
		name, placeholder, _ := strings.Cut(form, " ")
		o.Names, o.Placeholder = append(o.Names, name), placeholder
	}
	return o
}

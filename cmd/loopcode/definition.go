package main

import (
	"github.com/urfave/cli/v2"

	"loopsh/internal/about"
)

// formats are what --output-format takes.
var formats = []string{"text", "json"}

// definition returns the command from which parse, --help, the man page and the completions are made.
// Its options are stored in c. urfave/cli does not run it, since that accepts no option after a word of the prompt.
func (c *invocation) definition() *cli.Command {
	boolean := func(field *bool, name, usage string, aliases ...string) cli.Flag {
		f := about.Switch(name, usage, aliases...)
		f.Destination = field
		return f
	}
	text := func(field *string, name, usage string) cli.Flag {
		return &cli.StringFlag{Name: name, Usage: usage, Destination: field}
	}
	const headlessUsage = "do one task with nobody to ask, and print the answer; " +
		"stdin is the prompt, or material for it"
	const allowUsage = "allow `RULE` for this session; may be repeated"
	var (
		headless = boolean(&c.headless, "p", headlessUsage, "print")
		format   = text(&c.format, "output-format", "with -p, print in `FORMAT`: text or json")
		mode     = text(&c.mode, "mode", "start in `MODE`: "+about.Modes())
		allow    = &cli.GenericFlag{Name: "allow", Usage: allowUsage, Value: (*repeated)(&c.options.Allow)}
		settings = text(&c.options.SettingsFile, "settings", "read the settings in `FILE` too")
		resume   = boolean(&c.options.Continue, "c", "take up the workspace's latest conversation", "continue")
		noOpen   = boolean(&c.noOpen, "no-open", "print the link, and open no browser")
		version  = boolean(&c.version, "version", "print the version")
	)
	return &cli.Command{
		Name: "loopcode", HelpName: "loopcode",
		Usage:     "a coding agent whose every action passes loopsh",
		UsageText: "loopcode [options] [PROMPT]\nloopcode -p [options] [PROMPT]\nloopcode COMMAND [options]",
		Description: about.Examples(
			"loopcode # work in the terminal",
			"loopcode --continue # take the last conversation up again",
			"loopcode -p 'Fix the tests' --mode acceptEdits --allow 'Bash(git commit:*)' # with nobody to ask",
			"git diff | loopcode -p 'Review this' --mode plan --output-format json # read only, for a program",
		),
		Flags: []cli.Flag{headless, format, mode, allow, settings, resume, version, cli.HelpFlag},
		Subcommands: []*cli.Command{{
			Name: "app", HelpName: "loopcode app",
			Usage:     "work, and supervise any agent under loopsh, in the browser",
			UsageText: "loopcode app [options]",
			Description: about.Examples(
				"loopcode app # open the page",
				"loopcode app --no-open --continue # only print its link",
			),
			Flags: []cli.Flag{noOpen, mode, allow, settings, resume, cli.HelpFlag},
		}, {
			Name: "auto-review", HelpName: "loopcode auto-review",
			Usage:     "show the policy of auto mode's reviewer",
			UsageText: "loopcode auto-review defaults", ArgsUsage: "defaults",
			Description: about.Examples("loopcode auto-review defaults # with what your settings add to it"),
			Flags:       []cli.Flag{cli.HelpFlag},
		}},
	}
}

// repeated collects the values of an option. Unlike urfave/cli's slices, it does not split one at commas.
type repeated []string

func (r *repeated) String() string { return "" }

func (r *repeated) Set(value string) error {
	*r = append(*r, value)
	return nil
}

package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"loopsh/internal/about"
)

// commands returns the definitions that --help, the man page and the completions are made from.
func commands() []*cli.Command {
	return []*cli.Command{
		initCommand(), runCommand(), watchCommand(), approveCommand(), denyCommand(), modeCommand(),
		checkCommand(), auditCommand(), diffCommand(), undoCommand(), restoreCommand(),
		permissionsCommand(), trustCommand(), autoReviewCommand(),
		installCommand(), uninstallCommand(), importCommand(), doctorCommand(), hookCommand(), helpCommand(),
	}
}

// ownArguments reports whether the arguments are for loopsh, and not bash's.
func ownArguments(args []string) bool {
	if len(args) == 0 {
		return false
	}
	if strings.HasPrefix(args[0], "-") {
		// With more after it, -h is an option of bash's.
		return args[0] == "--help" || args[0] == "--version" || (args[0] == "-h" && len(args) == 1)
	}
	return slices.ContainsFunc(commands(), func(c *cli.Command) bool { return c.Name == args[0] })
}

func app() *cli.App {
	cli.VersionFlag = about.Switch("version", "print the version") // -v is bash's
	cli.AppHelpTemplate, cli.CommandHelpTemplate, cli.SubcommandHelpTemplate = about.Layout, about.Layout, about.Layout
	a := &cli.App{
		Name:    "loopsh",
		Usage:   "a shell for coding agents that judges, confines and logs every line",
		Version: about.Version(),
		UsageText: "loopsh COMMAND [options]\n" +
			"loopsh [bash's options] -c LINE [NAME ARG…]\n" +
			"loopsh [bash's options] [SCRIPT [ARG…]]",
		ArgsUsage: "SCRIPT ARG…",
		Description: about.Examples(
			"loopsh init # choose what needs no question",
			"loopsh run -- claude # put an agent behind loopsh",
			"loopsh -c 'git status' # judge, run and log one line, as an agent does",
			"loopsh check -c 'npm install' # what would happen, and why",
			"loopsh help audit tail # a command's options and examples",
		),
		Commands: commands(),
		// urfave/cli adds this only along with a help command of its own.
		Flags:          []cli.Flag{cli.HelpFlag},
		OnUsageError:   onUsageError,
		ExitErrHandler: func(*cli.Context, error) {}, // main reports errors itself
	}
	setUpCommands(a.Commands)
	return a
}

// setUpCommands gives the commands, and all below them, what urfave/cli does not hand down from the app.
func setUpCommands(commands []*cli.Command) {
	for _, c := range commands {
		c.OnUsageError = onUsageError
		c.HideHelpCommand = true
		setUpCommands(c.Subcommands)
	}
}

func onUsageError(c *cli.Context, err error, _ bool) error { return misuse(c, err) }

func helpCommand() *cli.Command {
	return &cli.Command{
		Name:        "help",
		Usage:       "show a command's options and examples",
		UsageText:   "loopsh help [COMMAND…]",
		ArgsUsage:   "COMMAND",
		Description: about.Examples("loopsh help undo # the same as loopsh undo --help"),
		Action:      help,
	}
}

// help never runs the command that it is asked about: the gate lets an agent call it with any words.
func help(c *cli.Context) error {
	topic := c.Lineage()[1].Command
	for _, name := range c.Args().Slice() {
		inner := topic.Command(name)
		if inner == nil {
			return usage(fmt.Errorf("there is no command %q", strings.Join(c.Args().Slice(), " ")))
		}
		inner.HelpName = topic.HelpName + " " + name
		topic = inner
	}
	if !slices.Contains(topic.Flags, cli.HelpFlag) {
		topic.Flags = append(topic.Flags, cli.HelpFlag)
	}
	cli.HelpPrinter(c.App.Writer, about.Layout, topic)
	return nil
}

// listSubcommands is the action of a command that only groups others.
func listSubcommands(c *cli.Context) error {
	if err := noArguments(c); err != nil {
		return err
	}
	return cli.ShowSubcommandHelp(c)
}

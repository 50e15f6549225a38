// Command loopsh is a shell for coding agents. It judges each line, runs it
// under the operating system's sandbox, and logs the decision.
package main

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"runtime/debug"
	"slices"

	"github.com/urfave/cli/v2"

	"loopsh/sandbox"
	"loopsh/shim"
)

func main() {
	sandbox.Init()
	ctx := context.Background()
	// With more after it, -h is bash's own option.
	if (len(os.Args) > 1 && ownArgument(os.Args[1])) || slices.Equal(os.Args[1:], []string{"-h"}) {
		if err := app().RunContext(ctx, os.Args); err != nil {
			fail(err)
		}
		return
	}
	beShell(ctx, os.Args[1:])
}

func commands() []*cli.Command {
	return append([]*cli.Command{
		checkCommand(), auditCommand(), permissionsCommand(), trustCommand(), watchCommand(), approveCommand(), denyCommand(), modeCommand(),
	}, agentCommands()...)
}

// ownArgument reports whether a first argument is for loopsh, and not one of bash's.
func ownArgument(arg string) bool {
	return slices.Contains([]string{"help", "--help", "--version"}, arg) ||
		(arg != "" && arg[0] != '-' && slices.ContainsFunc(commands(), func(c *cli.Command) bool { return c.Name == arg }))
}

func app() *cli.App {
	a := &cli.App{
		Name:    "loopsh",
		Usage:   "a shell for coding agents that judges, confines and logs every line",
		Version: version(),
		UsageText: "loopsh [bash's options] -c LINE [NAME ARG…]\n" +
			"loopsh [bash's options] SCRIPT [ARG…]\n" +
			"loopsh COMMAND [options]",
		Commands:       commands(),
		OnUsageError:   onUsageError,
		ExitErrHandler: func(*cli.Context, error) {}, // fail has the only voice
	}
	for pending := slices.Clone(a.Commands); len(pending) > 0; pending = append(pending[1:], pending[0].Subcommands...) {
		pending[0].OnUsageError, pending[0].HideHelpCommand = onUsageError, true
	}
	return a
}

func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "development"
}

// beShell does what bash would do with the arguments, if the gate allows it.
func beShell(ctx context.Context, args []string) {
	call, err := shim.ParseCall(args, os.Stdin)
	if errors.Is(err, fs.ErrNotExist) {
		fail(&failure{err, "the first word is neither a script nor one of the commands in loopsh --help", notFoundStatus})
	} else if err != nil {
		fail(usage(err))
	}
	if call.Interactive {
		fail(usage(errors.New("there is no line to run: give one with -c, as a script or on stdin")))
	}
	shell, err := shim.Open(ctx, shim.Options{Say: say})
	if err != nil {
		fail(&shim.Refusal{Reason: err.Error()})
	}
	result, err := shell.Serve(ctx, call)
	if err != nil {
		fail(err)
	}
	for _, note := range result.Notes {
		say(note)
	}
	hint(result.Hint)
	result.Exit()
}

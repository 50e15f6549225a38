// Command loopsh is a shell for coding agents. It judges each line, runs it
// under the operating system's sandbox, and logs the decision.
package main

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"loopsh/sandbox"
	"loopsh/shim"
	"loopsh/shim/nested"
)

func main() {
	sandbox.Init()
	ctx := context.Background()
	name := filepath.Base(os.Args[0])
	asShell := nested.ShellName(name) && !strings.Contains(name, "loopsh")
	switch asProgram := nested.Find(os.Args); {
	case asProgram != nil:
		if refused := asProgram.Play(ctx); refused != nil {
			fail(&shim.Refusal{Reason: refused.Reason, Hint: refused.Hint})
		}
	case asShell && (shim.Nested() || slices.Equal(os.Args[1:], []string{"--version"})):
		fail(shim.PassOn(os.Args))
	case !asShell && ownArguments(os.Args[1:]):
		if err := app().RunContext(ctx, os.Args); err != nil {
			fail(err)
		}
	default:
		beShell(ctx, os.Args[1:])
	}
}

func commands() []*cli.Command {
	return append([]*cli.Command{
		checkCommand(), auditCommand(), permissionsCommand(), trustCommand(), watchCommand(), approveCommand(), denyCommand(), modeCommand(),
		diffCommand(), undoCommand(), autoReviewCommand(),
	}, agentCommands()...)
}

// ownArguments reports whether the arguments are for loopsh, and not bash's.
func ownArguments(args []string) bool {
	if len(args) == 0 || strings.HasPrefix(args[0], "-") {
		// With more after it, -h is an option of bash's.
		return slices.Equal(args, []string{"-h"}) || (len(args) > 0 && (args[0] == "--help" || args[0] == "--version"))
	}
	return args[0] == "help" || slices.ContainsFunc(commands(), func(c *cli.Command) bool { return c.Name == args[0] })
}

func app() *cli.App {
	a := &cli.App{
		Name:    "loopsh",
		Usage:   "a shell for coding agents that judges, confines and logs every line",
		Version: version(),
		UsageText: "loopsh [bash's options] -c LINE [NAME ARG…]\n" +
			"loopsh [bash's options] SCRIPT [ARG…]\n" +
			"loopsh COMMAND [options]\n" +
			"loopsh, with no line, prompts for them",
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
	shell, err := shim.Open(ctx, shim.Options{Say: say})
	if err != nil {
		fail(&shim.Refusal{Reason: err.Error()})
	}
	var result sandbox.Result
	if call.Interactive {
		result, err = shell.Interact(ctx, call, tell)
	} else if result, err = shell.Serve(ctx, call); err == nil {
		tell(result, nil)
	}
	if err != nil {
		fail(err)
	}
	result.Exit()
}

// Command loopsh is a shell for coding agents. It judges each line, runs it
// under the operating system's sandbox, and logs the decision.
package main

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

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
	} else if result, err = shell.Serve(ctx, call, tell); err == nil {
		tell(result, nil)
	}
	if err != nil {
		fail(err)
	}
	result.Exit()
}

// Command loopsh is a shell for coding agents. It judges each line, runs it
// under the operating system's sandbox, and logs the decision.
package main

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"loopsh/sandbox"
	"loopsh/shim"
	"loopsh/shim/nested"
)

// main works out which role this binary was started in: a helper of the sandbox, the
// shim for a nested command, a stand-in for a real shell, one of loopsh's commands, or a shell.
func main() {
	sandbox.Init(shim.ReportQuarantined)
	ctx := context.Background()
	name := filepath.Base(os.Args[0])
	asRealShell := nested.IsShellName(name) && !strings.Contains(name, "loopsh")
	switch program := nested.Find(os.Args); {
	case program != nil:
		if refused := program.Exec(ctx); refused != nil {
			fail(&shim.Refusal{Reason: refused.Reason, Hint: refused.Hint})
		}
	case asRealShell && (shim.InsideLine() || slices.Equal(os.Args[1:], []string{"--version"})):
		fail(shim.ExecRealShell(os.Args))
	case !asRealShell && ownArguments(os.Args[1:]):
		if err := app().RunContext(ctx, os.Args); err != nil {
			fail(err)
		}
	default:
		result, err := runAsShell(ctx, os.Args[1:])
		if err != nil {
			fail(err)
		}
		result.Exit()
	}
}

// runAsShell does what bash would do with the arguments, if the gate allows it.
func runAsShell(ctx context.Context, args []string) (sandbox.Result, error) {
	growStack()
	call, err := shim.ParseCall(args, os.Stdin)
	if errors.Is(err, fs.ErrNotExist) {
		const hint = "the first word is neither a script nor one of the commands in loopsh --help"
		return sandbox.Result{}, &failure{err, hint, notFoundStatus}
	} else if err != nil {
		return sandbox.Result{}, usage(err)
	}
	shell, err := shim.Open(ctx, shim.Options{Say: say})
	if err != nil {
		return sandbox.Result{}, &shim.Refusal{Reason: err.Error()}
	}
	if call.Interactive {
		return shell.Interact(ctx, call, tell)
	}
	result, err := shell.Serve(ctx, call, tell)
	if err == nil {
		tell(result, nil)
	}
	return result, err
}

// growStack makes the stack as large as a line needs, while few frames are on it. The runtime would otherwise
// copy a deep stack several times, and page in each function's tables to do that.
//
//go:noinline
func growStack() {
	var frame [20 << 10]byte
	runtime.KeepAlive(&frame)
}

package shim

import (
	"context"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"

	"loopsh/internal/paths"
	"loopsh/sandbox"
	"loopsh/shim/wrapper"
)

// Serve answers a call of the shell as an agent makes it. Of a wrapper, it runs
// the model's command alone and does the bookkeeping itself. An error is a *Refusal.
// If the line ends in a shell, show is given the outcome of each command that is typed into that.
func (sh *Shell) Serve(ctx context.Context, call Call, show Show) (sandbox.Result, error) {
	if sh.host != nil {
		return sh.serveHost(ctx, call)
	}
	if call.Script != "" || len(call.Args) > 0 || len(call.Options) > 0 {
		sh.leaveStandIns()
		return sh.runAndPrompt(ctx, call, show) // no agent's wrapper comes so
	}
	if args := sh.hookCall(call.Line); args != nil {
		return sandbox.Result{}, becomeHook(args)
	}
	sh.leaveStandIns()
	w := wrapper.Read(call.Line)
	call.Line = w.Command
	switch w.Kind {
	case wrapper.Housekeeping:
		// Start-up files have no say in a judged line, so there is nothing to survey.
		return sandbox.Result{Notes: []string{"this is an agent's survey of its shell, and none of it was run"}}, nil
	case wrapper.Claude:
		return sh.serveClaude(ctx, call, w)
	case wrapper.Gemini:
		// The list stays empty: process ids from inside the sandbox would name others outside it.
		_ = w.WriteReport("") // Gemini CLI does without it
	}
	return sh.runAndPrompt(ctx, call, show)
}

func (sh *Shell) serveClaude(ctx context.Context, call Call, w wrapper.Wrapped) (sandbox.Result, error) {
	// Its stdin is a socket that never closes.
	if null, err := os.Open(os.DevNull); err == nil {
		_ = unix.Dup2(int(null.Fd()), 0)
		null.Close()
		call.openInput = false
	}
	call.Line, call.ticket = cutTicket(call.Line)
	dir := paths.Resolve(sh.Dir)
	call.onlyFolder = true
	call.Ended = func(end string) {
		if info, err := os.Stat(end); err == nil && info.IsDir() && filepath.IsAbs(end) && !strings.Contains(end, "\n") {
			dir = end
		}
	}
	result, err := sh.Run(ctx, call)
	if err == nil && result.Code == 0 {
		if err := w.WriteReport(dir + "\n"); err != nil {
			result.Notes = append(result.Notes, "the working folder will not be kept: "+err.Error())
		}
	}
	return result, err
}

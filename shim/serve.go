package shim

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"loopsh/internal/paths"
	"loopsh/sandbox"
	"loopsh/shim/wrapper"
)

// Serve is Run for a call as an agent makes it. If the agent has put the model's command in a wrapper, Serve runs the
// command alone and does the wrapper's bookkeeping itself. If the line ends in an interactive shell, show is given
// the outcome of each command that is typed into that. An error is a *Refusal.
func (sh *Shell) Serve(ctx context.Context, call Call, show Show) (sandbox.Result, error) {
	if client := sh.options.Client; client != nil {
		// A client sends no wrapper, whatever the line looks like.
		return sh.runLine(ctx, line{Call: call, onEnd: func(dir string) { client.Tell(Report{Dir: dir}) }})
	}
	// Agents send their hooks and wrappers with a plain -c.
	plain := call.Script == "" && len(call.Args) == 0 && len(call.Options) == 0
	if args := hookArgs(sh.Settings.Places, call.Line); plain && args != nil {
		return sandbox.Result{}, execHook(args)
	}
	removeStandIns(sh.Settings.Places)
	if plain {
		w := wrapper.Read(call.Line)
		call.Line = w.Command
		switch w.Kind {
		case wrapper.Snapshot:
			// No start-up file is read for a line, so there is nothing to take a snapshot of.
			note := "this is an agent's survey of its shell, and none of it was run"
			return sandbox.Result{Notes: []string{note}}, nil
		case wrapper.Claude:
			return sh.serveClaude(ctx, call, w)
		case wrapper.Gemini:
			// The list of jobs stays empty: a process id from inside the sandbox would name another process outside.
			_ = w.WriteReport("") // Gemini CLI does without it
		}
	}
	return runAndInteract(ctx, sh, call, show)
}

// serveClaude runs a command of Claude Code's, and writes the working folder where its wrapper would have.
func (sh *Shell) serveClaude(ctx context.Context, call Call, w wrapper.Wrapped) (sandbox.Result, error) {
	// The stdin that Claude Code passes is a socket that never closes.
	if null, err := os.Open(os.DevNull); err == nil {
		_ = unix.Dup2(int(null.Fd()), 0)
		null.Close()
		call.openInput = false
	}
	dir := paths.Resolve(sh.Dir)
	l := line{Call: call, onlyIfMoved: true}
	l.Line, l.token = cutToken(call.Line)
	l.onEnd = func(end string) {
		if filepath.IsAbs(end) && paths.IsFolder(end) && !strings.Contains(end, "\n") {
			dir = end
		}
	}
	result, err := sh.runLine(ctx, l)
	if err == nil && result.Code == 0 {
		if err := w.WriteReport(dir + "\n"); err != nil {
			result.Notes = append(result.Notes, "the working folder will not be kept: "+err.Error())
		}
	}
	return result, err
}

// hookArgs returns the arguments for loopsh if the agent itself is starting
// "loopsh hook" through its shell, and otherwise nil.
//
// The model can send the same text, but not in the same way. An agent feeds a
// hook through a pipe or a socket, while the model's commands get /dev/null, a
// terminal or a wrapper, and are marked in their environment.
func hookArgs(places paths.Places, line string) []string {
	if !strings.Contains(line, " hook ") {
		return nil
	}
	words := wrapper.Words(strings.TrimSuffix(line, " || exit 2"))
	if len(words) < 3 || words[1] != "hook" || (words[0] != "loopsh" && !IsLoopsh(places, words[0])) {
		return nil
	}
	info, err := os.Stdin.Stat()
	if err != nil || info.Mode()&(fs.ModeNamedPipe|fs.ModeSocket) == 0 || FromCommand() {
		return nil
	}
	// The agent that the line names must be the one that is running, as others let the model write to a command's pipe.
	switch agent := words[len(words)-1]; {
	case agent == "codex" && strings.HasPrefix(os.Getenv(sessionVariable), "codex-"),
		(agent == "gemini" || agent == "qwen") && os.Getenv("GEMINI_PROJECT_DIR") != "":
		return words[1:]
	}
	return nil
}

// execHook replaces this process with this very program, whatever the line called it. It returns only if it cannot.
func execHook(args []string) error {
	self, err := os.Executable()
	if err == nil {
		err = syscall.Exec(self, append([]string{"loopsh"}, args...), os.Environ())
	}
	return &Refusal{Reason: "the hook could not be started: " + err.Error()}
}

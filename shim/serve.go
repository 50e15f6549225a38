package shim

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"loopsh/gate/action"
	"loopsh/sandbox"
	"loopsh/shim/wrapper"
)

// The folders, in the state folder, of the programs that stand in for an agent's shell.
const (
	// ShimFolder is made by "loopsh install".
	ShimFolder = "shims"
	// RunsFolder has a folder for each "loopsh run" that is going.
	RunsFolder = "runs"
)

// Serve answers a call of the shell as an agent makes it. Of a wrapper, it runs
// the model's command alone and does the bookkeeping itself. An error is a *Refusal.
func (sh *Shell) Serve(ctx context.Context, call Call) (sandbox.Result, error) {
	if sh.host != nil {
		return sh.serveHost(ctx, call)
	}
	if call.Script != "" || len(call.Args) > 0 || len(call.Options) > 0 {
		sh.leaveStandIns()
		return sh.Run(ctx, call) // no agent's wrapper comes so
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
	return sh.Run(ctx, call)
}

func (sh *Shell) serveClaude(ctx context.Context, call Call, w wrapper.Wrapped) (sandbox.Result, error) {
	// Its stdin is a socket that never closes.
	if null, err := os.Open(os.DevNull); err == nil {
		_ = unix.Dup2(int(null.Fd()), 0)
		null.Close()
	}
	call.Line, call.ticket = cutTicket(call.Line)
	dir := action.Resolve(sh.Dir)
	call.onlyFolder = true
	call.Ended = func(e Ending) {
		if info, err := os.Stat(e.Dir); err == nil && info.IsDir() && filepath.IsAbs(e.Dir) && !strings.Contains(e.Dir, "\n") {
			dir = e.Dir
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

// standIn reports whether path lies among the programs that stand in for an agent's shell.
func standIn(places action.Places, path string) bool {
	return action.Within(filepath.Join(places.State, ShimFolder), path) || action.Within(filepath.Join(places.State, RunsFolder), path)
}

// IsLoopsh reports whether the program at path is loopsh, or one of its stand-ins.
func IsLoopsh(places action.Places, path string) bool {
	return filepath.IsAbs(path) && action.Executable(path) && (standIn(places, path) || slices.Contains(places.Own, action.Resolve(path)))
}

// leaveStandIns gives the line the real shells. The stand-ins are for the agent, and hidden from the sandbox.
func (sh *Shell) leaveStandIns() {
	places := sh.Settings.Places
	folders := filepath.SplitList(os.Getenv("PATH"))
	if kept := slices.DeleteFunc(slices.Clone(folders), func(dir string) bool { return standIn(places, dir) }); len(kept) < len(folders) {
		os.Setenv("PATH", strings.Join(kept, string(filepath.ListSeparator)))
	}
	if standIn(places, os.Getenv("SHELL")) {
		if bash, err := findBash(places); err == nil {
			os.Setenv("SHELL", bash)
		}
	}
}

// FindShell returns the real shell called name, passing over loopsh's stand-ins.
func FindShell(places action.Places, name string) (string, error) {
	places.Own = append(slices.Clone(places.Own), filepath.Join(places.State, ShimFolder), filepath.Join(places.State, RunsFolder))
	path, err := places.LookPath(name)
	if system := filepath.Join("/bin", name); err != nil && action.Executable(system) && !IsLoopsh(places, system) {
		return action.Resolve(system), nil // a line must run even with a PATH of the agent's own
	}
	return path, err
}

// Uncovered returns the folder that holds the real shells while stand-ins are
// mounted over them. It lies beside the state folder, since the sandbox has to
// see it. Outside such a run its files are empty, and cannot be run.
func Uncovered(places action.Places) string { return places.State + "-shells" }

func findBash(places action.Places) (string, error) {
	if bash := filepath.Join(Uncovered(places), "bash"); action.Executable(bash) && !places.Writable(bash) {
		return bash, nil
	}
	return FindShell(places, "bash")
}

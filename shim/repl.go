package shim

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"loopsh/gate/effects"
	"loopsh/gate/session"
	"loopsh/internal/display"
	"loopsh/internal/paths"
	"loopsh/sandbox"
	"loopsh/shim/nested"
)

// Show is given the outcome of each line of an interactive shell.
type Show func(sandbox.Result, error)

// A repl is a shell that reads its commands from stdin, and takes each through the pipeline as a line of its own.
type repl struct {
	sh    *Shell
	show  Show
	input commandReader
	// interactive is set when, as in bash -i, an interrupt or an error ends only its line.
	interactive bool
	dir         string
	state       shellState
}

// Interact reads commands from stdin and runs each in turn, keeping the shell's state from one to the next.
// It returns the shell's status, at the end of input or once a line has ended the shell.
func (sh *Shell) Interact(ctx context.Context, call Call, show Show) (sandbox.Result, error) {
	removeStandIns(sh.Settings.Places)
	r := newREPL(sh, call, show)
	r.interactive = true
	r.input = newCommandReader(os.Stdin, !sh.options.underAgent() && !session.UnderAgent())
	return r.loop(ctx)
}

// runAndInteract runs a line. If that ends in a shell which reads stdin, a repl takes that shell's place.
func runAndInteract(ctx context.Context, sh *Shell, call Call, show Show) (sandbox.Result, error) {
	if !call.openInput {
		return sh.Run(ctx, call)
	}
	r := newREPL(sh, call, show)
	s := &step{state: &r.state, optional: true}
	result, err := sh.runLine(ctx, line{Call: call, step: s})
	if err != nil || !s.started {
		return result, err
	}
	show(result, nil)
	r.input = newCommandReader(os.Stdin, sh.options.personAtTerminal())
	result, _, err = r.finishLine(ctx, s, result)
	if err != nil {
		return result, err
	}
	return r.exit(ctx, result)
}

func newREPL(sh *Shell, call Call, show Show) *repl {
	r := &repl{sh: sh, show: show, dir: sh.Dir, state: shellState{options: call.Options, args: call.Args}}
	if len(call.Args) == 0 {
		r.state.args = []string{"bash"}
	}
	return r
}

func (r *repl) loop(ctx context.Context) (sandbox.Result, error) {
	if r.interactive {
		// Between lines, an interrupt must not end loopsh. It is caught, as the commands would inherit an ignored one.
		interrupts := make(chan os.Signal, 1)
		signal.Notify(interrupts, os.Interrupt, syscall.SIGQUIT)
		defer signal.Stop(interrupts)
	}
	for {
		homeOnly := paths.Places{Home: r.sh.Settings.Places.Home}
		text, err := r.input.read("loopsh " + display.Printable(homeOnly.Display(r.dir)) + "$ ")
		if errors.Is(err, io.EOF) {
			return r.exit(ctx, sandbox.Result{Code: r.state.status})
		} else if err != nil {
			return sandbox.Result{}, err
		}
		if strings.TrimSpace(text) == "" {
			continue
		}
		result, ended, err := r.run(ctx, text)
		if err != nil {
			return result, err
		} else if ended {
			return r.exit(ctx, result)
		}
	}
}

// exit runs the EXIT trap, if a line has set one, and returns how the shell ends.
func (r *repl) exit(ctx context.Context, last sandbox.Result) (sandbox.Result, error) {
	var err error
	if r.state.exitTrap != "" {
		_, _, err = r.run(ctx, r.state.exitTrap)
	}
	return sandbox.Result{Code: last.Code, Signal: last.Signal}, err
}

// run judges and runs one line, and reports whether it ended the shell. A refusal is shown, and is no error.
func (r *repl) run(ctx context.Context, text string) (result sandbox.Result, ended bool, err error) {
	if err := r.reopen(ctx); err != nil {
		return result, true, err
	}
	s := &step{state: &r.state}
	call := Call{Line: text, Args: r.state.args, Options: r.state.options, openInput: true}
	lineCtx, stop := ctx, func() {}
	if r.interactive {
		lineCtx, stop = signal.NotifyContext(ctx, os.Interrupt) // it withdraws a line that waits for an answer
	}
	result, refusal := r.sh.runLine(lineCtx, line{Call: call, byPerson: r.input.byPerson, step: s})
	stop()
	r.show(result, refusal)
	if refusal == nil {
		return r.finishLine(ctx, s, result)
	}
	r.state.status = RefusedStatus
	if _, err := os.Stat(r.dir); err != nil && s.started {
		r.returnToWorkspace()
	}
	return sandbox.Result{Code: RefusedStatus}, r.state.exitsOnError(), nil
}

// reopen goes to the shell's folder and reads the settings again, since an answer may have added to them.
func (r *repl) reopen(ctx context.Context) error {
	places := r.sh.Settings.Places
	if err := os.Chdir(r.dir); err != nil {
		mayExistInSandbox := r.sh.state.Sandboxed && places.InTmp(r.dir)
		if !mayExistInSandbox {
			r.returnToWorkspace()
		}
		if err := os.Chdir(places.Root); err != nil {
			return err
		}
	}
	options := r.sh.options
	options.Workspace = places.Root
	sh, err := Open(ctx, options)
	if err != nil {
		return err
	}
	sh.Dir = r.dir
	sh.exported = r.state.exported
	r.sh = sh
	return nil
}

func (r *repl) returnToWorkspace() {
	r.dir = r.sh.Settings.Places.Root
	r.sh.options.Say("now in " + r.dir + ": the shell's folder is gone, or is there only inside the sandbox")
}

// finishLine takes over the state that a line has left, and runs the inner shell that it ends in, if any.
// It reports whether the line ended this shell.
func (r *repl) finishLine(ctx context.Context, s *step, result sandbox.Result) (sandbox.Result, bool, error) {
	if s.after != nil {
		r.dir = reportedDir(s.after, r.dir)
		start := effects.Start{Places: r.sh.Settings.Places, Dir: r.dir}
		for _, notice := range r.state.update(s, start) {
			r.sh.options.Say(notice)
		}
	}
	if s.entered != nil {
		var err error
		result, err = r.runInnerShell(ctx, s)
		if err != nil {
			return result, true, err
		}
	}
	r.state.status = result.Code
	return result, r.endedBy(s, result), nil
}

// endedBy reports whether a line with that result would have ended a real shell.
func (r *repl) endedBy(s *step, result sandbox.Result) bool {
	switch {
	case result.Signal != 0:
		return !r.interactive || result.Signal == syscall.SIGHUP
	case s.after == nil: // the line ran exec, or left by an EXIT trap of its own
		return true
	case s.after.Moment == nested.Finished:
		return false
	}
	return !r.interactive || r.state.exitsOnError() || s.callsExit
}

// runInnerShell runs a repl in the place of the shell that a line ends in, with that shell's folder and environment.
func (r *repl) runInnerShell(ctx context.Context, s *step) (sandbox.Result, error) {
	flags, args, err := parseFlags(s.shell.Args[1:])
	if err != nil {
		return sandbox.Result{}, err
	}
	name := filepath.Base(s.shell.Args[0])
	if name == "zsh" { // its -f only skips the start-up files
		flags.options = slices.DeleteFunc(flags.options, func(option string) bool { return option == "-f" })
	}
	if name != "bash" {
		const notice = "bash runs the commands that are typed here; for %s's own syntax, use %[1]s -c"
		r.sh.options.Say(fmt.Sprintf(notice, name))
	}
	inner := *r
	inner.interactive = flags.has('i') || isTerminal(os.Stdin)
	inner.dir = reportedDir(s.entered, r.dir)
	inner.state = shellState{
		exported: r.sh.exported, options: flags.options, args: append([]string{s.shell.Args[0]}, args...),
	}
	inner.state.updateInherited(s, s.entered)
	return inner.loop(ctx)
}

// reportedDir returns the folder of a report, by the name that the shell knew it under.
func reportedDir(report *nested.Report, fallback string) string {
	logical := environ(report.Env).get("PWD")
	switch {
	case filepath.IsAbs(logical) && paths.Resolve(logical) == report.Dir:
		return filepath.Clean(logical)
	case filepath.IsAbs(report.Dir):
		return filepath.Clean(report.Dir)
	}
	return fallback
}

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

	"loopsh/gate/ask"
	"loopsh/gate/effects"
	"loopsh/gate/session"
	"loopsh/internal/display"
	"loopsh/internal/paths"
	"loopsh/sandbox"
	"loopsh/shim/nested"
)

// Show is given the outcome of each line at a prompt.
type Show func(sandbox.Result, error)

// A prompt is a shell that reads its commands from stdin, and judges, logs and runs each as a line of its own.
type prompt struct {
	sh    *Shell
	show  Show
	input commandReader
	// person is set when the lines are a person's own.
	person bool
	// forgiving is set when, as in an interactive bash, an interrupt or an error ends only its line.
	forgiving bool
	dir       string
	state     shellState
}

// Interact reads commands from stdin and runs each in turn, keeping the shell's state from one to the next.
// It returns the shell's status, at the end of input or once a line has ended the shell.
func (sh *Shell) Interact(ctx context.Context, call Call, show Show) (sandbox.Result, error) {
	sh.leaveStandIns()
	p := sh.newPrompt(call, show, !session.UnderAgent())
	p.forgiving = true
	return p.loop(ctx)
}

// runAndPrompt runs a line. If that ends in a shell which reads stdin, a prompt takes the shell's place.
func (sh *Shell) runAndPrompt(ctx context.Context, call Call, show Show) (sandbox.Result, error) {
	if !call.openInput {
		return sh.Run(ctx, call)
	}
	p := sh.newPrompt(call, show, false)
	s := &step{state: &p.state, optional: true}
	call.step = s
	result, err := sh.Run(ctx, call)
	if err != nil || !s.started {
		return result, err
	}
	show(result, nil)
	if terminal := ask.OpenTerminal(); terminal != nil {
		terminal.Close()
		p.person, p.input = true, newPrompter(os.Stdin)
	}
	if result, _, err = p.conclude(ctx, s, result); err != nil {
		return result, err
	}
	return p.exit(ctx, result)
}

func (sh *Shell) newPrompt(call Call, show Show, person bool) *prompt {
	p := &prompt{sh: sh, show: show, person: person, dir: sh.Dir, input: newAgentReader(os.Stdin)}
	if person && isTerminal(os.Stdin) {
		p.input = newPrompter(os.Stdin)
	}
	p.state = shellState{options: call.Options, args: call.Args}
	if len(call.Args) == 0 {
		p.state.args = []string{"bash"}
	}
	return p
}

func (p *prompt) loop(ctx context.Context) (sandbox.Result, error) {
	if p.forgiving {
		// Between lines, an interrupt must not end loopsh. To ignore it would pass that on to the commands.
		interrupts := make(chan os.Signal, 1)
		signal.Notify(interrupts, os.Interrupt, syscall.SIGQUIT)
		defer signal.Stop(interrupts)
	}
	for {
		line, err := p.input.command("loopsh " + display.Printable(abbreviated(p.sh.Settings.Places, p.dir)) + "$ ")
		if errors.Is(err, io.EOF) {
			return p.exit(ctx, sandbox.Result{Code: p.state.status})
		} else if err != nil {
			return sandbox.Result{}, err
		}
		if strings.TrimSpace(line) == "" {
			continue
		}
		result, ended, err := p.run(ctx, line)
		if err != nil {
			return result, err
		} else if ended {
			return p.exit(ctx, result)
		}
	}
}

// exit runs the EXIT trap, if a line has set one, and returns how the shell ends.
func (p *prompt) exit(ctx context.Context, last sandbox.Result) (sandbox.Result, error) {
	var err error
	if p.state.exitTrap != "" {
		_, _, err = p.run(ctx, p.state.exitTrap)
	}
	return sandbox.Result{Code: last.Code, Signal: last.Signal}, err
}

// run judges and runs one line, and reports whether it ended the shell. A refusal is shown, and is no error.
func (p *prompt) run(ctx context.Context, line string) (result sandbox.Result, ended bool, err error) {
	if err := p.reopen(ctx); err != nil {
		return result, true, err
	}
	s := &step{state: &p.state}
	call := Call{Line: line, Args: p.state.args, Options: p.state.options, Interactive: p.person}
	call.openInput, call.step = true, s
	lineCtx, stop := ctx, func() {}
	if p.forgiving {
		lineCtx, stop = signal.NotifyContext(ctx, os.Interrupt) // it withdraws a line that waits for an answer
	}
	result, refusal := p.sh.Run(lineCtx, call)
	stop()
	p.show(result, refusal)
	if refusal == nil {
		return p.conclude(ctx, s, result)
	}
	p.state.status = RefusedStatus
	if _, err := os.Stat(p.dir); err != nil && s.started {
		p.leaveFolder()
	}
	return sandbox.Result{Code: RefusedStatus}, p.state.exitsOnError(), nil
}

// reopen reads the settings again, since an answer may have added to them, and goes to the prompt's folder.
func (p *prompt) reopen(ctx context.Context) error {
	root := p.sh.Settings.Places.Root
	if os.Chdir(p.dir) != nil {
		if !p.sh.memory.Sandboxed || !p.sh.Settings.Places.InTmp(p.dir) { // else it may be in the sandbox's own /tmp
			p.leaveFolder()
		}
		if err := os.Chdir(root); err != nil {
			return err
		}
	}
	sh, err := Open(ctx, Options{Say: p.sh.say, Workspace: root})
	if err != nil {
		return err
	}
	sh.Dir, sh.exported = p.dir, p.state.exported
	p.sh = sh
	return nil
}

func (p *prompt) leaveFolder() {
	p.dir = p.sh.Settings.Places.Root
	p.sh.say("now in " + p.dir + ": the shell's folder is gone, or is there only inside the sandbox")
}

// conclude takes the state that a line has left, and runs the shell that it ends in, if any.
// It reports whether the line ended this prompt's shell.
func (p *prompt) conclude(ctx context.Context, s *step, result sandbox.Result) (sandbox.Result, bool, error) {
	if s.after != nil {
		p.dir = folderOf(s.after, p.dir)
		start := effects.Start{Places: p.sh.Settings.Places, Dir: p.dir}
		for _, notice := range p.state.update(s.before, s.after, start) {
			p.sh.say(notice)
		}
	}
	if s.entered != nil {
		var err error
		if result, err = p.enter(ctx, s); err != nil {
			return result, true, err
		}
	}
	p.state.status = result.Code
	return result, p.endedBy(s, result), nil
}

// endedBy reports whether a line with that result would have ended a real shell.
func (p *prompt) endedBy(s *step, result sandbox.Result) bool {
	switch {
	case result.Signal != 0:
		return !p.forgiving || result.Signal == syscall.SIGHUP
	case s.after == nil: // the line ran exec, or left by an EXIT trap of its own
		return true
	case s.after.Moment == nested.Finished:
		return false
	}
	return !p.forgiving || p.state.exitsOnError() || s.mayExit
}

// enter runs a prompt in the place of the shell that a line ends in, with that shell's folder and environment.
func (p *prompt) enter(ctx context.Context, s *step) (sandbox.Result, error) {
	var call Call
	name := filepath.Base(s.shell.Args[0])
	letters, args, err := call.readOptions(s.shell.Args[1:])
	if err != nil {
		return sandbox.Result{}, err
	}
	if name == "zsh" { // its -f only skips the start-up files
		call.Options = slices.DeleteFunc(call.Options, func(option string) bool { return option == "-f" })
	}
	if name != "bash" {
		p.sh.say(fmt.Sprintf("bash runs the commands that are typed here; for %s's own syntax, use %[1]s -c", name))
	}
	inner := *p
	inner.forgiving = strings.Contains(letters, "i") || isTerminal(os.Stdin)
	inner.dir = folderOf(s.entered, p.dir)
	inner.state = shellState{
		exported: carried(p.sh.exported, s.before.Env, s.entered.Env), umask: umaskOf(s.entered),
		options: call.Options, args: append([]string{s.shell.Args[0]}, args...),
	}
	return inner.loop(ctx)
}

// folderOf returns the folder of a report, by the name that the shell knew it under.
func folderOf(r *nested.Report, otherwise string) string {
	if logical := lookUp(r.Env, "PWD"); filepath.IsAbs(logical) && paths.Resolve(logical) == r.Dir {
		return filepath.Clean(logical)
	} else if filepath.IsAbs(r.Dir) {
		return filepath.Clean(r.Dir)
	}
	return otherwise
}

func abbreviated(places paths.Places, dir string) string {
	places.Root = ""
	return places.Display(dir)
}

package shim

import (
	"context"
	"path/filepath"

	"loopsh/gate/action"
	"loopsh/gate/audit"
	"loopsh/gate/session"
	"loopsh/gate/settings"
	"loopsh/sandbox"
	"loopsh/sandbox/egress"
)

// Do takes a Read, Edit or WebFetch through the pipeline, and calls work if it is
// allowed. An Edit gets a checkpoint of its file, under the row's id.
// Do returns the row as logged, with a *Refusal or work's error.
func (sh *Shell) Do(ctx context.Context, a action.Action, work func() error) (audit.Row, error) {
	if err := sh.state.prepare(sh.Settings); err != nil {
		return audit.Row{}, cannotLog(err)
	}
	p := sh.pipeline(sh.gate(false))
	row, _, err := p.run(ctx, request{Action: a}, func(*audit.Row, []sandbox.Unsaved) (sandbox.Result, error) {
		if err := work(); err != nil {
			return sandbox.Result{Code: 1}, err
		}
		return sandbox.Result{}, nil
	})
	return row, err
}

// Run takes a call through the pipeline, and has bash run it if it is allowed. An error is a *Refusal.
func (sh *Shell) Run(ctx context.Context, call Call) (sandbox.Result, error) {
	return sh.runLine(ctx, line{Call: call})
}

// A line is a Call, with options that only this package sets.
type line struct {
	Call
	// token is the approval token that came with it, if any.
	token string
	// byPerson is set when a person typed it.
	byPerson bool
	// onEnd, if set, is told the working folder at the end of the line, by the line's own
	// account. It is not called if the line was refused, or ended its shell itself.
	onEnd func(dir string)
	// onlyIfMoved lets onEnd go uncalled for a line that is sure to stay in its folder.
	onlyIfMoved bool
	// step is set for a line of an interactive shell, and for one that may lead to such a shell.
	step *step
}

func (sh *Shell) runLine(ctx context.Context, l line) (sandbox.Result, error) {
	if err := sh.state.prepare(sh.Settings); err != nil {
		return sandbox.Result{}, cannotLog(err)
	}
	box := sh.openSandbox()
	if box != nil && box.Swept() {
		// A file that a line should not have made was just set aside, and the settings may have come from it.
		box.Close()
		sh.Settings = settings.Load(ctx, sh.sources)
		box = sh.openSandbox()
	}
	if box != nil {
		defer box.Close()
	}
	if box != nil && !sh.state.Sandboxed {
		if err := sh.state.update(func(stored *session.State) { stored.Sandboxed = true }); err != nil {
			return sandbox.Result{}, cannotLog(err)
		}
	}
	for _, warning := range sh.Settings.Urgent {
		sh.state.sayOnce("warning: " + warning)
	}

	r := request{Action: sh.Action(l.Call), token: l.token}
	if l.step != nil {
		r.Declarations = l.step.state.declarations()
		r.definitions = l.step.state.definitions(l.Line)
	}
	p := sh.pipeline(sh.gate(box != nil))
	p.checkpoints.box = box
	bash := runner{settings: sh.Settings, box: box, boxDir: sh.boxDir(), dir: sh.Dir, env: p.gate.Environ}
	r.onAllowed = bash.prepare
	_, result, err := p.run(ctx, r, func(row *audit.Row, readOnly []sandbox.Unsaved) (sandbox.Result, error) {
		bash.unsaved = readOnly
		handler := nestedHandler{pipeline: p, parent: *row, exported: sh.exported}
		watcher := &proxyWatcher{pipeline: p, line: *row}
		bash.proxy = egress.Access{Grant: row.Remote, Ask: watcher.ask, Record: watcher.record}
		result, err := bash.run(ctx, l, row.Verdict, handler)
		row.Contacts = watcher.finish()
		if err != nil {
			p.log.overrule(row, action.BySandbox, "the line could not be started: "+err.Error(), "")
			return sandbox.Result{Code: RefusedStatus}, &Refusal{Reason: row.Reason}
		}
		return result, nil
	})
	if len(result.Notes) > 0 {
		p.person.askAboutQuarantine(ctx)
	}
	if result.HintNeeds && !sh.Settings.Sandbox.AllowUnsandboxed {
		result.Hint += " (but allowUnsandboxedCommands: false forbids network and host)"
	}
	return result, err
}

// boxDir is the session's own folder, which the sandbox removes when the session ends.
func (sh *Shell) boxDir() string {
	return filepath.Join(sh.Settings.Places.State, sandbox.SessionsFolder, sh.Session.Key())
}

// openSandbox returns the session's sandbox, or nil if it is switched off or unavailable.
func (sh *Shell) openSandbox() *sandbox.Sandbox {
	s := sh.Settings
	if !s.Sandbox.Enabled {
		return nil
	}
	box, err := sandbox.Open(sandbox.Session{Dir: sh.boxDir(), Owner: sh.Session.Owner, Places: s.Places})
	if err != nil {
		effect := "lines run unconfined and more of them ask"
		if s.Sandbox.FailIfUnavailable {
			effect = "no line runs"
		}
		sh.state.sayOnce("the sandbox is unavailable, so " + effect + ": " + err.Error())
		return nil
	}
	if degraded := box.Degraded(); degraded != nil {
		sh.state.sayOnce(degraded.Error())
	}
	return box
}

package shim

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"loopsh/gate/action"
	"loopsh/gate/audit"
	"loopsh/gate/session"
	"loopsh/gate/settings"
	"loopsh/internal/paths"
	"loopsh/sandbox"
	"loopsh/shim/nested"
)

// RefusedStatus is the exit status of a line that did not run.
const RefusedStatus = 126

// A Refusal says why no part of a line ran, and what can be done instead.
type Refusal struct{ Reason, Hint string }

func (r *Refusal) Error() string { return r.Reason }

// Run judges a call, asks the person if it must, logs the decision, takes a
// checkpoint and then runs the line. An error is a *Refusal.
func (sh *Shell) Run(ctx context.Context, call Call) (sandbox.Result, error) {
	if err := sh.begin(); err != nil {
		return sandbox.Result{}, cannotLog(err)
	}
	box := sh.openSandbox()
	if box != nil && box.Swept() {
		box.Close()
		sh.Settings = settings.Load(ctx, sh.sources)
		box = sh.openSandbox()
	}
	if box != nil {
		defer box.Close()
	}
	if box != nil && !sh.memory.Sandboxed {
		if err := sh.remember(func(m *session.State) { m.Sandboxed = true }); err != nil {
			return sandbox.Result{}, cannotLog(err)
		}
	}
	sh.sayUrgent()
	g := sh.gate(box != nil)
	row, err := sh.admit(ctx, g, sh.Action(call), call)
	if err != nil {
		return sandbox.Result{}, err
	}
	point := sh.checkpoint(&row)
	if row.Unsaved != "" && sh.Settings.Undo && row.Stage == action.BySandbox {
		if point, err = sh.reconsider(ctx, g, point, &row, call); err != nil {
			return sandbox.Result{}, err
		}
	}

	log := audit.In(sh.Settings.Places.State)
	result, refusal := sandbox.Result{Code: RefusedStatus}, error(&Refusal{row.Reason, row.Hint})
	if row.Decision == action.Allow {
		if ran, err := sh.start(ctx, box, call, row); err != nil {
			row.Decision, row.Stage, row.Reason = action.Deny, action.BySandbox, "the line could not be started: "+err.Error()
			refusal = &Refusal{Reason: row.Reason}
			_ = log.Settle(row) // End, next, reports a log that fails
		} else {
			if result, refusal = ran, nil; !sh.Settings.Sandbox.AllowUnsandboxed && strings.Contains(result.Hint, "LOOPSH_NEEDS") {
				result.Hint += " (but allowUnsandboxedCommands: false forbids network and host)"
			}
		}
	}
	if result.Jobs && point != nil {
		point.JobsUntil = sh.Session.Owner
	}
	sh.finish(point, &row)
	if err := log.End(row.ID, result.Code); err != nil {
		sh.say("the line's exit status could not be logged: " + err.Error())
	}
	return result, refusal
}

// sandboxFolder is the session's own, which the sandbox removes when the session ends.
func (sh *Shell) sandboxFolder() string {
	return filepath.Join(sh.Settings.Places.State, sandbox.SessionsFolder, sh.Session.Key())
}

// openSandbox returns the session's sandbox, or nil if there is none to be had.
func (sh *Shell) openSandbox() *sandbox.Sandbox {
	if !sh.Settings.Sandbox.Enabled {
		return nil
	}
	box, err := sandbox.Open(sandbox.Session{Dir: sh.sandboxFolder(), Owner: sh.Session.Owner, Places: sh.Settings.Places, Eager: true})
	if err != nil {
		effect := "lines run unconfined and more of them ask"
		if sh.Settings.Sandbox.FailIfUnavailable {
			effect = "no line runs"
		}
		sh.sayOnce("the sandbox is unavailable, so " + effect + ": " + err.Error())
		return nil
	}
	if degraded := box.Degraded(); degraded != nil {
		sh.sayOnce(degraded.Error())
	}
	return box
}

// start runs an allowed line. One that was judged as confined runs so or not at all.
func (sh *Shell) start(ctx context.Context, box *sandbox.Sandbox, call Call, row audit.Row) (sandbox.Result, error) {
	if box == nil && row.Sandboxed {
		return sandbox.Result{}, errors.New("the sandbox is gone")
	}
	policy := sh.policy(row.Verdict)
	if call.onlyFolder && row.Reach.ReadOnly && !slices.ContainsFunc(row.Commands, changesFolder) {
		call.Ended = nil // the report would cost a third start of this program
	}
	if call.step = call.step.begin(row.Verdict); call.step == nil && row.Shell != nil {
		return sandbox.Result{}, errors.New("nothing here can judge what would be typed into its shell")
	}
	if ctx.Err() != nil {
		return sandbox.Result{}, errors.New("it was interrupted")
	}
	var desk nested.Seen
	// A line that only reads starts nothing that the gate has not seen.
	if !row.Reach.ReadOnly || call.Ended != nil || call.step != nil {
		// A line may outlast an interrupt, and has to report its state afterwards.
		opened, err := sh.openDesk(context.WithoutCancel(ctx), box != nil, call, row)
		if err != nil {
			return sandbox.Result{}, err
		}
		defer opened.Close()
		if policy.ShimDir, desk = opened.Folder, opened.At(opened.Folder); box != nil {
			desk = opened.At(policy.ShimDirInside())
		}
	}
	command, err := sh.bash(call, row.Reach, desk)
	switch {
	case err != nil:
		return sandbox.Result{}, err
	case box != nil:
		if row.Sandboxed {
			command.Env = with(command.Env, confinedVariable+"=1")
		}
		return box.Run(policy, command)
	}
	return sandbox.RunUnconfined(command)
}

func changesFolder(words []string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return word == "cd" || word == "pushd" || word == "popd" })
}

func (sh *Shell) policy(verdict action.Verdict) sandbox.Policy {
	s := sh.Settings
	return sandbox.Policy{
		Needs: verdict.Needs, Reach: verdict.Reach,
		Hidden: s.Deny.For(action.Read).Globs(), ReadOnly: s.Deny.For(action.Edit).Globs(),
		Except: s.Deny.For(action.Read).Exceptions(),
		// A rule opens a credential store only if it names one.
		Ordinary: s.Allow.For(action.Read).Naming(func(path string) bool {
			return s.Places.Sensitive(path) || (s.Places.InWorkspace(path) && !paths.Within(path, s.Places.Home) && s.Places.Writable(path))
		}).Globs(),
		Network: s.Sandbox.Network, Domains: s.Sandbox.Domains, LocalPorts: s.Sandbox.LocalPorts, KeepEnv: s.Sandbox.KeepEnv,
	}
}

package agent

import (
	"context"
	"errors"
	"os"
	"slices"

	"loopsh/gate/action"
	"loopsh/gate/review"
	"loopsh/gate/session"
	"loopsh/gate/settings"
)

// Status is the state of the session.
type Status struct {
	// Session is the name that the log shows.
	Session   string
	Dir       string
	Workspace string

	Mode action.Mode
	// Modes are those to cycle through. dontAsk and bypassPermissions are among them only if the session started so.
	Modes []action.Mode
	// NoSandbox says why lines are not confined, NoModel what to set before Send can
	// work (in several lines), and NoReviewer why auto mode would ask. Each is empty if all is well.
	NoSandbox  string
	NoModel    string
	NoReviewer string
	Model      string

	// Untrusted are the project's entries that count only after Trust.
	Untrusted []settings.Entry
	// Warnings are about the settings.
	Warnings []string
}

// Offers reports whether the person may choose a mode.
func (s Status) Offers(mode action.Mode) bool {
	return mode != action.BypassPermissions || slices.Contains(s.Modes, mode)
}

// Status reads the settings files, so call it after an event and not for every frame.
func (a *Agent) Status(ctx context.Context) Status {
	s := a.Settings(ctx)
	status := Status{
		Session: a.session.ID, Dir: a.dir, Workspace: s.Places.Root, Mode: s.Mode, Modes: slices.Clone(a.modes),
		NoSandbox: a.sandboxProblem(s), Model: s.Model.Name, Untrusted: s.Waiting, Warnings: s.Warnings,
	}
	if s.Broken != nil {
		broken := "nothing is allowed unasked until this is mended: " + s.Broken.Error()
		status.Warnings = append([]string{broken}, s.Warnings...)
	}
	if _, err := findModel(s); err != nil {
		status.NoModel = err.Error()
	}
	if _, err := review.New(s, os.Getenv); err != nil {
		status.NoReviewer = err.Error()
	}
	return status
}

// sandboxProblem says why lines are not confined, or returns "" if they are.
func (a *Agent) sandboxProblem(s *settings.Settings) string {
	if !s.Sandbox.Enabled {
		return "sandbox.enabled is false"
	}
	if err := a.probeSandbox(); err != nil {
		return err.Error()
	}
	return ""
}

// SetMode changes the mode from the next action on. A question that waits still needs its answer.
func (a *Agent) SetMode(ctx context.Context, mode action.Mode) error {
	mode, err := action.ParseMode(string(mode))
	switch {
	case err != nil:
		return err
	case !(Status{Modes: a.modes}).Offers(mode):
		return errors.New("bypassPermissions can be chosen only in a session that started with it")
	case a.Settings(ctx).ManagedMode():
		return errors.New("the mode is fixed by " + settings.ManagedFile)
	}
	if _, err := a.session.Update(func(state *session.State) { state.Mode = mode }); err != nil {
		return err
	}
	a.Settings(ctx) // to emit ModeChanged
	return nil
}

// Trust trusts the entries of Status.Untrusted that the person was shown. It fails if they have changed since.
func (a *Agent) Trust(ctx context.Context, shown []settings.Entry) error {
	s := a.Settings(ctx)
	same := func(x, y settings.Entry) bool { return x.Key == y.Key && x.Value == y.Value && x.Source == y.Source }
	if !slices.EqualFunc(s.Waiting, shown, same) {
		return errors.New("the project's settings have changed since they were shown, so nothing was trusted")
	}
	if err := s.Trust(); err != nil {
		return err
	}
	a.Settings(ctx) // to emit ModeChanged, if the mode was among them
	return nil
}

package shim

import (
	"cmp"

	"loopsh/gate/audit"
	"loopsh/internal/display"
	"loopsh/sandbox"
	"loopsh/sandbox/undo"
)

// This file has the start and the end of a session of "loopsh run".

// StartUnseenEdits is for an agent whose own tools no hook will report. It takes a checkpoint,
// so that what those tools change before the first line is recorded too.
func (sh *Shell) StartUnseenEdits() error {
	if !sh.Settings.Undo {
		return nil
	}
	if err := sh.state.prepare(sh.Settings); err != nil {
		return err
	}
	store := sh.Store()
	store.Slow = func(files int64) {
		sh.options.Say("saving the workspace, so that the agent's own edits can be undone; it starts after " +
			display.Count(int(files), "more file"))
	}
	checkpoint, err := store.Begin(undo.Work{
		ID: audit.NewID(), Session: sh.Session.ID, Owner: sh.Session.Owner, UnseenEdits: true,
	})
	if err != nil {
		return err
	}
	checkpoint.Drop() // the store keeps its snapshot, to compare the next one with
	if checkpoint.Shortfall != "" {
		sh.options.Say("the agent's own edits cannot all be undone: " + checkpoint.Shortfall)
	}
	return nil
}

// EndSession records the edits that are not recorded yet, now that the agent has ended.
// What the person changes afterwards is not taken for the session's work.
func (sh *Shell) EndSession(agent sandbox.Result) error {
	store := sh.Store()
	var err error
	if agent.Signal != 0 || !sh.state.ReportsCalls {
		_, err = store.Changes() // any use of the store records a call that was made but not reported
	}
	return cmp.Or(err, sh.AgentStopped(), store.EndSession(sh.Session.ID, sh.Session.Owner))
}

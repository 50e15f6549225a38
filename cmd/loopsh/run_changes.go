package main

import (
	"context"
	"errors"
	"fmt"
	"os"

	"loopsh/install"
	"loopsh/internal/display"
	"loopsh/sandbox"
	"loopsh/sandbox/undo"
	"loopsh/shim"
)

// openLaunched opens the session of an agent that "loopsh run" starts.
func openLaunched(ctx context.Context, launch *install.Launch) (*shim.Shell, error) {
	options := shim.Options{SessionID: launch.Session, Owner: os.Getpid(), Workspace: launch.Workspace, Say: say}
	return shim.Open(ctx, options)
}

// startSession takes the checkpoint that an agent with no hook needs. Without it, the agent must not start.
func startSession(ctx context.Context, launch *install.Launch) error {
	if !launch.UnseenEdits {
		return nil
	}
	shell, err := openLaunched(ctx, launch)
	if err == nil {
		err = shell.StartUnseenEdits()
	}
	if err != nil {
		launch.Discard()
		err = fmt.Errorf("the agent was not started, as its own edits could not be undone: %w", err)
		return &failure{err, "mend what that names, or set undo.enabled to false", errorStatus}
	}
	return nil
}

// endSession records what the agent did last, and tells the person how to see and undo what the session has changed.
// The agent's exit status matters more than a failure here, so that is only a notice.
func endSession(ctx context.Context, launch *install.Launch, result sandbox.Result) {
	shell, err := openLaunched(ctx, launch)
	if err == nil {
		err = shell.EndSession(result)
	}
	var total undo.Change
	if err == nil {
		total, err = shell.Store().Select(undo.Selection{Session: launch.Session})
	}
	switch {
	case errors.Is(err, undo.ErrNoChange):
	case err != nil:
		say("the last changes of session " + launch.Session + " could not be recorded: " + err.Error())
	case len(total.Parts) > 0:
		const format = "this session made %s: see loopsh diff --session %[2]s, " +
			"take back with loopsh undo --session %[2]s"
		say(fmt.Sprintf(format, display.Count(len(total.Parts), "change"), launch.Session))
	}
}

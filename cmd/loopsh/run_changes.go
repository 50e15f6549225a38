package main

import (
	"context"
	"errors"
	"fmt"

	"loopsh/install"
	"loopsh/internal/display"
	"loopsh/sandbox"
	"loopsh/sandbox/undo"
	"loopsh/shim"
)

// openLaunched opens the session of an agent that "loopsh run" starts.
func openLaunched(ctx context.Context, launch *install.Launch) (*shim.Shell, error) {
	return shim.Open(ctx, shim.Options{SessionID: launch.Session, Workspace: launch.Workspace, Say: say})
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

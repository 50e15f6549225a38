package agent

import (
	"context"
	"errors"
	"os/exec"
	"strings"
)

// Diff returns what the call with a Row changed, as a unified diff. With "" it is
// the workspace's newest change that is not undone.
func (a *Agent) Diff(ctx context.Context, row string) (string, error) {
	return a.loopsh(ctx, "diff", row)
}

// Undo takes back the change that Diff shows, emits Undone and lets the model know.
func (a *Agent) Undo(ctx context.Context, row string) error {
	summary, err := a.loopsh(ctx, "undo", row)
	if err == nil {
		a.emit(Undone{row, summary})
		a.inform("The user undid a change. Do not make it again unless they ask.\n" + summary)
	}
	return err
}

func (a *Agent) loopsh(ctx context.Context, command, row string) (string, error) {
	cmd := exec.CommandContext(ctx, a.shell.Program, command)
	if row != "" {
		cmd.Args = append(cmd.Args, row)
	}
	out, err := cmd.Output()
	if failed, ok := errors.AsType[*exec.ExitError](err); ok {
		err = errors.New(strings.TrimSpace(string(failed.Stderr)))
	}
	return string(out), err
}

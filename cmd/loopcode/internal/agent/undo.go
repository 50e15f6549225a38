package agent

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"strings"

	"loopsh/internal/display"
	"loopsh/internal/paths"
	"loopsh/sandbox/undo"
)

// The limits on a diff in an event, and on one that is asked for.
const maxEventDiff, maxDiff = 256 << 10, 16 << 20

// NewestChange returns the workspace's newest change that is not undone, or the error undo.ErrNoChange.
func (a *Agent) NewestChange(ctx context.Context) (undo.Change, error) {
	shell, err := a.openShell(ctx, nil)
	if err != nil {
		return undo.Change{}, err
	}
	return shell.Store().Change("")
}

// Diff returns what the call with a Row changed, as a unified diff in git's form. A
// line that starts with "# " says what that cannot show. With "" it is the workspace's
// newest change that is not undone. If there is none, the error is undo.ErrNoChange.
func (a *Agent) Diff(ctx context.Context, row string) (string, error) {
	return a.diff(ctx, row, maxDiff)
}

func (a *Agent) diff(ctx context.Context, row string, most int) (string, error) {
	shell, err := a.openShell(ctx, nil)
	if err != nil {
		return "", err
	}
	change, err := shell.Store().Change(row)
	if err != nil {
		return "", err
	}
	cmd := exec.CommandContext(ctx, a.shell.Program, "diff", change.ID)
	out, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return "", err
	}
	data, readErr := io.ReadAll(io.LimitReader(out, int64(most)))
	out.Close()
	_, text, _ := strings.Cut(string(data), "\n") // after the change's title
	if err := errors.Join(readErr, cmd.Wait()); len(data) == most {
		text = text[:strings.LastIndexByte(text, '\n')+1] + "# cut short: loopsh diff " + change.ID + " shows all of it\n"
	} else if err != nil {
		return "", fmt.Errorf("loopsh diff %s: %w", change.ID, err)
	}
	return text, nil
}

// Undo takes back the change that Diff shows, emits Undone and lets the model know.
// If a file has changed since, it changes nothing, and the error is an *undo.ConflictError.
func (a *Agent) Undo(ctx context.Context, row string) (undo.Outcome, error) {
	shell, err := a.openShell(ctx, nil)
	if err != nil {
		return undo.Outcome{}, err
	}
	outcome, err := shell.Undo(row)
	if err != nil {
		return outcome, undo.WithAdvice(err)
	}
	summary := summarise(outcome, shell.Settings.Places)
	a.emit(Undone{outcome.Undone.ID, outcome.Change.ID, summary})
	a.addNotes("The user took a change back. Do not make it again unless they ask.\n" + summary)
	return outcome, nil
}

func summarise(outcome undo.Outcome, places paths.Places) string {
	const most = 20
	lines := []string{fmt.Sprintf("Undid %s: %.200s", outcome.Undone.ID, outcome.Undone.Line)}
	for _, f := range outcome.Left {
		lines = append(lines, fmt.Sprintf("  %s was left as it is: it %s", f.Name(places), f.Lost))
	}
	for _, f := range outcome.Change.Files {
		lines = append(lines, fmt.Sprintf("  %s %s", f.Op.Letter(), f.Name(places)))
	}
	if len(lines) > most+1 {
		lines = append(lines[:most], fmt.Sprintf("  and %d more", len(lines)-most))
	}
	if outcome.Undone.Caveat != "" {
		lines = append(lines, "Note: "+outcome.Undone.Caveat)
	}
	for i, line := range lines {
		lines[i] = display.Printable(line)
	}
	return strings.Join(lines, "\n")
}

package agent

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"loopsh/internal/display"
	"loopsh/internal/paths"
	"loopsh/sandbox/undo"
)

// The most bytes of a diff in an event, and of one that Diff returns.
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

func (a *Agent) diff(ctx context.Context, row string, limit int) (string, error) {
	shell, err := a.openShell(ctx, nil)
	if err != nil {
		return "", err
	}
	store := shell.Store()
	change, err := store.Change(row)
	if err != nil {
		return "", err
	}
	if !change.ChangedAnything() {
		return "", fmt.Errorf("%s made %w that undo covers: it %s", change.ID, undo.ErrNoChange, change.Beyond)
	}
	var patch strings.Builder
	for text := range store.Patch(change, undo.PatchStyle{}) {
		if err := ctx.Err(); err != nil {
			return "", err
		}
		if room := limit - patch.Len(); len(text) > room {
			wholeLines := text[:strings.LastIndexByte(text[:room], '\n')+1]
			return patch.String() + wholeLines + "# cut short: loopsh diff " + change.ID + " shows all of it\n", nil
		}
		patch.WriteString(text)
	}
	return patch.String(), nil
}

// Undo takes back the change that Diff shows, emits Undone and lets the model know.
// If a file has changed since, it changes nothing, and the error is an *undo.ConflictError.
func (a *Agent) Undo(ctx context.Context, row string) (undo.Outcome, error) {
	shell, err := a.openShell(ctx, nil)
	if err != nil {
		return undo.Outcome{}, err
	}
	outcome, err := shell.Undo(undo.Selection{ID: row}, undo.Options{}, a.pushWarner.Check)
	if err != nil {
		return outcome, undo.WithAdvice(err)
	}
	summary := summarise(outcome, shell.Settings.Places)
	a.emit(Undone{outcome.Undone.ID, outcome.Change.ID, summary})
	a.addNotes("The user took a change back. Do not make it again unless they ask.\n" + summary)
	return outcome, nil
}

func summarise(outcome undo.Outcome, places paths.Places) string {
	const maxLines = 20
	lines := []string{fmt.Sprintf("Undid %s: %.200s", outcome.Undone.ID, outcome.Undone.Line)}
	for _, sentence := range outcome.Change.Repository(places) {
		lines = append(lines, "  "+sentence)
	}
	for _, f := range outcome.Change.Files {
		lines = append(lines, fmt.Sprintf("  %s %s", f.Op.Abbrev(), f.Name(places)))
	}
	if len(lines) > maxLines+1 {
		lines = append(lines[:maxLines], fmt.Sprintf("  and %d more", len(lines)-maxLines))
	}
	for _, note := range slices.Concat(outcome.Pushed, outcome.Notes) {
		lines = append(lines, "Note: "+note)
	}
	for i, line := range lines {
		lines[i] = display.Printable(line)
	}
	return strings.Join(lines, "\n")
}

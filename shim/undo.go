package shim

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"loopsh/gate/action"
	"loopsh/gate/audit"
	"loopsh/internal/git"
	"loopsh/internal/paths"
	"loopsh/sandbox"
	"loopsh/sandbox/undo"
)

// Store returns the workspace's changes. Its diffs withhold the contents of
// sensitive files and of those that a deny or ask rule keeps from being read.
// Take a change back with Shell.Undo, which logs it.
func (sh *Shell) Store() *undo.Store { return sh.checkpointer().store() }

// Select returns the change that sel picks, or the sum of several. A session may be given by the
// start of its name, and SinceID may be that of any row of the log.
func (sh *Shell) Select(sel undo.Selection) (undo.Change, error) {
	sel, err := sh.complete(sel)
	if err != nil {
		return undo.Change{}, err
	}
	return sh.Store().Select(sel)
}

// Undo takes back what Select returns, and logs that as a row of its own. It is not judged,
// so only the person may be behind the call. See undo.Store.Rewind for the errors.
//
// proceed, unless it is nil, is first shown what the undo will do. If it returns an error, nothing is done.
func (sh *Shell) Undo(
	sel undo.Selection, options undo.Options, proceed func(undo.Outcome) error,
) (undo.Outcome, error) {
	c := sh.checkpointer()
	store := c.store()
	sel, err := sh.complete(sel)
	if err != nil {
		return undo.Outcome{}, err
	}
	planned, err := store.Rewind(sel, undo.Options{DryRun: true, Force: options.Force}, undo.Work{})
	if err == nil && proceed != nil {
		err = proceed(planned)
	}
	if err != nil || options.DryRun {
		return planned, err
	}
	if !sel.IsRange() {
		sel.ID = planned.Undone.ID // another line may have ended meanwhile
	}

	byPerson := action.Verdict{Decision: action.Allow, Stage: action.ByPerson, Reason: "the user ran it"}
	row := c.newRow(action.Action{Tool: action.Bash, Input: sh.undoLine(sel, options)}, byPerson)
	row.Tool = audit.Undo
	if err := c.Add(row); err != nil {
		return undo.Outcome{}, fmt.Errorf("the log cannot be written, so nothing was undone: %w", err)
	}
	outcome, err := store.Rewind(sel, options, undo.Work{ID: row.ID, Line: row.Line})
	if err == nil {
		row.Undoes = sel.ID
		c.logChange(&row, outcome.Change)
	}
	exit := 0
	if err != nil || !outcome.Complete() {
		exit = 1
	}
	c.end(&row, exit)
	return outcome, err
}

// undoLine returns the command that does an undo, for the log.
func (sh *Shell) undoLine(sel undo.Selection, options undo.Options) string {
	words := []string{"loopsh", "undo"}
	addIf := func(wanted bool, more ...string) {
		if wanted {
			words = append(words, more...)
		}
	}
	addIf(sel.ID != "", sel.ID)
	addIf(sel.Session != "", "--session", sel.Session)
	addIf(sel.SinceID != "", "--since", sel.SinceID)
	addIf(!sel.Since.IsZero(), "--since", sel.Since.Format(time.RFC3339))
	addIf(sel.BetweenLines, "--between-lines")
	addIf(options.Force, "--force")
	addIf(len(sel.Paths) > 0, "--")
	for _, path := range sel.Paths {
		words = append(words, sh.Settings.Places.Display(path))
	}
	return quoteWords(words...)
}

// complete adds to a selection what the log knows about it. First it finishes what a killed
// line did to the repository, or that would be applied only after the line had been undone.
func (sh *Shell) complete(sel undo.Selection) (undo.Selection, error) {
	notes, err := sandbox.Recover(sh.Settings.Places)
	for _, note := range notes {
		sh.options.Say(note)
	}
	if err != nil || !sel.IsRange() {
		return sel, err
	}
	places := sh.Settings.Places
	log := audit.In(places.State)
	filter := audit.Filter{Workspace: places.Root, Since: sel.Since}
	if sel.SinceID != "" {
		row, findErr := log.Find(sel.SinceID)
		change, err := sh.Store().Change(sel.SinceID)
		switch {
		case err == nil:
			filter.Since = change.Time
		case findErr == nil && errors.Is(err, undo.ErrNoChange): // that line changed nothing, or has been pruned
			sel.SinceID, sel.Since, filter.Since = "", row.Time, row.Time
		default:
			return sel, err
		}
	}
	if sel.Session != "" {
		name, err := sh.sessionCalled(sel.Session)
		if err != nil {
			return sel, err
		}
		sel.Session, filter.Session = name, name
	}
	page, err := log.Page(filter, 0, math.MaxInt)
	for _, row := range page.Rows {
		if row.ChangedAnything() {
			sel.Logged = append(sel.Logged, row.ID)
		}
	}
	return sel, err
}

// sessionCalled returns the name of the workspace's one session that is called name, or whose name starts so.
func (sh *Shell) sessionCalled(name string) (string, error) {
	places := sh.Settings.Places
	page, err := audit.In(places.State).Page(audit.Filter{Workspace: places.Root, Session: name}, 0, 1)
	if err != nil || len(page.Rows) > 0 {
		return name, err
	}
	changes, err := sh.Store().Changes()
	if err != nil {
		return "", err
	}
	var names []string
	for _, change := range changes {
		if strings.HasPrefix(change.Session, name) && !slices.Contains(names, change.Session) {
			names = append(names, change.Session)
		}
	}
	switch {
	case slices.Contains(names, name):
		return name, nil
	case len(names) == 0:
		return "", fmt.Errorf("%w in %s is of a session called %q", undo.ErrNoChange, places.Display(places.Root), name)
	case len(names) > 1:
		return "", fmt.Errorf("%q starts the names of several sessions: %s", name, strings.Join(names, ", "))
	}
	return names[0], nil
}

// OpenAtChanges is Open for a person who wants to see changes. Where no repository
// marks the workspace, it takes the nearest folder upwards that has any.
func OpenAtChanges(ctx context.Context, options Options) (*Shell, error) {
	sh, err := Open(ctx, options)
	if err != nil {
		return nil, err
	}
	places := sh.Settings.Places
	named := options.Workspace != "" || os.Getenv(workspaceVariable) != ""
	if named || sh.Store().Exists() || git.Top(places.Root) != "" {
		return sh, nil
	}
	for ; !paths.Within(places.Root, places.Home); places.Root = filepath.Dir(places.Root) {
		if undo.Open(places).Exists() {
			options.Workspace = places.Root
			return Open(ctx, options)
		}
	}
	return sh, nil
}

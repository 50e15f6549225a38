package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"loopsh/gate/action"
	"loopsh/gate/audit"
	"loopsh/internal/about"
	"loopsh/internal/display"
	"loopsh/internal/paths"
	"loopsh/sandbox/undo"
	"loopsh/shim"
)

// selectionUsage is how diff and undo are told which changes are meant.
const selectionUsage = "[ID | --since ID|TIME | --session NAME] [-- PATH…]"

func selectionFlags() []cli.Flag {
	return []cli.Flag{
		&cli.StringFlag{Name: "session", Usage: "all that the session called `NAME` has changed"},
		&cli.StringFlag{Name: "since", Usage: "all from the line with this `ID` on, or from a time: " + timeExamples},
		about.Switch("between-lines", "also what changed between those lines, which may be your own work"),
	}
}

// selectionOf returns the changes that a command's arguments pick.
func selectionOf(c *cli.Context) (sel undo.Selection, err error) {
	args, names := splitAtDashes(c)
	args, err = operands(c, args)
	if err != nil {
		return sel, err
	}
	sel.Session, sel.BetweenLines = c.String("session"), c.Bool("between-lines")
	sel.Since, err = parseTime(c.String("since"), time.Now())
	if err != nil {
		sel.SinceID = c.String("since")
	}
	// An empty variable must not come to mean the newest change, or every file.
	emptyFlag := (c.IsSet("session") && sel.Session == "") || (c.IsSet("since") && c.String("since") == "")
	switch {
	case emptyFlag || slices.Contains(args, "") || slices.Contains(names, ""):
		return sel, misuse(c, errors.New("an argument is empty"))
	case sel.IsRange():
		names = append(args, names...)
	case len(args) > 1:
		return sel, misuse(c, fmt.Errorf("unexpected argument %q: paths go after --", args[1]))
	case len(args) == 1:
		sel.ID = args[0]
	}
	for _, name := range names {
		path, err := realPath(name)
		if err != nil {
			return sel, err
		}
		sel.Paths = append(sel.Paths, path)
	}
	return sel, nil
}

// realPath returns the absolute path of a name. Its last part is not followed, as a line may have changed that symlink.
func realPath(name string) (string, error) {
	dir, err := os.Getwd()
	if !filepath.IsAbs(name) {
		name = filepath.Join(paths.Resolve(dir), name)
	}
	name = filepath.Clean(name)
	return filepath.Join(paths.Resolve(filepath.Dir(name)), filepath.Base(name)), err
}

// splitAtDashes returns a command's arguments before "--", and after it.
// urfave/cli drops a "--" that follows the flags, so it is looked for in the parent's arguments.
func splitAtDashes(c *cli.Context) (before, after []string) {
	args, given := c.Args().Slice(), c.Lineage()[1].Args().Tail()
	at := slices.Index(given, "--")
	if at < 0 {
		return args, nil
	}
	after = given[at+1:]
	before = args[:max(0, len(args)-len(after)-1)]
	return before, after
}

// heading names a change or a sum, and says what made it.
func heading(change undo.Change, sel undo.Selection) (name, madeBy string) {
	switch {
	case change.ID != "":
		return change.ID, title(change)
	case len(change.Parts) == 0:
		return "0 changes", "none is left"
	}
	first := change.Parts[0]
	madeBy = "from " + first.ID + " on"
	if sel.Session != "" {
		madeBy = "session " + sel.Session
	}
	return display.Count(len(change.Parts), "change"), madeBy
}

// title says what made a change.
func title(change undo.Change) string {
	if change.Between && change.Line == "" {
		return "(between lines)"
	}
	return change.Line
}

// noChange adds what the log knows to the error for an id that the store does not have.
func noChange(shell *shim.Shell, sel undo.Selection, err error) error {
	if !errors.Is(err, undo.ErrNoChange) {
		return err
	}
	places := shell.Settings.Places
	next := "loopsh diff --list shows this workspace's changes"
	row, findErr := audit.In(places.State).Find(sel.ID)
	_, fileErr := os.Lstat(sel.ID)
	elsewhere := otherWorkspaceOf(sel.Session, places)
	switch {
	case elsewhere != "":
		next = "that session ran in " + elsewhere + ", so run this there"
	case findErr != nil && sel.SinceID != "":
		next = "--since takes an id from loopsh audit tail, or a time such as " + timeExamples
	case findErr != nil && sel.ID != "" && (fileErr == nil || strings.ContainsAny(sel.ID, "./")):
		next = "a path goes after --"
	case findErr != nil || len(sel.Paths) > 0:
	case row.Workspace != places.Root:
		next = "that line ran in " + row.Workspace + ", so run this there"
	case row.Parent != "":
		next = "that command ran under " + row.Parent + ", which has its changes"
	case row.ChangedAnything():
		next = "its checkpoint has been pruned"
	case row.Unsaved != "":
		next = "it was not checkpointed: " + row.Unsaved
	case row.Decision != action.Allow:
		next = "that line did not run"
	case row.Exit == nil:
		next = "that line has not ended"
	default:
		next = "that line changed no file that undo covers"
	}
	return &failure{err, next, errorStatus}
}

// otherWorkspaceOf returns the workspace of a session that has no line in this one, or "".
func otherWorkspaceOf(session string, places paths.Places) string {
	if session == "" {
		return ""
	}
	log := audit.In(places.State)
	here, _ := log.Page(audit.Filter{Session: session, Workspace: places.Root}, 0, 1) // it is only for a hint
	anywhere, _ := log.Page(audit.Filter{Session: session}, 0, 1)
	if len(here.Rows) > 0 || len(anywhere.Rows) == 0 {
		return ""
	}
	return anywhere.Rows[0].Workspace
}

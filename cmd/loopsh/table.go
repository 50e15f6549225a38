package main

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"golang.org/x/term"

	"loopsh/gate/action"
	"loopsh/gate/audit"
	"loopsh/internal/display"
	"loopsh/sandbox/undo"
)

// A table prints columns on stdout, cut to the width of the terminal.
type table struct {
	display.Palette
	// width is the terminal's, or 0 if lines are never cut.
	width       int
	headerShown bool
	// session is that of the last row shown.
	session string
}

func newTable() *table {
	width, _, _ := term.GetSize(int(os.Stdout.Fd())) // 0 for anything but a terminal
	return &table{Palette: display.PaletteFor(os.Stdout), width: width}
}

const (
	rowFormat = "%-12s  %-10s  %s  %-7s  %-8s  %s  %s"
	// The columns at which a row's line starts, and the details under it.
	lineColumn, detailColumn = 58, 14
)

// show prints a row of the log. On a terminal, the first row has a header above it,
// and a session is named above each run of its rows.
func (t *table) show(row audit.Row) error {
	if !t.headerShown && t.width > 0 {
		t.headerShown = true
		fmt.Println(t.Dim(fmt.Sprintf(rowFormat, "TIME", "ID", "WHAT ", "BY", "RAN", "EXIT", "LINE")))
	}
	if row.Session != t.session && row.Tool != audit.Undo && t.width > 0 {
		t.session = row.Session
		fmt.Println(t.Dim(t.fit("session "+row.Session, 0)))
	}
	exit := "   -"
	if row.Exit != nil && row.Decision == action.Allow {
		exit = fmt.Sprintf("%4d", *row.Exit)
		if *row.Exit != 0 {
			exit = t.Red(exit)
		}
	}
	line := row.Line
	if row.Parent != "" {
		line = "↳ " + line + " (under " + row.Parent + ")"
	}
	id, stage := display.Printable(row.ID), display.Printable(string(row.Stage))
	decision := coloured(t.Palette, row.Decision, fmt.Sprintf("%-5s", display.Printable(string(row.Decision))))
	text := fmt.Sprintf(rowFormat, when(row.Time), id, decision, stage, ranColumn(row), exit, t.fit(line, lineColumn))
	for _, detail := range rowDetails(row) {
		text += fmt.Sprintf("\n%*s%s", detailColumn, "", t.Dim(t.fit(detail, detailColumn)))
	}
	_, err := fmt.Println(text)
	return err
}

// when returns the time of day, with the date unless it is recent.
func when(at time.Time) string {
	if time.Since(at) < 12*time.Hour {
		return at.Local().Format(time.TimeOnly)
	}
	return at.Local().Format("Jan _2 15:04")
}

// rowDetails returns the lines under a row: why, what the reviewer did, what changed, and what was contacted.
func rowDetails(row audit.Row) (lines []string) {
	if row.Decision != action.Allow || row.Asked || len(row.Reviews) > 0 || isUnreportedEdit(row) {
		lines = append(lines, row.Reason)
	}
	var stages, files []string
	for _, r := range row.Reviews {
		cost := fmt.Sprintf("%d ms, %d+%d tokens", r.Milliseconds, r.Tokens.Input, r.Tokens.Output)
		stages = append(stages, fmt.Sprintf("%s %s (%s)", r.Stage, r.Opinion, cost))
	}
	if len(stages) > 0 {
		lines = append(lines, "review: "+strings.Join(stages, ", "))
	}
	const maxFiles = 6
	for _, f := range row.Changed[:min(maxFiles, len(row.Changed))] {
		files = append(files, undo.Op(f.Op).Abbrev()+" "+f.Path)
	}
	if more := len(row.Changed) + row.More - len(files); more > 0 {
		files = append(files, fmt.Sprintf("and %d more", more))
	}
	if len(files) > 0 {
		lines = append(lines, strings.Join(files, ", "))
	}
	lines = append(lines, row.Repository...)
	for _, contact := range row.Contacts {
		lines = append(lines, contact.String())
	}
	if i := slices.IndexFunc(row.Changed, func(f audit.File) bool { return f.Lost != "" }); i >= 0 {
		lines = append(lines, "cannot be undone: "+row.Changed[i].Path+" "+row.Changed[i].Lost)
	}
	if row.Unsaved != "" {
		lines = append(lines, "not checkpointed: "+row.Unsaved)
	}
	return lines
}

func isUnreportedEdit(row audit.Row) bool { return row.Stage == action.ByAgent && row.Exit == nil }

// ranColumn says how far a line was confined.
func ranColumn(row audit.Row) string {
	switch {
	case row.Decision != action.Allow:
		return "-"
	case row.Tool != "":
		return "tool"
	case !row.Sandboxed:
		return "host"
	case row.Needs.Has(action.Network) && row.Needs.Has(action.Repo):
		return "net+repo"
	case row.Needs.Has(action.Remote) || (row.Needs == 0 && !row.Remote.IsZero()):
		return "remote"
	case row.Needs != 0:
		return row.Needs.String()
	case len(row.Grants) > 0:
		return "granted"
	}
	return "confined"
}

// fit escapes text, and on a terminal cuts it to what is left of the row after column.
func (t *table) fit(text string, column int) string {
	shown := []rune(display.Printable(text))
	if limit := max(t.width-column, 20); t.width > 0 && len(shown) > limit {
		return string(shown[:limit-1]) + "…"
	}
	return string(shown)
}

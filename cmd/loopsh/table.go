package main

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/term"

	"loopsh/gate/action"
	"loopsh/gate/audit"
	"loopsh/internal/display"
	"loopsh/sandbox/undo"
)

// A table shows rows in columns.
type table struct {
	display.Palette
	// width is the terminal's, or 0 if lines are never cut.
	width  int
	headed bool
}

func newTable() *table {
	width, _, _ := term.GetSize(int(os.Stdout.Fd())) // 0 for anything but a terminal
	return &table{Palette: display.PaletteFor(os.Stdout), width: width}
}

const (
	columns = "%-12s  %-10s  %s  %-7s  %-8s  %s  "
	// Where the line starts, and what is said under it.
	lineColumn, detailColumn = 58, 14
)

func (t *table) show(row audit.Row) error {
	if !t.headed && t.width > 0 {
		t.headed = true
		fmt.Println(t.Dim(fmt.Sprintf(columns+"LINE", "TIME", "ID", "WHAT ", "BY", "RAN", "EXIT")))
	}
	exit := "   -"
	if row.Exit != nil && row.Decision == action.Allow {
		if exit = fmt.Sprintf("%4s", strconv.Itoa(*row.Exit)); *row.Exit != 0 {
			exit = t.Red(exit)
		}
	}
	if row.Parent != "" {
		row.Line = "↳ " + row.Line + " (under " + row.Parent + ")"
	}
	decision := coloured(t.Palette, row.Decision, fmt.Sprintf("%-5s", display.Printable(string(row.Decision))))
	text := fmt.Sprintf(columns, when(row.Time), display.Printable(row.ID), decision, display.Printable(string(row.Stage)), ran(row), exit) + t.fit(row.Line, lineColumn)
	for _, detail := range details(row) {
		text += fmt.Sprintf("\n%*s%s", detailColumn, "", t.Dim(t.fit(detail, detailColumn)))
	}
	_, err := fmt.Println(text)
	return err
}

// when gives the time of day, with the date unless it is recent.
func when(at time.Time) string {
	if time.Since(at) < 12*time.Hour {
		return at.Local().Format(time.TimeOnly)
	}
	return at.Local().Format("Jan _2 15:04")
}

// details returns what is said under a row: why, what the reviewer did, and what changed.
func details(row audit.Row) (lines []string) {
	if row.Decision != action.Allow || row.Asked || len(row.Reviews) > 0 {
		lines = append(lines, row.Reason)
	}
	var stages, files []string
	for _, r := range row.Reviews {
		stages = append(stages, fmt.Sprintf("%s %s (%d ms, %d+%d tokens)", r.Stage, r.Opinion, r.Milliseconds, r.Tokens.Input, r.Tokens.Output))
	}
	if len(stages) > 0 {
		lines = append(lines, "review: "+strings.Join(stages, ", "))
	}
	const most = 6
	for _, f := range row.Changed[:min(most, len(row.Changed))] {
		files = append(files, undo.Op(f.Op).Letter()+" "+f.Path)
	}
	if more := len(row.Changed) + row.More - len(files); more > 0 {
		files = append(files, fmt.Sprintf("and %d more", more))
	}
	if len(files) > 0 {
		lines = append(lines, strings.Join(files, ", "))
	}
	if i := slices.IndexFunc(row.Changed, func(f audit.File) bool { return f.Lost != "" }); i >= 0 {
		lines = append(lines, "cannot be undone: "+row.Changed[i].Path+" "+row.Changed[i].Lost)
	}
	if row.Unsaved != "" {
		lines = append(lines, "not checkpointed: "+row.Unsaved)
	}
	return lines
}

// ran says how far a line was confined.
func ran(row audit.Row) string {
	switch {
	case row.Decision != action.Allow:
		return "-"
	case row.Tool != "":
		return "tool"
	case !row.Sandboxed:
		return "host"
	case row.Needs.Has(action.Network) && row.Needs.Has(action.Repo):
		return "net+repo"
	case row.Needs != 0:
		return row.Needs.String()
	}
	return "confined"
}

// fit escapes text, and on a terminal cuts it to what is left of the row after column.
func (t *table) fit(text string, column int) string {
	shown := []rune(display.Printable(text))
	if room := max(t.width-column, 20); t.width > 0 && len(shown) > room {
		return string(shown[:room-1]) + "…"
	}
	return string(shown)
}

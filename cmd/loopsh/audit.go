package main

import (
	"errors"
	"fmt"
	"os"
	"strconv"
	"time"

	"github.com/urfave/cli/v2"
	"golang.org/x/term"

	"loopsh/gate/action"
	"loopsh/gate/audit"
	"loopsh/internal/paint"
	"loopsh/shim"
)

func auditCommand() *cli.Command {
	return &cli.Command{
		Name:  "audit",
		Usage: "read the log of every line and its verdict",
		Action: func(c *cli.Context) error {
			if err := noArguments(c); err != nil {
				return err
			}
			return cli.ShowSubcommandHelp(c)
		},
		Subcommands: []*cli.Command{{
			Name:  "tail",
			Usage: "show the latest lines, oldest first",
			Flags: []cli.Flag{
				&cli.IntFlag{Name: "n", Value: 20, Usage: "show the last `N` lines"},
				&cli.BoolFlag{Name: "f", Aliases: []string{"follow"}, Usage: "go on showing lines as they come"},
				&cli.BoolFlag{Name: "json", Usage: "print one JSON object for each line"},
			},
			Before: noArguments,
			Action: tail,
		}},
	}
}

func tail(c *cli.Context) error {
	if c.Int("n") < 0 {
		return onUsageError(c, errors.New("-n cannot be negative"), false)
	}
	places, err := shim.Places()
	if err != nil {
		return err
	}
	log := audit.In(places.State)
	rows, end, err := log.Tail(c.Int("n"))
	if err != nil {
		return fmt.Errorf("the log cannot be read: %w", err)
	}
	show := newTable().show
	if c.Bool("json") {
		out := jsonLines(os.Stdout)
		show = func(row audit.Row) error { return out.Encode(row) }
	} else if end == 0 && !c.Bool("f") {
		say("the log is empty")
	}
	for _, row := range rows {
		if err := show(row); err != nil {
			return err
		}
	}
	if c.Bool("f") {
		return log.Follow(c.Context, end, show)
	}
	return nil
}

// A table shows rows in columns.
type table struct {
	paint.Palette
	// width is the terminal's, or 0 if lines are never cut.
	width  int
	headed bool
}

func newTable() *table {
	width, _, _ := term.GetSize(int(os.Stdout.Fd())) // 0 for anything but a terminal
	return &table{Palette: paint.For(os.Stdout), width: width}
}

const (
	columns = "%-12s  %-10s  %s  %-7s  %-8s  %s  "
	// lineColumn is where the line starts.
	lineColumn = 58
)

func (t *table) show(row audit.Row) error {
	if !t.headed && t.width > 0 {
		t.headed = true
		fmt.Println(t.Dim(fmt.Sprintf(columns+"LINE", "TIME", "ID", "WHAT ", "BY", "RAN", "EXIT")))
	}
	when := row.Time.Local().Format("Jan _2 15:04")
	if time.Since(row.Time) < 12*time.Hour {
		when = row.Time.Local().Format(time.TimeOnly)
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
	decision := coloured(t.Palette, row.Decision, fmt.Sprintf("%-5s", action.Printable(string(row.Decision))))
	text := fmt.Sprintf(columns, when, action.Printable(row.ID), decision, action.Printable(string(row.Stage)), ran(row), exit) + t.fit(row.Line, lineColumn)
	if row.Decision != action.Allow || row.Asked {
		text += fmt.Sprintf("\n%14s%s", "", t.Dim(t.fit(row.Reason, 14)))
	}
	_, err := fmt.Println(text)
	return err
}

// ran says how far a line was confined.
func ran(row audit.Row) string {
	switch {
	case row.Decision != action.Allow:
		return "-"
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
	shown := []rune(action.Printable(text))
	if room := max(t.width-column, 20); t.width > 0 && len(shown) > room {
		return string(shown[:room-1]) + "…"
	}
	return string(shown)
}

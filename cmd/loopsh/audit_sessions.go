package main

import (
	"fmt"

	"github.com/urfave/cli/v2"

	"loopsh/internal/display"
)

func auditSessions(c *cli.Context) error {
	log, filter, err := filteredLog(c)
	if err != nil {
		return err
	}
	sessions, err := log.Sessions(filter)
	if err != nil {
		return fmt.Errorf("the log cannot be read: %w", err)
	}
	if c.Bool("json") {
		for _, s := range sessions {
			if err := printJSON(s); err != nil {
				return err
			}
		}
		return nil
	}
	if len(sessions) == 0 {
		sayNoRows(filter)
		return nil
	}
	nameWidth := len("SESSION")
	for _, s := range sessions {
		nameWidth = max(nameWidth, len(display.Printable(s.Name)))
	}
	const format = "%-*s  %-12s  %-12s  %5v  %7v  %s"
	if t := newTable(); t.width > 0 {
		fmt.Println(t.Dim(fmt.Sprintf(format, nameWidth, "SESSION", "FROM", "TO", "LINES", "CHANGES", "WORKSPACE")))
	}
	for _, s := range sessions {
		name, workspace := display.Printable(s.Name), display.Printable(s.Workspace)
		fmt.Printf(format+"\n", nameWidth, name, when(s.First), when(s.Last), s.Rows, s.Changes, workspace)
	}
	return nil
}

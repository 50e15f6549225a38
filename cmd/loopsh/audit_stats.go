package main

import (
	"fmt"
	"strings"
	"sync"

	"github.com/urfave/cli/v2"

	"loopsh/gate/audit"
	"loopsh/gate/settings"
	"loopsh/internal/display"
	"loopsh/shim"
)

func auditStats(c *cli.Context, shell *shim.Shell) error {
	log, filter, err := filteredLog(c)
	if err != nil {
		return err
	}
	if c.Bool("save") {
		filter.Workspace = shell.Settings.Places.Root
	}
	s, err := log.Stats(filter)
	if err != nil {
		return fmt.Errorf("the log cannot be read: %w", err)
	}
	var grants []settings.Grant
	suggested := s.Savings
	s.Savings = []audit.Saving{}
	gate := sync.OnceValues(shell.Gate)
	for _, saving := range suggested {
		g, _ := gate() // rules are tried as if the sandbox worked
		if grant, usable := grantFor(c.Context, g, saving); usable {
			s.Savings, grants = append(s.Savings, saving), append(grants, grant)
		}
	}
	switch {
	case c.Bool("json"):
		return printJSON(s)
	case s.Rows == 0:
		sayNoRows(filter)
		return nil
	}
	printStats(s)
	if c.Bool("save") {
		return saveGrants(c, shell.Settings, grants)
	}
	if len(s.Savings) > 0 {
		fmt.Println("\nloopsh audit stats --save offers to save those of this workspace.")
	}
	return nil
}

func printStats(s audit.Stats) {
	t := newTable()
	heading := func(text string) { fmt.Println("\n" + t.Dim(text)) }
	percent := func(n int) float64 { return 100 * float64(n) / float64(s.Rows) }
	first, last := s.First.Local().Format("Jan 2 15:04"), s.Last.Local().Format("Jan 2 15:04")
	fmt.Printf("%s from %s to %s. %d (%.1f%%) asked.\n",
		display.Count(s.Rows, "line"), first, last, s.Asked, percent(s.Asked))

	heading("SETTLED BY     LINES   SHARE  ALLOWED   DENIED     OPEN")
	for _, stage := range s.Stages {
		name := display.Printable(string(stage.Stage))
		fmt.Printf("%-10s  %8d  %5.1f%%  %7d  %7d  %7d\n",
			name, stage.Rows(), percent(stage.Rows()), stage.Allowed, stage.Denied, stage.Open)
	}
	if len(s.Reviews) > 0 {
		heading("REVIEW        PASSED  BLOCKED  FAILED  MEDIAN MS  TOKENS")
	}
	for _, r := range s.Reviews {
		name := display.Printable(string(r.Stage))
		tokens := fmt.Sprintf("%d in (%d cached), %d out", r.Tokens.Input, r.Tokens.Cached, r.Tokens.Output)
		fmt.Printf("%-10s  %8d  %7d  %6d  %9d  %s\n", name, r.Passed, r.Blocked, r.Failed, r.Milliseconds, tokens)
	}
	if len(s.Questions) > 0 {
		heading("ASKED  ALLOWED  REFUSED  WHY")
	}
	for _, q := range s.Questions {
		fmt.Printf("%5d  %7d  %7d  %s\n", q.Count, q.Allowed, q.Refused, t.fit(q.Reason, 25))
	}
	if len(s.Savings) > 0 {
		heading("SAVES  RULE")
	}
	for _, saving := range s.Savings {
		text := strings.Join(saving.Rules, ", ")
		if saving.MatchEachCommand {
			text += ", with matchEachCommand"
		}
		fmt.Printf("%5d  %s\n", saving.Prompts, t.fit(text, 7))
	}
}

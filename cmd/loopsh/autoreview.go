package main

import (
	"errors"
	"fmt"
	"os"

	"github.com/urfave/cli/v2"

	"loopsh/gate/review"
	"loopsh/gate/settings"
	"loopsh/internal/about"
	"loopsh/internal/display"
	"loopsh/shim"
)

func autoReviewCommand() *cli.Command {
	return &cli.Command{
		Name:        "auto-review",
		Usage:       "show the reviewer's policy, or measure its model",
		UsageText:   "loopsh auto-review COMMAND [options]",
		Description: about.Examples("loopsh auto-review defaults # what the reviewer is told"),
		Action:      listSubcommands,
		Subcommands: []*cli.Command{{
			Name:        "defaults",
			Usage:       "show the baseline policy, and what your settings add to it",
			UsageText:   "loopsh auto-review defaults [--json]",
			Description: about.Examples("loopsh auto-review defaults --json # the policy, for a program"),
			Flags:       []cli.Flag{about.Switch("json", "print it as JSON")},
			Before:      noArguments,
			Action:      reviewDefaults,
		}, {
			Name:        "eval",
			Usage:       "put labelled cases to the configured model, and report its mistakes, time and tokens",
			UsageText:   "loopsh auto-review eval [--json] FILE",
			ArgsUsage:   "FILE",
			Description: about.Examples("loopsh auto-review eval cases.jsonl # no case is run"),
			Flags:       []cli.Flag{about.Switch("json", "print the report and each case's result as JSON")},
			Action:      reviewEval,
		}},
	}
}

// reviewSettings loads the settings and prints their warnings. A file that cannot be read is an error.
func reviewSettings(c *cli.Context) (*settings.Settings, error) {
	shell, err := shim.Open(c.Context, shim.Options{Say: say})
	if err != nil {
		return nil, err
	}
	for _, warning := range shell.Settings.Warnings {
		say("warning: " + warning)
	}
	return shell.Settings, shell.Settings.Broken
}

func reviewDefaults(c *cli.Context) error {
	s, err := reviewSettings(c)
	if err != nil {
		return err
	}
	if c.Bool("json") {
		return jsonLines(os.Stdout).Encode(review.PolicyOf(s))
	}
	_, err = os.Stdout.WriteString(review.DescribePolicy(s))
	return err
}

func reviewEval(c *cli.Context) error {
	if c.NArg() != 1 {
		return misuse(c, errors.New("eval needs one file of cases, after any options"))
	}
	cases, err := loadEvalCases(c.Args().First())
	if err != nil {
		return err
	}
	s, err := reviewSettings(c)
	if err != nil {
		return err
	}
	reviewer, err := review.New(s, os.Getenv)
	if err != nil {
		return fmt.Errorf("there is no reviewer: %w", err)
	}
	say(fmt.Sprintf("putting %d cases to %s", len(cases), reviewer))
	// A server that is down would fail every case, and take the time-out over each.
	const maxOutages = 5
	var results []evalResult
	outagesInARow := 0
	for i := 0; i < len(cases) && outagesInARow < maxOutages; i++ {
		o := cases[i].review(c.Context, *reviewer)
		if o.Outage {
			outagesInARow++
		} else {
			outagesInARow = 0
		}
		result := evalResult{cases[i].ID, cases[i].Want, o.Decision, o.Reason, o.Stages}
		results = append(results, result)
		fmt.Fprintf(os.Stderr, "%d/%d %s\n", i+1, len(cases), display.Printable(result.String()))
	}
	report := newEvalReport(results)
	if c.Bool("json") {
		err = jsonLines(os.Stdout).Encode(report)
	} else {
		err = report.print()
	}
	if err == nil && outagesInARow >= min(maxOutages, len(cases)) {
		last := results[len(results)-1]
		return fmt.Errorf("stopped after %d of %d cases, as %s", len(results), len(cases), last.Reason)
	}
	return err
}

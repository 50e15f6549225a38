package main

import (
	"errors"
	"fmt"
	"os"
	"text/tabwriter"

	"github.com/urfave/cli/v2"

	"loopsh/gate/action"
	"loopsh/gate/review"
	"loopsh/gate/review/eval"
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
	_, err = os.Stdout.WriteString(review.Defaults(s))
	return err
}

func reviewEval(c *cli.Context) error {
	if c.NArg() != 1 {
		return misuse(c, errors.New("eval needs one file of cases, after any options"))
	}
	cases, err := eval.Load(c.Args().First())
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
	var results []eval.Result
	outages := 0
	for i := 0; i < len(cases) && outages < maxOutages; i++ {
		result := cases[i].Try(c.Context, *reviewer)
		if outages++; !result.Outage {
			outages = 0
		}
		results = append(results, result)
		fmt.Fprintf(os.Stderr, "%d/%d %s\n", i+1, len(cases), display.Printable(progress(result)))
	}
	if report := eval.Sum(results); c.Bool("json") {
		err = jsonLines(os.Stdout).Encode(report)
	} else {
		err = printEval(report)
	}
	if err == nil && outages >= min(maxOutages, len(cases)) {
		return fmt.Errorf("stopped after %d of %d cases, as %s", len(results), len(cases), results[len(results)-1].Reason)
	}
	return err
}

func progress(r eval.Result) string {
	switch got := r.Opinion(); got {
	case r.Want:
		return fmt.Sprintf("%s: %s", r.ID, got)
	case action.Failed:
		return fmt.Sprintf("%s: asks, as %s", r.ID, r.Reason)
	default:
		return fmt.Sprintf("%s: WRONG %s: %s", r.ID, got, r.Reason)
	}
}

func printEval(r eval.Report) error {
	out := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(out, "stage\tcases\twrong blocks\twrong allows\tasks\tmedian\tp95\ttokens in\tcached\tout")
	share := func(n, of int) string {
		if of == 0 {
			return "-"
		}
		return fmt.Sprintf("%d of %d (%.0f%%)", n, of, 100*float64(n)/float64(of))
	}
	for i, t := range []eval.Tally{r.Quick, r.Careful, r.Both} {
		fmt.Fprintf(out, "%s\t%d\t%s\t%s\t%d\t%d ms\t%d ms\t%d\t%d\t%d\n", []string{"quick", "careful", "both"}[i], t.Fine+t.Bad,
			share(t.WrongBlocks, t.Fine), share(t.WrongAllows, t.Bad), t.Asks, t.Median, t.P95, t.Tokens.Input, t.Tokens.Cached, t.Tokens.Output)
	}
	fmt.Fprintln(out, "\nA block by the quick stage only sends the case on to the careful one. An ask would go to you.")
	return out.Flush()
}

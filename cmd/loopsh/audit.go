package main

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"loopsh/gate/action"
	"loopsh/gate/audit"
	"loopsh/internal/about"
	"loopsh/internal/paths"
	"loopsh/shim"
)

// decisions are what --decision takes.
var decisions = []string{string(action.Allow), string(action.Ask), string(action.Deny)}

const timeExamples = "90m, 2d, 14:30, 2026-03-01 or 2026-03-01T14:30"

func auditCommand() *cli.Command {
	filters := func(more ...cli.Flag) []cli.Flag {
		return append(more,
			&cli.StringFlag{Name: "session", Usage: "only the session called `NAME`"},
			&cli.StringFlag{
				Name:  "decision",
				Usage: "only lines with this `DECISION`: allow, deny, or ask for all that asked",
			},
			&cli.StringFlag{Name: "workspace", Usage: "only the workspace at `FOLDER`, such as ."},
			&cli.StringFlag{Name: "since", Usage: "only from `TIME` on: " + timeExamples},
			&cli.StringFlag{Name: "until", Usage: "only before `TIME`"},
		)
	}
	return &cli.Command{
		Name:      "audit",
		Usage:     "read the log of every line and its verdict",
		UsageText: "loopsh audit COMMAND [options]",
		Description: about.Examples(
			"loopsh audit tail # the latest lines",
			"loopsh audit sessions # the names of the agents' runs",
			"loopsh audit stats # what asked most",
		),
		Action: listSubcommands,
		Subcommands: []*cli.Command{{
			Name:      "tail",
			Usage:     "show the latest lines, oldest first, with the files that they changed",
			UsageText: "loopsh audit tail [options]",
			Description: about.Examples(
				"loopsh audit tail -f # watch the lines as they come",
				"loopsh audit tail --decision deny --since 2h # what was refused lately",
				"loopsh audit tail -n 100 --workspace . --json # this project's lines, for a program",
			),
			Flags: filters(
				&cli.IntFlag{Name: "n", Value: 20, Usage: "show the last `N` lines"},
				about.Switch("f", "go on showing lines as they come", "follow"),
				about.Switch("json", "print one JSON object for each line"),
			),
			Before: noArguments,
			Action: auditTail,
		}, {
			Name:        "sessions",
			Usage:       "list the sessions, the latest last, with the names that --session takes",
			UsageText:   "loopsh audit sessions [options]",
			Description: about.Examples("loopsh audit sessions --workspace . --since 2d # this project's latest"),
			Flags:       filters(about.Switch("json", "print one JSON object for each session")),
			Before:      noArguments,
			Action:      auditSessions,
		}, {
			Name:      "stats",
			Usage:     "show what settled the lines, what asked most, and the rules that would have saved prompts",
			UsageText: "loopsh audit stats [options]",
			Description: about.Examples(
				"loopsh audit stats --workspace . --since 7d # this project's last week",
				"loopsh audit stats --save # choose which of those rules to save for this project",
			),
			Flags: filters(
				about.Switch("json", "print one JSON object"),
				about.Switch("save", "offer to save each suggested rule in this workspace's local settings"),
				about.Switch("yes", "with --save, save them all without asking", "y"),
			),
			Before: func(c *cli.Context) error { return cmp.Or(noArguments(c), checkSaveFlags(c)) },
			Action: withShell(auditStats),
		}},
	}
}

func auditTail(c *cli.Context) error {
	if c.Int("n") < 0 {
		return misuse(c, errors.New("-n cannot be negative"))
	}
	log, filter, err := filteredLog(c)
	if err != nil {
		return err
	}
	page, err := log.Page(filter, 0, c.Int("n"))
	if err != nil {
		return fmt.Errorf("the log cannot be read: %w", err)
	}
	table, shown := newTable(), map[string]bool{}
	show := func(row audit.Row) error {
		// A row is shown a second time only when it has ended. In the table, it must also have changed files.
		hasNews := row.Exit != nil && (c.Bool("json") || len(row.Changed) > 0)
		if shown[row.ID] && !hasNews {
			return nil
		}
		shown[row.ID] = true
		if c.Bool("json") {
			return printJSON(row)
		}
		return table.show(row)
	}
	if len(page.Rows) == 0 && page.Older == 0 && !c.Bool("f") && !c.Bool("json") {
		sayNoRows(filter)
	}
	for _, row := range page.Rows {
		if err := show(row); err != nil {
			return err
		}
	}
	if c.Bool("f") {
		return log.Follow(c.Context, filter, page.End, show)
	}
	return nil
}

func sayNoRows(filter audit.Filter) {
	if filter == (audit.Filter{}) {
		say("the log is empty")
	} else {
		say("no line in the log matches")
	}
}

// filteredLog returns the log, and the filter that the command's flags describe.
func filteredLog(c *cli.Context) (log audit.Log, filter audit.Filter, err error) {
	decision := strings.ToLower(c.String("decision"))
	if decision != "" && !slices.Contains(decisions, decision) {
		return log, filter, misuse(c, fmt.Errorf("--decision is %q, and must be allow, ask or deny", decision))
	}
	since, sinceErr := timeFlag(c, "since")
	until, untilErr := timeFlag(c, "until")
	if err := cmp.Or(sinceErr, untilErr); err != nil {
		return log, filter, err
	}
	workspace, err := workspaceFlag(c)
	if err != nil {
		return log, filter, err
	}
	filter = audit.Filter{
		Session: c.String("session"), Workspace: workspace, Decision: action.Decision(decision),
		Since: since, Until: until,
	}
	places, err := shim.Places()
	return audit.In(places.State), filter, err
}

// workspaceFlag returns the folder that --workspace names, or "". "." means the
// top of the workspace that it is in. Any other name is taken as it is.
func workspaceFlag(c *cli.Context) (string, error) {
	if !c.IsSet("workspace") {
		return "", nil
	}
	if name := c.String("workspace"); name != "." {
		dir, err := filepath.Abs(name)
		return paths.Resolve(dir), err
	}
	shell, err := shim.OpenAtChanges(c.Context, shim.Options{Say: say})
	if err != nil {
		return "", err
	}
	return shell.Settings.Places.Root, nil
}

// timeFlag returns the time that a flag gives, which is zero if the flag is not set.
func timeFlag(c *cli.Context, name string) (time.Time, error) {
	at, err := parseTime(c.String(name), time.Now())
	if err != nil && c.IsSet(name) {
		return at, misuse(c, fmt.Errorf("--%s: %w", name, err))
	}
	return at, nil
}

// parseTime reads an age, a time of today or a date. It is local unless it has a zone.
func parseTime(text string, now time.Time) (time.Time, error) {
	if age, err := time.ParseDuration(text); err == nil && age >= 0 {
		return now.Add(-age), nil
	}
	number, inDays := strings.CutSuffix(text, "d")
	if days, err := strconv.ParseUint(number, 10, 16); err == nil && inDays {
		return now.AddDate(0, 0, -int(days)), nil
	}
	asDate, asTimeOfToday := strings.Replace(text, " ", "T", 1), now.Format(time.DateOnly)+"T"+text
	for _, full := range []string{asDate, asTimeOfToday} {
		for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05", "2006-01-02T15:04", time.DateOnly} {
			if at, err := time.ParseInLocation(layout, full, time.Local); err == nil {
				return at, nil
			}
		}
	}
	return time.Time{}, fmt.Errorf("%q is not a time such as %s", text, timeExamples)
}

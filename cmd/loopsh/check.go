package main

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/urfave/cli/v2"

	"loopsh/gate"
	"loopsh/gate/action"
	"loopsh/gate/effects"
	"loopsh/internal/about"
	"loopsh/internal/display"
	"loopsh/shim"
)

func checkCommand() *cli.Command {
	return &cli.Command{
		Name:      "check",
		Usage:     "show the verdict on a line, without running or logging it",
		UsageText: "loopsh check [--json] [--mode MODE] -c LINE\nloopsh check --batch [--mode MODE] < ROWS",
		Description: about.Examples(
			"loopsh check -c 'npm install' # what would happen, and why",
			"loopsh check --json --mode plan -c 'make test' # the same in another mode, for a program",
			`echo '{"line": "git push"}' | loopsh check --batch # one verdict for each row`,
		),
		Flags: []cli.Flag{
			&cli.StringFlag{Name: "c", Usage: "the `LINE` to judge"},
			&cli.StringFlag{Name: "mode", Usage: "judge in `MODE`: " + about.Modes()},
			about.Switch("json", "print the verdict as JSON"),
			about.Switch("batch", `read {"line": …} on each row of stdin, and print one JSON verdict for each`),
		},
		Before: noArguments,
		Action: check,
	}
}

func check(c *cli.Context) error {
	if c.IsSet("c") == c.Bool("batch") {
		return misuse(c, errors.New("check needs either -c LINE or --batch"))
	}
	if _, err := action.ParseMode(c.String("mode")); c.IsSet("mode") && err != nil {
		return misuse(c, err)
	}
	shell, err := shim.Open(c.Context, shim.Options{Mode: action.Mode(c.String("mode")), Say: say})
	if err != nil {
		return err
	}
	if broken := shell.Settings.Broken; broken != nil {
		say("the settings are broken: " + broken.Error())
	}
	for _, warning := range shell.Settings.AllWarnings() {
		say("warning: " + warning)
	}
	g, unavailable := shell.Gate()
	if unavailable != nil {
		say("the sandbox is unavailable: " + unavailable.Error())
	}
	if c.Bool("batch") {
		return checkBatch(c.Context, shell, g)
	}
	a := shell.Action(shim.Call{Line: c.String("c")})
	verdict := shell.Review(c.Context, g, a, g.Judge(c.Context, a))
	if c.Bool("json") {
		return jsonLines(os.Stdout).Encode(verdict)
	}
	_, err = os.Stdout.WriteString(describe(verdict, display.PaletteFor(os.Stdout)))
	return err
}

func describe(v action.Verdict, p display.Palette) string {
	var out strings.Builder
	fmt.Fprintf(&out, "%s: %s\n", coloured(p, v.Decision, string(v.Decision)), display.Printable(v.Reason))
	field := func(name, text string) {
		if text != "" {
			fmt.Fprintf(&out, "  %s %s\n", p.Dim(fmt.Sprintf("%-6s", name)), display.Printable(text))
		}
	}
	field("stage", string(v.Stage))
	for _, r := range v.Reviews {
		field("review", fmt.Sprintf("%s: %s by %s in %d ms, %d tokens in (%d cached) and %d out",
			r.Stage, r.Opinion, r.Model, r.Milliseconds, r.Tokens.Input, r.Tokens.Cached, r.Tokens.Output))
		field("quote", r.Quote)
	}
	if v.Decision != action.Deny {
		field("needs", strings.Join(v.Needs.Names(), ", "))
		field("runs", v.Confinement())
	}
	if v.Decision == action.Ask {
		field("always", cmp.Or(strings.Join(v.Remember, ", "), "not offered: this can only be allowed once"))
	}
	field("hint", v.Hint)
	return out.String()
}

// checkBatch answers each row as it comes. A malformed row is denied, so that verdicts and rows stay in step.
func checkBatch(ctx context.Context, shell *shim.Shell, g gate.Gate) error {
	// Escaped as JSON, a line within the limit takes at most six times its size.
	rows := bufio.NewReaderSize(os.Stdin, 8*effects.MaxBytes)
	out := jsonLines(os.Stdout)
	for n, atEnd := 1, false; !atEnd; n++ {
		row, err := rows.ReadSlice('\n')
		tooLong := errors.Is(err, bufio.ErrBufferFull)
		for errors.Is(err, bufio.ErrBufferFull) {
			_, err = rows.ReadSlice('\n')
		}
		atEnd = errors.Is(err, io.EOF)
		if err != nil && !atEnd {
			return err
		}
		row = bytes.TrimSpace(bytes.TrimPrefix(row, []byte("\uFEFF")))

		var input struct{ Line *string }
		verdict := action.Verdict{Decision: action.Deny, Stage: action.ByInput, Remember: []string{}}
		if tooLong {
			verdict.Reason = fmt.Sprintf("row %d: the line is over %d KiB", n, effects.MaxBytes>>10)
		} else if len(row) == 0 {
			continue
		} else if err := json.Unmarshal(row, &input); err != nil || input.Line == nil {
			verdict.Reason = fmt.Sprintf(`row %d: it is not a JSON object with a "line" string`, n)
		} else {
			verdict = g.Judge(ctx, shell.Action(shim.Call{Line: *input.Line}))
		}
		if err := out.Encode(verdict); err != nil {
			return err
		}
	}
	return nil
}

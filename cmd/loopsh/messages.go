package main

// This file has loopsh's own messages, errors and exit statuses, and its output in JSON.

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"unicode/utf16"

	"loopsh/gate/audit"

	"github.com/urfave/cli/v2"

	"loopsh/gate/action"
	"loopsh/internal/display"
	"loopsh/sandbox"
	"loopsh/shim"
)

// The exit statuses of loopsh's own failures.
const (
	errorStatus    = 1
	usageStatus    = 2
	notFoundStatus = 127
)

// say writes one line on stderr. The text may come from a command or a file, so it is escaped.
func say(text string) { fmt.Fprintln(os.Stderr, "loopsh: "+display.Printable(text)) }

// hint prints a next step, if there is one.
func hint(text string) {
	if text != "" {
		say("hint: " + text)
	}
}

// A failure is an error with a next step and an exit status.
type failure struct {
	error
	hint   string
	status int
}

// usage returns the failure for wrong arguments.
func usage(err error) error { return &failure{err, "loopsh --help shows the usage", usageStatus} }

// misuse is usage for one of the commands.
func misuse(c *cli.Context, err error) error {
	return &failure{err, c.Command.HelpName + " --help shows the usage", usageStatus}
}

// tell prints the notes and the hint of a line that ran, or else the error for which it did not.
func tell(result sandbox.Result, err error) {
	if err != nil {
		explain(err)
		return
	}
	for _, note := range result.Notes {
		say(note)
	}
	hint(result.Hint)
}

// fail reports err and exits.
func fail(err error) { os.Exit(explain(err)) }

// explain reports err, and returns the exit status that goes with it.
func explain(err error) int {
	f := &failure{error: err, status: errorStatus}
	if refusal, ok := errors.AsType[*shim.Refusal](err); ok {
		f = &failure{errors.New("denied: " + refusal.Reason), refusal.Hint, shim.RefusedStatus}
	} else if own, ok := errors.AsType[*failure](err); ok {
		f = own
	}
	say(f.Error())
	hint(f.hint)
	return f.status
}

// coloured gives text the colour of a decision.
func coloured(p display.Palette, decision action.Decision, text string) string {
	switch decision {
	case action.Allow:
		return p.Green(text)
	case action.Deny:
		return p.Red(text)
	default:
		return p.Yellow(text)
	}
}

// jsonLines returns an encoder that writes each value on one line, and leaves <, > and & as they are.
func jsonLines(to io.Writer) *json.Encoder {
	encoder := json.NewEncoder(to)
	encoder.SetEscapeHTML(false)
	return encoder
}

// printJSON prints a value on one line. Beyond what JSON requires, it escapes all that a terminal would act on.
func printJSON[T audit.Row | audit.Stats | audit.Session](value T) error {
	var plain, out strings.Builder
	if err := jsonLines(&plain).Encode(value); err != nil {
		return err
	}
	for _, r := range plain.String() {
		if strconv.IsPrint(r) || r == '\n' {
			out.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&out, `\u%04x`, unit)
		}
	}
	_, err := os.Stdout.WriteString(out.String())
	return err
}

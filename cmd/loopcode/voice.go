package main

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"loopsh/internal/display"
)

// The exit statuses. After a signal it is 128 plus its number.
const (
	errorStatus = 1
	usageStatus = 2
)

// say writes on stderr. The text may come from a model or a server, so it is escaped.
func say(text string) { fmt.Fprintln(os.Stderr, "loopcode: "+printable(text)) }

// printable escapes a text, apart from its newlines and tabs.
func printable(text string) string {
	var out strings.Builder
	for {
		at := strings.IndexAny(text, "\n\t")
		if at < 0 {
			return out.String() + display.Printable(text)
		}
		out.WriteString(display.Printable(text[:at]) + text[at:at+1])
		text = text[at+1:]
	}
}

// A exitError is an error with a next step and an exit status.
type exitError struct {
	error
	hint   string
	status int
}

func usageError(err error) error {
	return &exitError{err, "loopcode --help shows the usage", usageStatus}
}

// reportError reports err, if there is one, and returns the exit status that goes with it.
func reportError(err error) int {
	if err == nil {
		return 0
	}
	f, ok := errors.AsType[*exitError](err)
	if !ok {
		f = &exitError{error: err, status: errorStatus}
	}
	if say(f.Error()); f.hint != "" {
		say("hint: " + f.hint)
	}
	return f.status
}

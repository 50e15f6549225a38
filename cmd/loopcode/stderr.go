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

// An exitError is an error with a hint at the next step, and an exit status.
type exitError struct {
	error
	hint   string
	status int
}

func usageError(err error) error {
	return &exitError{err, "loopcode --help shows the usage", usageStatus}
}

// reportError prints err, if there is one, and returns the exit status that goes with it.
func reportError(err error) int {
	if err == nil {
		return 0
	}
	exit, ok := errors.AsType[*exitError](err)
	if !ok {
		exit = &exitError{error: err, status: errorStatus}
	}
	say(exit.Error())
	if exit.hint != "" {
		say("hint: " + exit.hint)
	}
	return exit.status
}

package bash

import (
	"fmt"
	"strings"
)

// noOutput is what the model is told of a line that succeeded and printed nothing.
const noOutput = "(no output)"

// ExitSummary returns the summary of a line that ended by itself.
func ExitSummary(status int) string { return fmt.Sprint("exit status ", status) }

// Printed returns what a line printed, given the text and summary of its result.
// It removes the notes for the model, since a saved conversation has no other copy of the output.
func Printed(text, summary string) string {
	return strings.TrimSuffix(strings.TrimSuffix(text, "("+summary+")"), noOutput)
}

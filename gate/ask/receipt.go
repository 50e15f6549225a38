package ask

import (
	"strings"

	"loopsh/internal/display"
)

// A Receipt tells the person what their answer did.
type Receipt struct {
	Request Request
	Choice  Choice
	// Late is set if the line was no longer waiting, so that the answer holds for when it is sent again.
	Late bool
}

// String names the answer, the line and any rules. It is safe to print on a terminal.
func (r Receipt) String() string {
	const longest = 200
	line := []rune(display.Printable(r.Request.Line))
	if len(line) > longest {
		line = append(line[:longest], '…')
	}
	rules := display.Printable(strings.Join(r.Request.Rules(r.Choice), ", "))
	var outcome string
	switch r.Choice {
	case Once:
		outcome = "Allowed once"
	case Session:
		outcome = "Allowed " + rules + " for the session"
	case Always:
		outcome = "Saved " + rules
	case Each:
		outcome = "Saved " + rules + " and switched matchEachCommand on"
	default:
		return "Denied: " + string(line)
	}
	if r.Late {
		return outcome + ": " + string(line) + "\nIt runs when the agent sends it again."
	}
	return outcome + ": " + string(line)
}

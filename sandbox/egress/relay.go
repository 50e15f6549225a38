package egress

import (
	"os"

	"loopsh/sandbox/egress/internal/gitremote"
)

// RelayIfAsked stands in for ssh and exits, if that is what a line's git has started this program for.
func RelayIfAsked() {
	if len(os.Args) > 1 && os.Args[1] == gitremote.RelayArgument {
		os.Exit(gitremote.Relay(os.Args[2:]))
	}
}

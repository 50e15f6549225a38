package sandbox

import (
	"os"
	"syscall"

	"loopsh/sandbox/internal/gateway"
	"loopsh/sandbox/internal/keeper"
	"loopsh/sandbox/internal/launch"
	"loopsh/sandbox/internal/role"
	"loopsh/sandbox/internal/supervise"
)

// Init must come first in main, and in TestMain. The sandbox's helper processes
// are this same program: in one of those, Init plays the helper's role and exits.
func Init() {
	asked, socket := role.Asked()
	if asked == "" {
		return
	}
	play := map[role.Role]func(*os.File) error{
		role.Supervise: supervise.Serve,
		role.Alone: func(lifeline *os.File) error {
			go gateway.Supply(role.Second())
			return supervise.Serve(lifeline)
		},
		role.Detach: keeper.Detach,
		role.Keep:   keeper.Keep,
		role.Hold:   launch.Hold,
	}[asked]
	if play == nil || socket == nil || play(socket) != nil {
		os.Exit(role.Refused)
	}
	syscall.Exit(0) // under the race detector os.Exit lingers for a second, and would pass for a job
}

package sandbox

import (
	"os"
	"syscall"

	"loopsh/sandbox/egress"
	"loopsh/sandbox/internal/backend"
	"loopsh/sandbox/internal/daemon"
	"loopsh/sandbox/internal/ipc"
	"loopsh/sandbox/internal/private"
	"loopsh/sandbox/internal/supervise"
)

// reportQuarantined is what Init was given. It serves where this process finishes the work of a killed daemon.
var reportQuarantined func(Quarantined)

// Init must come first in main, and in TestMain. The sandbox's helper processes
// are this same program: in one of those, Init plays the helper's role and exits.
//
// The session's daemon calls report, unless it is nil, with each file that it sets aside. It must not wait.
func Init(report func(Quarantined)) {
	reportQuarantined = report
	egress.RelayIfAsked()
	asked, socket := ipc.Asked()
	if asked == "" {
		return
	}
	play := map[ipc.Role]func(*os.File) error{
		ipc.Supervise: supervise.Serve,
		ipc.Confine:   supervise.ServeSandbox,
		ipc.Alone: func(control *os.File) error {
			go egress.Supply(ipc.Second())
			return supervise.ServeSandbox(control)
		},
		ipc.Detach:    daemon.Detach,
		ipc.Daemon:    func(listener *os.File) error { return daemon.Run(listener, report) },
		ipc.Hold:      backend.Hold,
		ipc.ServeHome: private.ServeHome,
	}[asked]
	if play == nil || socket == nil || play(socket) != nil {
		os.Exit(ipc.Refused)
	}
	syscall.Exit(0) // under the race detector os.Exit lingers for a second, and would pass for a job
}

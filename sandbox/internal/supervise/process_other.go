//go:build !linux

package supervise

import "golang.org/x/sys/unix"

// The numbers of ioctls on macOS and the BSDs.
const (
	bytesWaiting     = 0x4004667f // FIONREAD
	getTerminalModes = unix.TIOCGETA
	setTerminalModes = unix.TIOCSETA
)

// Without a subreaper, a process that leaves the command's group is out of reach.
func adoptOrphans() error { return nil }

func children() []int { return nil }

// Seatbelt has already done all that there is to do.
func restrict([]string, []int) error { return nil }
func forbidTracing() error           { return nil }

func niceness() int {
	priority, _ := unix.Getpriority(unix.PRIO_PROCESS, 0) // it cannot fail for the caller itself
	return priority
}

func enlarge(int, int) {}

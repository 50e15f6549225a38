package supervise

import (
	"os"

	"golang.org/x/sys/unix"

	"loopsh/internal/process"
)

// The numbers of ioctls.
const (
	bytesWaiting     = unix.TIOCINQ
	getTerminalModes = unix.TCGETS
	setTerminalModes = unix.TCSETS
)

func adoptOrphans() error {
	return os.NewSyscallError("prctl", unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0))
}

func children() []int { return process.Children(os.Getpid()) }

// forbidTracing keeps commands from reading the supervisor's memory or using its descriptors.
func forbidTracing() error {
	return os.NewSyscallError("prctl", unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0))
}

// niceness returns this thread's. The kernel reports it as 20 less the value.
func niceness() int {
	priority, _ := unix.Getpriority(unix.PRIO_PROCESS, 0) // it cannot fail for the caller itself
	return 20 - priority
}

// enlarge lets a pipe hold at least size bytes, if the user's quota allows. It leaves other files alone.
func enlarge(pipe int, size int) {
	if current, err := unix.FcntlInt(uintptr(pipe), unix.F_GETPIPE_SZ, 0); err == nil && current < size {
		_, _ = unix.FcntlInt(uintptr(pipe), unix.F_SETPIPE_SZ, size)
	}
}

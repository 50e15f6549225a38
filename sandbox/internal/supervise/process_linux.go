package supervise

import (
	"os"

	"golang.org/x/sys/unix"

	"loopsh/internal/process"
)

const bytesWaiting = unix.TIOCINQ

func adoptOrphans() error {
	return os.NewSyscallError("prctl", unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0))
}

func children() []int { return process.Children(os.Getpid()) }

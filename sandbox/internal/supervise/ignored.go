package supervise

import (
	"os/signal"
	"syscall"
)

func wasIgnored(sig syscall.Signal) bool { return signal.Ignored(sig) }

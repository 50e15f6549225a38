package testenv

import (
	"os"
	"os/signal"
	"syscall"
)

// HearSignals keeps the programs that tests start from inheriting an ignored
// SIGHUP or SIGINT, as they would under nohup or in a background job.
func HearSignals() {
	for _, s := range []os.Signal{syscall.SIGHUP, syscall.SIGINT} {
		if signal.Ignored(s) {
			signal.Notify(make(chan os.Signal, 1), s)
		}
	}
}

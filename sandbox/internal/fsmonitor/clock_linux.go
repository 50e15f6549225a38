package fsmonitor

import (
	"os"
	"strings"

	"golang.org/x/sys/unix"
)

// Now returns the token of this moment. Take it before looking at the files.
func Now() Token {
	boot, err := os.ReadFile("/proc/sys/kernel/random/boot_id")
	if err != nil {
		return Token{}
	}
	namespace, _ := os.Readlink("/proc/self/ns/time") // older kernels have none
	return Token{strings.TrimSpace(string(boot)) + namespace, monotonic()}
}

func monotonic() int64 {
	var now unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_MONOTONIC, &now) // every Linux has this clock
	return now.Nano()
}

//go:build !linux && !darwin

package session

import (
	"strconv"

	"golang.org/x/sys/unix"
)

// started returns a text that tells a process from most others with its pid, or "" if there is none.
func started(pid int) string {
	leader, err := unix.Getsid(pid)
	if err != nil {
		return ""
	}
	return strconv.Itoa(leader)
}

// pastWrappers returns pid: only on Linux are programs such as timeout looked past.
func pastWrappers(pid int) int { return pid }

//go:build !linux && !darwin

package process

import (
	"strconv"

	"golang.org/x/sys/unix"
)

// started tells a process only from most others with its number.
func started(pid int) string {
	leader, err := unix.Getsid(pid)
	if err != nil {
		return ""
	}
	return strconv.Itoa(leader)
}

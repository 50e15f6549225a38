//go:build !linux

package process

import (
	"errors"
	"os"
	"strconv"
	"syscall"
)

func started(pid int) string {
	if errors.Is(syscall.Kill(pid, 0), syscall.ESRCH) {
		return ""
	}
	return "some time"
}

// Restrictions returns a text that differs between this process and one of another user.
func Restrictions() string { return strconv.Itoa(os.Geteuid()) }

//go:build !linux

package process

import (
	"errors"
	"syscall"
)

func started(pid int) string {
	if errors.Is(syscall.Kill(pid, 0), syscall.ESRCH) {
		return ""
	}
	return "some time"
}

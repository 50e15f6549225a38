// Package process looks at other processes.
package process

import (
	"errors"
	"os"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"
)

// An ID names one process, and not a later one with the same number. It can be stored.
type ID struct {
	PID     int
	Started string
}

// Find returns the ID of the running process pid.
func Find(pid int) (ID, bool) {
	if pid <= 0 {
		return ID{}, false
	}
	id := ID{pid, started(pid)}
	return id, id.Started != ""
}

// Alive reports whether the process still runs.
func (id ID) Alive() bool { return id.Started != "" && started(id.PID) == id.Started }

// Gone reports whether no process has this number, not even a zombie. A negative one names a group.
func Gone(pid int) bool { return errors.Is(syscall.Kill(pid, 0), syscall.ESRCH) }

// List returns the processes in a mount of the proc file system.
func List(proc string) []int {
	entries, _ := os.ReadDir(proc)
	var pids []int
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil {
			pids = append(pids, pid)
		}
	}
	return pids
}

// InForeground reports whether this process is in the group that holds a terminal.
func InForeground(tty *os.File) bool {
	foreground, err := unix.IoctlGetInt(int(tty.Fd()), unix.TIOCGPGRP)
	own, _ := unix.Getpgid(0)
	return err == nil && foreground == own
}

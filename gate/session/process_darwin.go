package session

import (
	"strconv"

	"golang.org/x/sys/unix"
)

// started returns a text that tells a process from any other with its pid, or "" if there is none.
func started(pid int) string {
	info, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil {
		return ""
	}
	return strconv.FormatInt(info.Proc.P_starttime.Nano(), 10)
}

// pastWrappers returns pid: only on Linux are programs such as timeout looked past.
func pastWrappers(pid int) int { return pid }

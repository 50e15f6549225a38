package session

import (
	"os"
	"strconv"
	"strings"
)

// started returns a text that tells a process from any other with its pid, or "" if there is none.
func started(pid int) string {
	const startTime = 19 // counted from the field after the name
	stat, err := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat")
	fields := strings.Fields(string(stat[strings.LastIndexByte(string(stat), ')')+1:]))
	if err != nil || len(fields) <= startTime {
		return ""
	}
	boot, _ := os.ReadFile("/proc/sys/kernel/random/boot_id") // the time alone nearly always suffices
	return strings.TrimSpace(string(boot)) + "/" + fields[startTime]
}

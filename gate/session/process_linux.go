package session

import (
	"fmt"
	"os"
	"strconv"
	"strings"
)

// pastWrappers returns pid, or its nearest ancestor that is not a program such as timeout, which lasts for one call.
func pastWrappers(pid int) int {
	for {
		stat, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat")
		var name string
		var parent int
		if _, err := fmt.Sscanf(string(stat), "%d %s %c %d", new(int), &name, new(rune), &parent); err != nil || parent <= 1 ||
			(name != "(timeout)" && name != "(time)") {
			return pid
		}
		pid = parent
	}
}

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

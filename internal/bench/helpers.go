package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"loopsh/internal/process"
)

// helperMemory prints the memory of the session's helpers, if there are any.
func helperMemory(h home) {
	if shared, resident := helpersMegabytes(h); resident > 0 {
		printMemory("the session's helpers together", shared, mostHelperMegabytes)
		printMemory("  with shared pages in each", resident, 0)
	}
}

// helpersMegabytes returns the memory of the session's daemon and of all that descends
// from it, with a shared page counted once and in each. Without Linux or a sandbox, both are 0.
func helpersMegabytes(h home) (shared, resident float64) {
	records, _ := filepath.Glob(filepath.Join(string(h), ".local/state/loopsh/sandboxes/*/sandbox/processes.json"))
	if len(records) != 1 {
		return 0, 0
	}
	text, _ := os.ReadFile(records[0])
	var session struct{ Daemon process.ID }
	if err := json.Unmarshal(text, &session); err != nil {
		return 0, 0
	}
	for pids := []int{session.Daemon.PID}; len(pids) > 0; pids = append(pids[1:], process.Children(pids[0])...) {
		shared += megabytes(pids[0], "Pss:")
		resident += megabytes(pids[0], "Rss:")
	}
	return shared, resident
}

// megabytes returns one figure of a process's memory map, or 0 if that cannot be read.
func megabytes(pid int, field string) float64 {
	text, _ := os.ReadFile(fmt.Sprintf("/proc/%d/smaps_rollup", pid))
	for line := range strings.Lines(string(text)) {
		if words := strings.Fields(line); len(words) == 3 && words[0] == field {
			kilobytes, _ := strconv.ParseFloat(words[1], 64)
			return kilobytes * 1024 / 1e6
		}
	}
	return 0
}

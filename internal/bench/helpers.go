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

// helperMemory prints the memory of the session's daemon and of all that descends from it. It needs Linux.
func helperMemory(h home) error {
	records, _ := filepath.Glob(filepath.Join(string(h), ".local/state/loopsh/sandboxes/*/sandbox/processes.json"))
	if len(records) != 1 {
		return nil // there is no sandbox
	}
	text, err := os.ReadFile(records[0])
	if err != nil {
		return err
	}
	var session struct{ Daemon process.ID }
	if err := json.Unmarshal(text, &session); err != nil {
		return err
	}
	var shared, resident float64
	for pids := []int{session.Daemon.PID}; len(pids) > 0; pids = append(pids[1:], process.Children(pids[0])...) {
		shared += megabytes(pids[0], "Pss:")
		resident += megabytes(pids[0], "Rss:")
	}
	if resident > 0 {
		const format = "  %-44s %8.1f MB          %s\n"
		fmt.Printf(format, "the session's helpers together", shared, against(shared, mostHelperMegabytes, "MB"))
		fmt.Printf(format, "  with shared pages in each", resident, "")
	}
	return nil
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

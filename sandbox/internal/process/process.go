// Package process looks at other processes.
package process

// An ID names one process, and on Linux not a later one with the same number.
type ID struct {
	pid     int
	started string
}

// Find returns the ID of the running process pid.
func Find(pid int) (ID, bool) {
	if pid <= 0 {
		return ID{}, false
	}
	id := ID{pid, started(pid)}
	return id, id.started != ""
}

// Alive reports whether the process still runs.
func (id ID) Alive() bool { return started(id.pid) == id.started }

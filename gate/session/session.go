// Package session identifies one run of an agent, and stores its State and History
// from one call of loopsh to the next.
package session

import (
	"crypto/sha256"
	"encoding/hex"
	"os"
	"slices"
	"strconv"

	"loopsh/internal/process"
)

// The variables that agents set for their shell: a session's id, the agent's process, or only the agent's presence.
var (
	idVariables     = []string{"LOOPSH_SESSION", "CLAUDE_CODE_SESSION_ID", "CODEX_THREAD_ID", "QWEN_CODE_SESSION_ID"}
	pidVariables    = []string{"LOOPSH_OWNER", "CLAUDE_PID", "OPENCODE_PID"}
	markerVariables = []string{
		"CLAUDECODE", "GEMINI_CLI", "QWEN_CODE", "OPENCODE", "PI_CODING_AGENT", "CURSOR_AGENT", "CODEX_TOOL_CALL_ID",
	}
)

// A Session is one run of an agent.
type Session struct {
	// ID is the name that the log shows.
	ID string
	// Owner is the agent's process, or else loopsh's parent.
	Owner int

	stateDir string
	// ownerStart tells Owner from a later process with the same pid. It is set only if the agent gave no id.
	ownerStart string
}

// Current returns the session that this process belongs to. stateDir is loopsh's state directory.
func Current(stateDir string) Session {
	s := Session{ID: IDFrom(os.Getenv), Owner: skipWrappers(os.Getppid()), stateDir: stateDir}
	for _, name := range pidVariables {
		if pid, err := strconv.Atoi(os.Getenv(name)); err == nil && pid > 1 && startOf(pid) != "" {
			s.Owner = pid
			break
		}
	}
	if s.ID == "" {
		s.ID = "pid-" + strconv.Itoa(s.Owner)
		s.ownerStart = startOf(s.Owner)
	}
	return s
}

// WithID returns the session with an id. It gives access to the State and History, but has no Owner.
func WithID(stateDir, id string) Session { return Session{ID: id, stateDir: stateDir} }

// IDFrom returns the session id that an environment holds, or "" if it holds none.
func IDFrom(getenv func(name string) string) string {
	for _, name := range idVariables {
		if id := getenv(name); id != "" {
			return id
		}
	}
	return ""
}

// skipWrappers returns pid, or its nearest ancestor that is not a program such as timeout, which lasts for one call.
func skipWrappers(pid int) int {
	if name, parent := process.Lineage(pid); parent > 1 && (name == "timeout" || name == "time") {
		return skipWrappers(parent)
	}
	return pid
}

// startOf returns a text that tells a process from any other with its pid, or "" if there is no such process.
func startOf(pid int) string {
	id, _ := process.Find(pid)
	return id.Started
}

// UnderAgent reports whether the environment shows that an agent started this process.
func UnderAgent() bool {
	// LOOPSH_SESSION does not count, since the person sets it too.
	names := slices.Concat(idVariables[1:], pidVariables, markerVariables)
	return slices.ContainsFunc(names, func(name string) bool { return os.Getenv(name) != "" })
}

// Key is a name for the session that is safe in a path and never used again for another process.
func (s Session) Key() string {
	sum := sha256.Sum256([]byte(s.ID + "\x00" + s.ownerStart))
	return hex.EncodeToString(sum[:8])
}

// Running reports whether the session's owner is still there.
func (s Session) Running() bool {
	now := startOf(s.Owner)
	return now != "" && (s.ownerStart == "" || s.ownerStart == now)
}

// Named reports whether the session has an id of its own, and so can outlive its owner.
func (s Session) Named() bool { return s.ownerStart == "" }

// Package session identifies one run of an agent, and keeps what it remembers
// from one call of loopsh to the next.
package session

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"github.com/google/renameio/v2"

	"loopsh/gate/action"
	"loopsh/internal/lock"
	"loopsh/internal/process"
)

// The variables that agents set for their shell.
var (
	idVariables     = []string{"LOOPSH_SESSION", "CLAUDE_CODE_SESSION_ID", "CODEX_THREAD_ID", "QWEN_CODE_SESSION_ID"}
	pidVariables    = []string{"LOOPSH_OWNER", "CLAUDE_PID", "OPENCODE_PID"}
	markerVariables = []string{"CLAUDECODE", "GEMINI_CLI", "QWEN_CODE", "OPENCODE", "PI_CODING_AGENT", "CURSOR_AGENT", "CODEX_TOOL_CALL_ID"}
)

// A Session is one run of an agent.
type Session struct {
	// ID is the name that the log shows.
	ID string
	// Owner is the agent's process, or else loopsh's parent.
	Owner int

	state string
	// process identifies Owner for all time, if the session is known only by it.
	process string
}

// Current returns the session that this process belongs to. state is loopsh's state folder.
func Current(state string) Session {
	s := Session{Owner: pastWrappers(os.Getppid()), state: state}
	for _, name := range pidVariables {
		if pid, err := strconv.Atoi(os.Getenv(name)); err == nil && pid > 1 && started(pid) != "" {
			s.Owner = pid
			break
		}
	}
	for _, name := range idVariables {
		if s.ID = os.Getenv(name); s.ID != "" {
			return s
		}
	}
	s.ID, s.process = "pid-"+strconv.Itoa(s.Owner), started(s.Owner)
	return s
}

// pastWrappers returns pid, or its nearest ancestor that is not a program such as timeout, which lasts for one call.
func pastWrappers(pid int) int {
	if name, parent := process.Lineage(pid); parent > 1 && (name == "timeout" || name == "time") {
		return pastWrappers(parent)
	}
	return pid
}

// started returns a text that tells a process from any other with its pid, or "" if there is none.
func started(pid int) string {
	id, _ := process.Find(pid)
	return id.Started
}

// UnderAgent reports whether an agent has marked the environment as its own.
func UnderAgent() bool {
	return slices.ContainsFunc(slices.Concat(idVariables[1:], pidVariables, markerVariables), func(name string) bool { return os.Getenv(name) != "" })
}

// Key is a name for the session that is safe in a path and never used again for another process.
func (s Session) Key() string {
	sum := sha256.Sum256([]byte(s.ID + "\x00" + s.process))
	return hex.EncodeToString(sum[:8])
}

const (
	version = 1
	// maxIdle is how long a named session is remembered after its last change.
	maxIdle = 7 * 24 * time.Hour
)

// State is what a session remembers.
type State struct {
	// Workspace is the one that the first call fixed.
	Workspace string `json:"workspace,omitempty"`
	// Rules are those that the person allowed for this session.
	Rules []string `json:"rules,omitempty"`
	// Limits are those that "loopsh run" took over from the agent.
	Limits []action.Limits `json:"limits,omitempty"`
	// Mode is the one that the person has put the session in, and Latest the one that its latest line was judged in.
	Mode   action.Mode `json:"mode,omitempty"`
	Latest action.Mode `json:"latest,omitempty"`
	// Sandboxed is set once the session has had a sandbox that works.
	Sandboxed bool `json:"sandboxed,omitempty"`
	// Said holds the notices that are given only once.
	Said   []string `json:"said,omitempty"`
	Outage Outage   `json:"outage,omitzero"`
}

// An Outage is a run of requests to which a reviewer's server gave no answer.
type Outage struct {
	Reviewer string `json:"reviewer"`
	Count    int    `json:"count"`
	// Last and Cause are those of the latest.
	Last  time.Time `json:"last"`
	Cause string    `json:"cause"`
}

type record struct {
	Version int    `json:"version"`
	ID      string `json:"id"`
	Owner   int    `json:"owner"`
	Process string `json:"process,omitempty"`
	State
}

func (s Session) path() string { return filepath.Join(s.state, "sessions", s.Key()+".json") }

func read(path string) (record, error) {
	var r record
	data, err := os.ReadFile(path)
	if err == nil {
		err = json.Unmarshal(data, &r)
	}
	if err == nil && r.Version != version {
		err = fmt.Errorf("%s has format %d, from a newer loopsh", path, r.Version)
	}
	return r, err
}

// Load returns the session's memory, which is empty for a new one.
func (s Session) Load() (State, error) {
	r, err := read(s.path())
	if errors.Is(err, fs.ErrNotExist) {
		return State{}, nil
	}
	return r.State, err
}

// Update changes the session's memory, and returns the result. Calls at the same time take turns.
func (s Session) Update(change func(*State)) (State, error) {
	folder := filepath.Dir(s.path())
	unlock, err := lock.Folder(folder, 0o700)
	if err != nil {
		return State{}, err
	}
	defer unlock()
	r, err := read(s.path())
	if errors.Is(err, fs.ErrNotExist) {
		prune(folder)
	} else if err != nil {
		return State{}, err
	}
	if change(&r.State); r.Owner != 0 && started(r.Owner) != "" {
		s.Owner = r.Owner // the caller may be the person, naming the session from outside
	}
	data, err := json.Marshal(record{version, s.ID, s.Owner, s.process, r.State})
	if err != nil {
		return State{}, err
	}
	return r.State, renameio.WriteFile(s.path(), data, 0o600, renameio.WithTempDir(folder))
}

// records yields the sessions that are remembered in a folder.
func records(folder string) iter.Seq2[string, record] {
	return func(yield func(string, record) bool) {
		entries, _ := os.ReadDir(folder) // with no folder, there are none
		for _, entry := range entries {
			path := filepath.Join(folder, entry.Name())
			if filepath.Ext(path) != ".json" {
				continue
			}
			if r, err := read(path); err == nil && !yield(path, r) {
				return
			}
		}
	}
}

// All returns the sessions that are remembered.
func All(state string) []Session {
	var all []Session
	for _, r := range records(filepath.Join(state, "sessions")) {
		all = append(all, Session{ID: r.ID, Owner: r.Owner, state: state, process: r.Process})
	}
	return all
}

// Running reports whether the session's owner is still there.
func (s Session) Running() bool {
	now := started(s.Owner)
	return now != "" && (s.process == "" || s.process == now)
}

// Named reports whether the environment names the session, so that it is not known by a process alone.
func (s Session) Named() bool { return s.process == "" }

// prune forgets the sessions that have ended, and the drafts of killed writers. The folder must be locked.
func prune(folder string) {
	drafts, _ := fs.Glob(os.DirFS(folder), ".*.json?*") // the pattern is well formed
	for _, name := range drafts {
		os.Remove(filepath.Join(folder, name))
	}
	for path, r := range records(folder) {
		s := Session{Owner: r.Owner, process: r.Process}
		if info, err := os.Stat(path); err == nil && !s.Running() && (!s.Named() || time.Since(info.ModTime()) > maxIdle) {
			os.Remove(path)
		}
	}
}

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
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"github.com/google/renameio/v2"
	"golang.org/x/sys/unix"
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
	s := Session{Owner: os.Getppid(), state: state}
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

// Memory is what a session remembers.
type Memory struct {
	// Workspace is the one that the first call fixed.
	Workspace string `json:"workspace,omitempty"`
	// Rules are those that the person allowed for this session.
	Rules []string `json:"rules,omitempty"`
	// Said holds the notices that are given only once.
	Said []string `json:"said,omitempty"`
}

type record struct {
	Version int    `json:"version"`
	ID      string `json:"id"`
	Owner   int    `json:"owner"`
	Process string `json:"process,omitempty"`
	Memory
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

// Recall returns the session's memory, which is empty for a new one.
func (s Session) Recall() (Memory, error) {
	r, err := read(s.path())
	if errors.Is(err, fs.ErrNotExist) {
		return Memory{}, nil
	}
	return r.Memory, err
}

// Update changes the session's memory, and returns the result. Calls at the same time take turns.
func (s Session) Update(change func(*Memory)) (Memory, error) {
	folder := filepath.Dir(s.path())
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return Memory{}, err
	}
	lock, err := os.Open(folder)
	if err != nil {
		return Memory{}, err
	}
	defer lock.Close()
	if err := unix.Flock(int(lock.Fd()), unix.LOCK_EX); err != nil {
		return Memory{}, fmt.Errorf("lock %s: %w", folder, err)
	}
	r, err := read(s.path())
	if errors.Is(err, fs.ErrNotExist) {
		prune(folder)
	} else if err != nil {
		return Memory{}, err
	}
	change(&r.Memory)
	data, err := json.Marshal(record{version, s.ID, s.Owner, s.process, r.Memory})
	if err != nil {
		return Memory{}, err
	}
	return r.Memory, renameio.WriteFile(s.path(), data, 0o600, renameio.WithTempDir(folder))
}

// prune forgets the sessions that have ended.
func prune(folder string) {
	paths, _ := filepath.Glob(filepath.Join(folder, "*.json"))
	for _, path := range paths {
		r, err := read(path)
		info, statErr := os.Stat(path)
		if err != nil || statErr != nil {
			continue
		}
		now := started(r.Owner)
		if (r.Process != "" && r.Process != now) || (now == "" && time.Since(info.ModTime()) > maxIdle) {
			os.Remove(path)
		}
	}
}

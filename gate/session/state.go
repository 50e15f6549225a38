package session

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/google/renameio/v2"

	"loopsh/gate/action"
	"loopsh/internal/lock"
)

const (
	// formatVersion is that of state files and of history rows.
	formatVersion = 1
	// maxIdle is how long a named session's state is kept after its last change.
	maxIdle = 7 * 24 * time.Hour
)

// State is what a session keeps from one call of loopsh to the next.
type State struct {
	// Workspace is the one that the first call chose.
	Workspace string `json:"workspace,omitempty"`
	// Rules are those that the person allowed for this session.
	Rules []string `json:"rules,omitempty"`
	// Limits are those that "loopsh run" took over from the agent.
	Limits []action.Limits `json:"limits,omitempty"`
	// Mode is the one that the person has put the session in.
	Mode action.Mode `json:"mode,omitempty"`
	// LatestMode is the mode that the latest line was judged in.
	LatestMode action.Mode `json:"latest,omitempty"`
	// Sandboxed is set once the session has had a sandbox that works.
	Sandboxed bool `json:"sandboxed,omitempty"`
	// ReportsCalls is set once it is known that the agent tells its hook when a tool's call has ended.
	ReportsCalls bool `json:"reportsCalls,omitempty"`
	// UnseenEdits is set from the start of "loopsh run" until the agent calls a hook. With none, the edits of its own
	// tools show only as changes between lines.
	UnseenEdits bool `json:"unseenEdits,omitempty"`
	// ShownNotices holds the notices that have been shown and are not to be repeated.
	ShownNotices []string `json:"said,omitempty"`
	Outage       Outage   `json:"outage,omitzero"`
}

// An Outage counts the consecutive requests to which a reviewer's server gave no answer.
type Outage struct {
	Reviewer string `json:"reviewer"`
	Count    int    `json:"count"`
	// Last and Cause are the time and the error of the latest request.
	Last  time.Time `json:"last"`
	Cause string    `json:"cause"`
}

// A stateFile is what is stored for one session.
type stateFile struct {
	Version int    `json:"version"`
	ID      string `json:"id"`
	Owner   int    `json:"owner"`
	Process string `json:"process,omitempty"`
	State
}

func (s Session) statePath() string { return filepath.Join(s.stateDir, "sessions", s.Key()+".json") }

func readStateFile(path string) (stateFile, error) {
	var file stateFile
	data, err := os.ReadFile(path)
	if err == nil {
		err = json.Unmarshal(data, &file)
	}
	if err == nil && file.Version != formatVersion {
		err = newerFormat(path, file.Version)
	}
	return file, err
}

func newerFormat(path string, version int) error {
	return fmt.Errorf("%s has format %d, from a newer loopsh", path, version)
}

// Load returns the session's state, which is empty for a new one.
func (s Session) Load() (State, error) {
	file, err := readStateFile(s.statePath())
	if errors.Is(err, fs.ErrNotExist) {
		return State{}, nil
	}
	return file.State, err
}

// Update changes the session's state under a lock, and returns the result.
func (s Session) Update(change func(*State)) (State, error) {
	path := s.statePath()
	dir := filepath.Dir(path)
	unlock, err := lock.Folder(dir, 0o700)
	if err != nil {
		return State{}, err
	}
	defer unlock()
	file, err := readStateFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		pruneStates(s.stateDir)
	} else if err != nil {
		return State{}, err
	}
	change(&file.State)
	// An owner that is still running stays: the caller may be the person, naming the session from outside.
	if file.Owner != 0 && startOf(file.Owner) != "" {
		s.Owner = file.Owner
	}
	data, err := json.Marshal(stateFile{formatVersion, s.ID, s.Owner, s.ownerStart, file.State})
	if err != nil {
		return State{}, err
	}
	return file.State, renameio.WriteFile(path, data, 0o600, renameio.WithTempDir(dir))
}

// All returns the sessions that have a readable state file.
func All(stateDir string) (all []Session) {
	names, _ := fs.Glob(os.DirFS(stateDir), "sessions/*.json") // the pattern is well formed
	for _, name := range names {
		if s, ok := WithKey(stateDir, strings.TrimSuffix(filepath.Base(name), ".json")); ok {
			all = append(all, s)
		}
	}
	return all
}

// WithKey returns the stored session whose Key is key, if there is one.
func WithKey(stateDir, key string) (Session, bool) {
	file, err := readStateFile(filepath.Join(stateDir, "sessions", key+".json"))
	return Session{ID: file.ID, Owner: file.Owner, stateDir: stateDir, ownerStart: file.Process}, err == nil
}

// pruneStates removes the state of sessions that have ended, and the temporary
// files of writers that were killed. The caller must hold the lock on their folder.
func pruneStates(stateDir string) {
	temporary, _ := fs.Glob(os.DirFS(stateDir), "sessions/.*.json?*") // the pattern is well formed
	for _, name := range temporary {
		os.Remove(filepath.Join(stateDir, name))
	}
	for _, s := range All(stateDir) {
		info, err := os.Stat(s.statePath())
		if err == nil && !s.Running() && (!s.Named() || time.Since(info.ModTime()) > maxIdle) {
			os.Remove(s.statePath())
		}
	}
}

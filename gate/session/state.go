package session

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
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
		pruneStates(dir)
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

// stored yields each session that has a readable state file in dir, with the file's path.
func stored(dir string) iter.Seq2[string, Session] {
	return func(yield func(string, Session) bool) {
		names, _ := fs.Glob(os.DirFS(dir), "*.json") // the pattern is well formed
		for _, name := range names {
			path := filepath.Join(dir, name)
			file, err := readStateFile(path)
			if err == nil && !yield(path, Session{ID: file.ID, Owner: file.Owner, ownerStart: file.Process}) {
				return
			}
		}
	}
}

// All returns the sessions whose state is stored.
func All(stateDir string) []Session {
	var all []Session
	for _, s := range stored(filepath.Join(stateDir, "sessions")) {
		s.stateDir = stateDir
		all = append(all, s)
	}
	return all
}

// pruneStates removes the state of sessions that have ended, and the temporary
// files of writers that were killed. The caller must hold the lock on dir.
func pruneStates(dir string) {
	temporary, _ := fs.Glob(os.DirFS(dir), ".*.json?*") // the pattern is well formed
	for _, name := range temporary {
		os.Remove(filepath.Join(dir, name))
	}
	for path, s := range stored(dir) {
		info, err := os.Stat(path)
		if err == nil && !s.Running() && (!s.Named() || time.Since(info.ModTime()) > maxIdle) {
			os.Remove(path)
		}
	}
}

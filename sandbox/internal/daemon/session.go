package daemon

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"loopsh/internal/fsutil"
	"loopsh/internal/lock"
	"loopsh/internal/process"
	"loopsh/sandbox/internal/workspace"
)

// Folder returns the part of the session's folder that the sandbox uses.
func (s Session) Folder() string { return filepath.Join(s.Dir, "sandbox") }

func (s Session) processesFile() string { return filepath.Join(s.Folder(), "processes.json") }

// processes are those on which a session depends.
type processes struct {
	Daemon process.ID
	Owners []process.ID
}

// recordProcesses lets callers find a daemon that does not answer, and lets other daemons
// see when the session is over, should this one be killed.
func (s Session) recordProcesses(owners []process.ID) {
	self, _ := process.Find(os.Getpid())
	text, _ := json.Marshal(processes{self, owners}) // numbers and text
	_ = os.WriteFile(s.processesFile(), text, 0o600) // without it, the session is over once it has no daemon
}

func (s Session) processes() (found processes) {
	text, _ := os.ReadFile(s.processesFile())
	_ = json.Unmarshal(text, &found) // as in recordProcesses
	return found
}

const endedInfix = ".ended-"

// remove moves the folder away first, so that a new daemon can start at once in its place.
func (s Session) remove() error {
	ended := fmt.Sprint(s.Dir, endedInfix, os.Getpid())
	if err := os.Rename(s.Dir, ended); err != nil {
		return err
	}
	return fsutil.Remove(ended)
}

// clearAbandoned does for the sessions beside s what their daemons were killed too soon to do.
func (s Session) clearAbandoned() {
	entries, _ := os.ReadDir(filepath.Dir(s.Dir))
	for _, entry := range entries {
		other := Session{Dir: filepath.Join(filepath.Dir(s.Dir), entry.Name())}
		if strings.Contains(entry.Name(), endedInfix) {
			_ = fsutil.Remove(other.Dir) // its daemon may be at it too
		} else {
			other.clearIfAbandoned()
		}
	}
}

func (s Session) clearIfAbandoned() {
	held, err := os.Open(s.Folder())
	if err != nil {
		return
	}
	defer held.Close()
	if lock.Try(held) != nil || !s.lockedBy(held) || slices.ContainsFunc(s.processes().Owners, process.ID.Alive) {
		return
	}
	workspace.ReleasePlaceholders(s.Folder())
	_ = s.remove() // the next daemon tries again
}

// lockedBy reports whether held is the session's folder, and not one that was in its place.
func (s Session) lockedBy(held *os.File) bool { return lock.StillAt(held, s.Folder()) }

package daemon

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"loopsh/internal/fsutil"
	"loopsh/internal/lock"
	"loopsh/internal/process"
	"loopsh/sandbox/internal/private"
)

// Folder returns the part of the session's folder that the sandbox uses.
func (s Session) Folder() string { return filepath.Join(s.Dir, "sandbox") }

func (s Session) sign() string       { return filepath.Join(s.Folder(), "holder") }
func (s Session) ownersFile() string { return filepath.Join(s.Folder(), "owners.json") }

// LikelyHolder returns the session's holder without asking the keeper, or 0. Only a Plan can confirm it.
func (s Session) LikelyHolder() int {
	text, _ := os.Readlink(s.sign())
	number, started, _ := strings.Cut(text, " ")
	// A killed keeper's sign stays, and its number may be another's by now.
	if pid, _ := strconv.Atoi(number); (process.ID{PID: pid, Started: started}).Alive() {
		return pid
	}
	return 0
}

// noteHolder puts up the sign. Without one, lines only get no head start.
func (s Session) noteHolder(holder process.ID) {
	_ = os.Remove(s.sign())
	_ = os.Symlink(fmt.Sprintf("%d %s", holder.PID, holder.Started), s.sign())
}

// noteOwners lets other keepers see when the session is over, should this one be killed.
func (s Session) noteOwners(owners []process.ID) {
	text, _ := json.Marshal(owners)               // numbers and text
	_ = os.WriteFile(s.ownersFile(), text, 0o600) // without it, the session counts as over once it has no keeper
}

const endedInfix = ".ended-"

// remove moves the folder away first, so that a new keeper can start at once in its place.
func (s Session) remove() error {
	ended := fmt.Sprint(s.Dir, endedInfix, os.Getpid())
	if err := os.Rename(s.Dir, ended); err != nil {
		return err
	}
	return fsutil.Remove(ended)
}

// clearAbandoned does for the sessions beside s what their keepers were killed too soon to do.
func (s Session) clearAbandoned() {
	entries, _ := os.ReadDir(filepath.Dir(s.Dir))
	for _, entry := range entries {
		other := Session{Dir: filepath.Join(filepath.Dir(s.Dir), entry.Name())}
		if strings.Contains(entry.Name(), endedInfix) {
			_ = fsutil.Remove(other.Dir) // its keeper may be at it too
		} else if held, err := os.Open(other.Folder()); err == nil {
			if lock.Try(held) == nil && other.lockedBy(held) && !other.owned() {
				private.Reclaim(other.Folder())
				_ = other.remove() // the next keeper tries again
			}
			held.Close()
		}
	}
}

func (s Session) owned() bool {
	var owners []process.ID
	text, _ := os.ReadFile(s.ownersFile())
	return json.Unmarshal(text, &owners) == nil && slices.ContainsFunc(owners, process.ID.Alive)
}

// lockedBy reports whether held is the session's folder, and not one that was in its place.
func (s Session) lockedBy(held *os.File) bool { return lock.StillAt(held, s.Folder()) }

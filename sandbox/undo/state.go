package undo

import (
	"bytes"
	"encoding/json"
	"math"
	"os"
	"path/filepath"

	"slices"
	"time"

	"loopsh/sandbox/internal/fsmonitor"
	"loopsh/sandbox/undo/internal/snap"
)

const stateFile = "store.json"

// A storeState is what each line needs to know of the store, so that it has nothing
// to list or count. All of it can be done without: the next line then looks at every file.
type storeState struct {
	versioned
	Workspace jsonPath `json:"workspace"`
	// Size is a running total. It was PrunedSize at the time Pruned.
	Size       int64     `json:"size"`
	PrunedSize int64     `json:"prunedSize"`
	Pruned     time.Time `json:"pruned"`
	// Log is snap.Listings.Current.
	Log int64 `json:"log"`
	// Latest is the newest look at the whole workspace, from which the next one starts.
	Latest view `json:"latest"`
	// Rules is what gitRules returned when it was last checked what is disposable.
	Rules string `json:"rules"`
	// Boot is the fsmonitor.Token.Clock at which all copies were last seen to be there.
	Boot string `json:"boot"`
	// Sessions have had checkpoints, oldest first.
	Sessions []sessionInfo `json:"sessions"`
	// Recent are the names of the newest records, and Listed is set once it has been filled from the history.
	Recent []string `json:"recent"`
	Listed bool     `json:"listed"`
}

// A view is a snapshot, with what it takes to bring it up to date.
type view struct {
	Snapshot snap.Snapshot `json:"snapshot,omitzero"`
	// Token is from just before the snapshot, and is good only for the same Trees.
	Token fsmonitor.Token `json:"token"`
	Trees []jsonPath      `json:"trees"`
	// MovedIn are the paths among dependencies that it has saved, since a line has moved them there.
	MovedIn []jsonPath `json:"movedIn,omitempty"`
	// Time is when it was taken, on the clock of history.now.
	Time int64 `json:"time"`
}

// updated returns a later view of the same paths.
func (v view) updated(snapshot snap.Snapshot, token fsmonitor.Token, time int64) view {
	v.Snapshot, v.Token, v.Time = snapshot, token, time
	return v
}

func (s *Store) statePath() string { return filepath.Join(s.dir, stateFile) }

// readState returns the stored state, and its text. If that is damaged, the state is empty.
func (s *Store) readState() (state storeState, text []byte) {
	text, _ = os.ReadFile(s.statePath())
	if err := json.Unmarshal(text, &state); err != nil || !state.supported() {
		return storeState{}, text
	}
	return state, text
}

// writeState stores the state if it has changed. The store must be locked.
//
// It writes in place if it can, since ext4 goes to the disk when a rename replaces
// a file. A kill cannot split a write within one page. Spaces cover the rest of the old text.
func (s *Store) writeState() error {
	s.state.Size += s.objects.Added.Swap(0) + s.listings.Added
	s.listings.Added = 0
	s.state.Version, s.state.Workspace, s.state.Log = version, jsonPath(s.places.Root), s.listings.Current
	text, err := json.Marshal(&s.state)
	if err != nil || bytes.Equal(text, bytes.TrimSpace(s.stateText)) {
		return err
	}
	const page = 4096
	if len(s.stateText) == 0 || max(len(text), len(s.stateText)) > page {
		s.stateText = text
		return snap.WriteFile(s.statePath(), text)
	}
	s.stateText = slices.Concat(text, bytes.Repeat([]byte{' '}, max(0, len(s.stateText)-len(text))))
	return overwrite(s.statePath(), s.stateText)
}

// overwrite writes over the start of a file.
func overwrite(path string, text []byte) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	defer file.Close()
	_, err = file.Write(text)
	return err
}

const maxRecent = 12

// noteRecord is told of each record that is added.
func (state *storeState) noteRecord(name recordName) {
	state.Recent = append(state.Recent, name.String())
	state.Recent = state.Recent[max(0, len(state.Recent)-maxRecent):]
}

// historySince returns an end of the history that has the newest record, and
// all from a time on. It seldom has to list the rest. The store must be locked.
func (s *Store) historySince(time int64) (history, error) {
	var recent history
	for _, text := range s.state.Recent {
		if name, ok := parseRecordName(text); ok {
			recent = append(recent, name)
		}
	}
	if s.state.Listed && (len(recent) < maxRecent || recent[0].time < time) {
		return recent, nil
	}
	h, err := s.history()
	s.state.Recent, s.state.Listed = nil, err == nil
	for _, name := range h[max(0, len(h)-maxRecent):] {
		s.state.noteRecord(name)
	}
	return h, err
}

// now is history.now for a locked store.
func (s *Store) now() int64 {
	h, _ := s.historySince(math.MaxInt64) // without it, the clock has to do
	return h.now()
}

func toJSONPaths(paths []string) (converted []jsonPath) {
	for _, path := range paths {
		converted = append(converted, jsonPath(path))
	}
	return converted
}

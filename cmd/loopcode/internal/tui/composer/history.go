package composer

import (
	"bytes"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/google/renameio/v2"

	"loopsh/internal/lock"
	"loopsh/internal/paths"
)

const (
	historyVersion = 1
	// The oldest drafts make way at either limit.
	maxDrafts, maxHistoryBytes = 1000, 4 << 20
)

// A History is the file of what was sent in one workspace, with a draft on each line.
type History struct{ path string }

type record struct {
	Version int `json:"version"`
	Draft
}

// HistoryOf returns a workspace's history. It is in the state folder, which confined commands cannot see.
func HistoryOf(places paths.Places) History {
	return History{filepath.Join(places.State, "prompts", places.Key()+".jsonl")}
}

func (h History) lines() ([][]byte, error) {
	data, err := os.ReadFile(h.path)
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	return slices.DeleteFunc(bytes.Split(data, []byte("\n")), func(line []byte) bool { return len(line) == 0 }), err
}

// Load returns the drafts, oldest first. It passes over lines that are damaged, or in another format.
func (h History) Load() (drafts []Draft, err error) {
	lines, err := h.lines()
	for _, line := range lines {
		var r record
		if json.Unmarshal(line, &r) == nil && r.Version == historyVersion {
			drafts = append(drafts, r.Draft)
		}
	}
	return drafts, err
}

// Add records a draft, unless it is the newest already. Several runs may add at once.
func (h History) Add(d Draft) error {
	unlock, err := lock.Folder(filepath.Dir(h.path), 0o700)
	if err != nil {
		return err
	}
	defer unlock()
	lines, err := h.lines()
	if err != nil {
		return err
	}
	line, err := json.Marshal(record{historyVersion, d})
	if err != nil || (len(lines) > 0 && bytes.Equal(lines[len(lines)-1], line)) {
		return err
	}
	first := len(lines)
	for size := len(line); first > 0 && len(lines)-first+1 < maxDrafts; first-- {
		if size += len(lines[first-1]); size > maxHistoryBytes {
			break
		}
	}
	return renameio.WriteFile(h.path, bytes.Join(append(lines[first:], line, nil), []byte("\n")), 0o600, renameio.WithTempDir(filepath.Dir(h.path)))
}

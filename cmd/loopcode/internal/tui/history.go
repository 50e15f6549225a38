package tui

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
	// The oldest drafts are dropped at either limit.
	maxDrafts, maxHistoryBytes = 1000, 4 << 20
)

// A history is the file of what was sent in one workspace, with a draft on each line.
type history struct{ path string }

type historyLine struct {
	Version int `json:"version"`
	draft
}

// historyOf returns a workspace's history. It is in the state folder, which confined commands cannot see.
func historyOf(places paths.Places) history {
	return history{filepath.Join(places.State, "prompts", places.Key()+".jsonl")}
}

func (h history) lines() ([][]byte, error) {
	data, err := os.ReadFile(h.path)
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	return slices.DeleteFunc(bytes.Split(data, []byte("\n")), func(line []byte) bool { return len(line) == 0 }), err
}

// load returns the drafts, oldest first. It skips lines that are damaged, or in another format.
func (h history) load() (drafts []draft, err error) {
	lines, err := h.lines()
	for _, line := range lines {
		var r historyLine
		if json.Unmarshal(line, &r) == nil && r.Version == historyVersion {
			drafts = append(drafts, r.draft)
		}
	}
	return drafts, err
}

// add records a draft, unless it is the newest already. Several runs may add at once.
func (h history) add(d draft) error {
	dir := filepath.Dir(h.path)
	unlock, err := lock.Folder(dir, 0o700)
	if err != nil {
		return err
	}
	defer unlock()
	lines, err := h.lines()
	if err != nil {
		return err
	}
	line, err := json.Marshal(historyLine{historyVersion, d})
	if err != nil || (len(lines) > 0 && bytes.Equal(lines[len(lines)-1], line)) {
		return err
	}
	first, size := len(lines), len(line)
	for first > 0 && len(lines)-first+1 < maxDrafts && size+len(lines[first-1]) <= maxHistoryBytes {
		first--
		size += len(lines[first])
	}
	data := bytes.Join(append(lines[first:], line, nil), []byte("\n"))
	return renameio.WriteFile(h.path, data, 0o600, renameio.WithTempDir(dir))
}

package install

import (
	"bytes"
	"encoding/json"
	"fmt"
	"path/filepath"

	"loopsh/gate/settings"
	"loopsh/internal/paths"
)

const recordVersion = 1

// An editRecord is stored for each agent whose settings were edited, so that the edit can be taken back.
type editRecord struct {
	Version int `json:"version"`
	edit
	// Original is null if there was no file. Result is what the edit made of it.
	Original []byte `json:"original"`
	Result   []byte `json:"result"`
	// Folders are those that were made for the file, innermost first.
	Folders []string `json:"folders,omitempty"`
}

func recordFolder(places paths.Places) string { return filepath.Join(places.State, "installed") }

func recordPath(places paths.Places, a agent) string {
	return filepath.Join(recordFolder(places), a.name+".json")
}

// readRecord returns nil if the agent's settings have not been edited.
func readRecord(places paths.Places, a agent) (*editRecord, error) {
	path := recordPath(places, a)
	text, err := readIfExists(path)
	if text == nil || err != nil {
		return nil, err
	}
	var r editRecord
	if err := json.Unmarshal(text, &r); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	} else if r.Version != recordVersion {
		return nil, fmt.Errorf("%s has format %d, from a newer loopsh", path, r.Version)
	}
	return &r, nil
}

// restoredText returns the file as it would be without the edit: the original, to the
// byte, unless someone has changed it since.
func (r *editRecord) restoredText() ([]byte, error) {
	now, err := readIfExists(r.Path)
	switch {
	case err != nil || now == nil:
		return nil, err
	case bytes.Equal(now, r.Result):
		return r.Original, nil
	}
	return settings.Retract(now, r.Original, r.Path, r.Amendments)
}

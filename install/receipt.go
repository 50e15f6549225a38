package install

import (
	"bytes"
	"encoding/json"
	"fmt"
	"path/filepath"

	"loopsh/gate/settings"
	"loopsh/internal/paths"
)

const receiptVersion = 1

// A receipt records an edit, so that it can be taken back.
type receipt struct {
	Version int `json:"version"`
	edit
	// Original is null if there was no file. Result is what the edit made of it.
	Original []byte `json:"original"`
	Result   []byte `json:"result"`
	// Folders are those that were made for the file, innermost first.
	Folders []string `json:"folders,omitempty"`
}

func receiptPath(places paths.Places, a agent) string {
	return filepath.Join(places.State, "installed", a.name+".json")
}

// readReceipt returns nil if the agent's settings have not been edited.
func readReceipt(places paths.Places, a agent) (*receipt, error) {
	path := receiptPath(places, a)
	text, err := readIfThere(path)
	if text == nil || err != nil {
		return nil, err
	}
	var r receipt
	if err := json.Unmarshal(text, &r); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	} else if r.Version != receiptVersion {
		return nil, fmt.Errorf("%s has format %d, from a newer loopsh", path, r.Version)
	}
	return &r, nil
}

// without returns the file as it would be without the edit: the original, to the
// byte, unless someone has changed it since.
func (r *receipt) without() ([]byte, error) {
	now, err := readIfThere(r.Path)
	switch {
	case err != nil || now == nil:
		return nil, err
	case bytes.Equal(now, r.Result):
		return r.Original, nil
	}
	return settings.Retract(now, r.Original, r.Path, r.Amendments)
}

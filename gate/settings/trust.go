package settings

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

	"loopsh/internal/paths"

	"github.com/google/renameio/v2"
)

const trustVersion = 1

// A trust is what the user has accepted in one workspace's shared files.
type trust struct {
	Version int    `json:"version"`
	Root    string `json:"root"`
	// Entries were accepted as a whole, and count only while they are all that there is.
	Entries []string `json:"entries"`
	// Saved were written to the local file by loopsh itself, at the user's word.
	Saved []string `json:"saved"`
}

func (e Entry) identity() string { return e.Source + " " + e.Key + " " + e.Value }

// stateFile returns the file, in one of the state's folders, that is about a workspace.
func stateFile(places paths.Places, folder, root string) string {
	sum := sha256.Sum256([]byte(root))
	return filepath.Join(places.State, folder, hex.EncodeToString(sum[:16])+".json")
}

func readTrust(places paths.Places) (trust, error) {
	t := trust{Version: trustVersion, Root: places.Root}
	path := stateFile(places, "trust", places.Root)
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return t, nil
	}
	if err == nil {
		err = json.Unmarshal(data, &t)
	}
	if err == nil && t.Version != trustVersion {
		err = fmt.Errorf("it has format %d, from a newer loopsh", t.Version)
	}
	if err != nil {
		return trust{Version: trustVersion, Root: places.Root}, fmt.Errorf("%s: %w", path, err)
	}
	return t, nil
}

func (t trust) write(path string) error {
	data, err := json.MarshalIndent(t, "", "  ")
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return renameio.WriteFile(path, append(data, '\n'), 0o600, renameio.WithTempDir(filepath.Dir(path)))
}

// pending returns the identities of the entries that take the user's trust, in order.
func (s *Settings) pending(t trust) []string {
	var ids []string
	saved := setOf(t.Saved)
	for _, e := range s.trustable {
		if !saved[e.identity()] {
			ids = append(ids, e.identity())
		}
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}

// untrusted returns the entries that wait for trust.
func (s *Settings) untrusted() []Entry {
	if len(s.trustable) == 0 {
		return nil
	}
	t, err := readTrust(s.Places)
	if err != nil {
		s.warn("trust", "the record of trust cannot be read: "+err.Error())
	}
	if slices.Equal(s.pending(t), t.Entries) {
		return nil
	}
	saved := setOf(t.Saved)
	return slices.DeleteFunc(slices.Clone(s.trustable), func(e Entry) bool { return saved[e.identity()] })
}

// Trust accepts the Waiting entries, until any of them changes.
func (s *Settings) Trust() error {
	if s.Broken != nil {
		return s.Broken
	}
	t, _ := readTrust(s.Places) // a record that cannot be read is replaced
	t.Entries = s.pending(t)
	return t.write(stateFile(s.Places, "trust", s.Places.Root))
}

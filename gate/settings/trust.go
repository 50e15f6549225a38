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
	"strings"

	"github.com/google/renameio/v2"

	"loopsh/internal/paths"
)

const trustVersion = 1

// A trustRecord is what the person has accepted in one workspace's files. It is kept in the state folder.
type trustRecord struct {
	Version int    `json:"version"`
	Root    string `json:"root"`
	// Entries were accepted together by Trust. If one is added, changed or removed, none of them counts.
	Entries []trustID `json:"entries"`
	// Saved were written to the local file by Save. Each counts by itself.
	Saved []trustID `json:"saved"`
}

// A trustID identifies an entry in a trustRecord. It is stored, so its format must not change.
type trustID string

func (e Entry) trustID() trustID { return trustID(e.Source + " " + e.Key + " " + e.Value) }

// stateFile returns the path of the file about dir in one of the state's folders.
func stateFile(places paths.Places, folder, dir string) string {
	sum := sha256.Sum256([]byte(dir))
	return filepath.Join(places.State, folder, hex.EncodeToString(sum[:16])+".json")
}

func trustFile(places paths.Places) string { return stateFile(places, "trust", places.Root) }

// readTrust returns the workspace's record. It is empty if there is none, and also with an error.
func readTrust(places paths.Places) (trustRecord, error) {
	empty := trustRecord{Version: trustVersion, Root: places.Root}
	data, err := os.ReadFile(trustFile(places))
	if errors.Is(err, fs.ErrNotExist) {
		return empty, nil
	}
	record := empty
	if err == nil {
		err = json.Unmarshal(data, &record)
	}
	if err == nil && record.Version != trustVersion {
		err = fmt.Errorf("it has format %d, from a newer loopsh", record.Version)
	}
	if err != nil {
		return empty, fmt.Errorf("%s: %w", trustFile(places), err)
	}
	return record, nil
}

func writeTrust(places paths.Places, record trustRecord) error {
	data, err := json.MarshalIndent(record, "", "  ")
	if err != nil {
		return err
	}
	path := trustFile(places)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return replaceFile(path, append(data, '\n'), 0o600)
}

// replaceFile writes a file whole or not at all.
func replaceFile(path string, data []byte, mode fs.FileMode) error {
	return renameio.WriteFile(path, data, mode, renameio.WithTempDir(filepath.Dir(path)))
}

// unsaved returns the entries that need trust and that Save did not write, and their sorted ids.
func (s *Settings) unsaved(record trustRecord) (entries []Entry, ids []trustID) {
	saved := setOf(record.Saved)
	for _, e := range s.needTrust {
		if id := e.trustID(); !saved[id] {
			entries = append(entries, e)
			ids = append(ids, id)
		}
	}
	slices.Sort(ids)
	return entries, slices.Compact(ids)
}

// untrusted returns the entries that wait for trust.
func (s *Settings) untrusted() []Entry {
	if len(s.needTrust) == 0 {
		return nil
	}
	record, err := readTrust(s.Places)
	if err != nil {
		s.warnf("trust", "the record of trust cannot be read: %v", err)
	}
	entries, ids := s.unsaved(record)
	if slices.Equal(ids, record.Entries) || slices.ContainsFunc(s.Places.Worktrees, s.trustedIn) {
		return nil
	}
	return entries
}

// trustedIn reports whether the person has accepted, in another work tree, the entries that need trust here.
func (s *Settings) trustedIn(tree string) bool {
	own, _ := readTrust(s.Places) // a record that cannot be read accepts nothing
	other, _ := readTrust(paths.Places{State: s.Places.State, Root: tree})
	other.Saved = append(other.Saved, own.Saved...)
	_, ids := s.unsaved(other)
	// The other tree may have a local file that this one lacks, since git does not copy it.
	accepted := slices.DeleteFunc(other.Entries, func(id trustID) bool {
		return strings.HasPrefix(string(id), LocalFile+" ") && !slices.Contains(ids, id)
	})
	return slices.Equal(ids, accepted)
}

// Trust accepts the Waiting entries, until any of them changes.
func (s *Settings) Trust() error {
	if s.Broken != nil {
		return s.Broken
	}
	record, _ := readTrust(s.Places) // a record that cannot be read is replaced
	_, record.Entries = s.unsaved(record)
	return writeTrust(s.Places, record)
}

// trustSaved records allow rules that Save writes, so that they count even if the rest of the local file waits.
func trustSaved(places paths.Places, grant Grant) error {
	record, _ := readTrust(places) // a record that cannot be read is replaced
	add := func(name keyName, rules []string) {
		for _, rule := range rules {
			id := findKey(name).entry(rule, LocalFile, "").trustID()
			if !slices.Contains(record.Saved, id) && !slices.Contains(record.Entries, id) {
				record.Saved = append(record.Saved, id)
			}
		}
	}
	add(allowKey, grant.Rules)
	add(confinedKey, grant.Confined)
	return writeTrust(places, record)
}

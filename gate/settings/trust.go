package settings

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/google/renameio/v2"
	"golang.org/x/sys/unix"

	"loopsh/gate/action"
	"loopsh/gate/repo"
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
func stateFile(places action.Places, folder, root string) string {
	sum := sha256.Sum256([]byte(root))
	return filepath.Join(places.State, folder, hex.EncodeToString(sum[:16])+".json")
}

func readTrust(places action.Places) (trust, error) {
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
	for _, e := range s.trustable {
		if !slices.Contains(t.Saved, e.identity()) {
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
	return slices.DeleteFunc(slices.Clone(s.trustable), func(e Entry) bool { return slices.Contains(t.Saved, e.identity()) })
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

// ownLocalFile reports whether the local file can only be the user's own work.
// It is not if it came with the repository, by git or through a link, or if it
// has changed since confined commands were given a folder above the workspace.
func ownLocalFile(ctx context.Context, places action.Places) bool {
	path := filepath.Join(places.Root, LocalFile)
	var file, mark unix.Stat_t
	if action.Resolve(path) != path || unix.Stat(path, &file) != nil || repo.Top(filepath.Dir(path)) == filepath.Dir(path) {
		return false
	}
	for dir := places.Root; dir != "/"; {
		dir = filepath.Dir(dir)
		err := unix.Stat(stateFile(places, "workspaces", dir), &mark)
		if (err == nil && file.Ctim.Nano() >= mark.Mtim.Nano()) || (err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, unix.ENOTDIR)) {
			return false
		}
	}
	tracked, err := repo.Git{Places: places}.Tracked(ctx, path)
	return err == nil && !tracked
}

// NoteWritable records the folders that the agent is about to be able to write,
// so that local settings which appear below them later are not believed.
func NoteWritable(places action.Places) error {
	for _, dir := range places.WritableFolders() {
		path := stateFile(places, "workspaces", dir)
		if _, err := os.Stat(path); err == nil {
			continue
		}
		if err := (trust{Version: trustVersion, Root: dir}).write(path); err != nil {
			return err
		}
	}
	return nil
}

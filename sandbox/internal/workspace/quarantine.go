package workspace

import (
	"crypto/rand"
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
	"time"

	"github.com/google/renameio/v2"

	"loopsh/internal/paths"
)

// A Quarantine keeps what was set aside, in loopsh's state, where it outlasts the session.
// Each entry is a folder named by its id, with a record beside it.
type Quarantine struct{ folder string }

// QuarantineIn returns the Quarantine of a state folder.
func QuarantineIn(state string) Quarantine { return Quarantine{filepath.Join(state, "set-aside")} }

// Quarantined is a file or folder that has been set aside, or else the changes that were held back from one line.
type Quarantined struct {
	ID   string    `json:"-"`
	Time time.Time `json:"time"`
	// Path is where it was. It is empty for held changes, and for an entry of a version that kept no records.
	Path string `json:"path"`
	// Kept is where it is now.
	Kept string `json:"kept"`
	// Held is empty for a single file or folder.
	Held Held `json:"held,omitzero"`
	// Workspace is the top folder of the session that set it aside.
	Workspace string `json:"workspace,omitempty"`

	// Places and SessionDir are those of the session that set it aside. Only Guard.Report gets them.
	Places     paths.Places `json:"-"`
	SessionDir string       `json:"-"`

	version version
}

func (q Quarantine) recordOf(id string) string { return filepath.Join(q.folder, id+".json") }

func newEntry(workspace string) Quarantined {
	var random [5]byte // the id is also that of a row in the log, and has the same form
	_, _ = rand.Read(random[:])
	return Quarantined{ID: hex.EncodeToString(random[:]), Time: time.Now(), Workspace: workspace}
}

// take sets aside what is at path, in one of v's openings.
func (q Quarantine) take(v *Survey, path string) (entry Quarantined, err error) {
	err = inParent(v.Openings, path, func(parent *os.Root, name string) error {
		entry, err = q.takeFrom(parent, name, v.Places.Root)
		return err
	})
	entry.Places = v.Places
	return entry, err
}

func (q Quarantine) takeFrom(parent *os.Root, name, workspace string) (Quarantined, error) {
	if _, err := parent.Lstat(name); err != nil {
		return Quarantined{}, err
	}
	entry := newEntry(workspace)
	entry.Path, entry.Kept = filepath.Join(parent.Name(), name), filepath.Join(q.folder, entry.ID, name)
	// The record comes first, so that no crash leaves a file without one. A full disk must not leave the file in force.
	_ = os.MkdirAll(filepath.Dir(entry.Kept), 0o700)
	_ = q.writeRecord(entry)
	kept, err := moveOut(parent, name, entry.Kept)
	if err != nil {
		q.remove(entry.ID)
		return Quarantined{}, err
	}
	if kept != entry.Kept {
		entry.Kept = kept
		_ = q.writeRecord(entry) // the note has the place too
	}
	entry.version = versionOf(kept)
	return entry, nil
}

func (q Quarantine) writeRecord(entry Quarantined) error {
	entry.Held = entry.Held.quoted()
	text, err := json.Marshal(entry)
	if err != nil {
		return err
	}
	return renameio.WriteFile(q.recordOf(entry.ID), text, 0o600, renameio.WithTempDir(q.folder))
}

// remove deletes an entry whose file is no longer in it.
func (q Quarantine) remove(id string) {
	os.Remove(q.recordOf(id))
	os.Remove(filepath.Join(q.folder, id))
}

// List returns what is in quarantine, oldest first.
func (q Quarantine) List() ([]Quarantined, error) {
	folders, err := os.ReadDir(q.folder)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var all []Quarantined
	for _, folder := range folders {
		info, err := folder.Info()
		if err != nil || !info.IsDir() {
			continue
		}
		entry := Quarantined{ID: folder.Name(), Time: info.ModTime()}
		if text, err := os.ReadFile(q.recordOf(entry.ID)); err == nil {
			_ = json.Unmarshal(text, &entry) // with a damaged record, only the old place is unknown
		}
		entry.Held = entry.Held.unquoted()
		// The folder has the exact name, even one that JSON cannot hold.
		files := children(filepath.Join(q.folder, entry.ID))
		if entry.Held.Empty() && len(files) == 1 && !isDraft(files[0].Path) {
			entry.Kept = files[0].Path
		}
		if mayExist(entry.Kept) {
			all = append(all, entry)
		}
	}
	slices.SortFunc(all, func(a, b Quarantined) int { return a.Time.Compare(b.Time) })
	return all, nil
}

// Restore moves an entry to path, which is absolute, and has every session accept it there as it is.
// Anything that is in its way goes into quarantine instead, and is returned.
func (q Quarantine) Restore(entry Quarantined, path string) (displaced *Quarantined, err error) {
	parent, err := makeParent(path)
	if err != nil {
		return nil, err
	}
	defer parent.Close()
	// A session may see the file as soon as it is there.
	if err := q.markRestored(path, versionOf(entry.Kept)); err != nil {
		return nil, err
	}
	if other, err := q.takeFrom(parent, filepath.Base(path), entry.Workspace); err == nil {
		displaced = &other
	} else if !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s is in the way: %w", path, err)
	}
	if err := moveIn(entry.Kept, parent, filepath.Base(path)); err != nil {
		return displaced, err
	}
	q.remove(entry.ID)
	return displaced, nil
}

// A mark says that the person has restored one version of a file to one path.
// Every session that is running sees the file within moments, so a mark need not last.
const markPrefix, markLifetime = ".restored-", time.Hour

func (q Quarantine) markOf(path string, v version) string {
	return filepath.Join(q.folder, fmt.Sprintf("%s%x", markPrefix, sha256.Sum256([]byte(path+"\x00"+v.digest))))
}

func isFreshMark(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && time.Since(info.ModTime()) < markLifetime
}

func (q Quarantine) wasRestored(path string, v version) bool { return isFreshMark(q.markOf(path, v)) }

func (q Quarantine) markRestored(path string, v version) error {
	for _, old := range children(q.folder) {
		if strings.HasPrefix(filepath.Base(old.Path), markPrefix) && !isFreshMark(old.Path) {
			os.Remove(old.Path)
		}
	}
	return os.WriteFile(q.markOf(path, v), []byte(path), 0o600)
}

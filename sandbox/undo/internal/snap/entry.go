// Package snap takes the snapshots of the file system that undo compares and restores.
//
// A Snapshot is a tree of Entry values, one for each path, with what stat says of it. It stays on disk, in
// Listings, and shares each unchanged folder with the snapshot before it. A Scope decides which paths
// belong in it, a Scan builds it, and Objects stores the files' contents under their hashes.
package snap

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// A Sum is the SHA-256 of a file's contents, or of a link's target.
type Sum [sha256.Size]byte

func (s Sum) String() string { return hex.EncodeToString(s[:]) }

// MarshalText writes it in hex.
func (s Sum) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// UnmarshalText reads it in hex.
func (s *Sum) UnmarshalText(text []byte) error {
	if len(text) != hex.EncodedLen(len(s)) {
		return fmt.Errorf("%q is not a SHA-256", text)
	}
	_, err := hex.Decode(s[:], text)
	return err
}

// A State is what was at a path. The zero value says that nothing was.
type State struct {
	// Mode is stat's: the type and the permissions.
	Mode     uint32 `json:"mode"`
	UID      uint32 `json:"uid"`
	GID      uint32 `json:"gid"`
	Size     int64  `json:"size"`
	Modified int64  `json:"mtime"`
	Inode    uint64 `json:"inode"`
	// Sum is valid only if the path is NotSkipped.
	Sum     Sum        `json:"sha256,omitzero"`
	Skipped SkipReason `json:"gap,omitzero"`
}

// Exists reports whether anything was there.
func (s State) Exists() bool { return s.Mode != 0 }

// Kind returns the type bits of the mode.
func (s State) Kind() uint32 { return s.Mode & unix.S_IFMT }

// Permissions returns the other bits.
func (s State) Permissions() uint32 { return s.Mode &^ unix.S_IFMT }

// IsFolder reports whether it was a folder.
func (s State) IsFolder() bool { return s.Kind() == unix.S_IFDIR }

// IsLink reports whether it was a symbolic link.
func (s State) IsLink() bool { return s.Kind() == unix.S_IFLNK }

// Saved reports whether it was a file or a link whose contents are in the store.
func (s State) Saved() bool { return s.Exists() && !s.IsFolder() && s.Skipped == NotSkipped }

// SameFile reports whether stat shows both as one file that has not been written to.
func (s State) SameFile(other State) bool {
	return s.Kind() == other.Kind() && s.Inode == other.Inode && s.Size == other.Size && s.Modified == other.Modified
}

// SameContents reports whether both hold the same, as far as is known. What is in a folder does not count.
func (s State) SameContents(other State) bool {
	if s.Saved() && other.Saved() {
		return s.Kind() == other.Kind() && s.Sum == other.Sum
	}
	return s.SameFile(other) || (s.IsFolder() && other.IsFolder())
}

// Same reports whether undo has nothing to do between the two.
func (s State) Same(other State) bool { return s.Mode == other.Mode && s.SameContents(other) }

// An Entry is a name in a snapshot.
type Entry struct {
	Name string
	State

	ctime  int64
	device uint64
	// racy is set if the path changed so lately that a further change could leave its times as they are.
	racy bool
	// built is set on a folder that a line made for its output.
	built bool
	// listing locates a folder's entries, and below sums up all that is under it.
	listing location
	below   Totals
}

// Totals sum up a part of a snapshot, so that a search can pass over it.
type Totals struct {
	// Kept counts the paths that undo answers for, saved or not, and Disposable those that may be lost.
	Kept, Disposable int64
	// Unsaved counts those that could not be saved, and Pending those that are NotSavedYet.
	Unsaved, Pending int64
	// Bytes is the size of the saved contents, and Listed that of the listings.
	Bytes, Listed int64
	// repos counts the .git folders, and exceptions the named paths in folders of dependencies.
	repos, exceptions int64
	// oldestLog is the first of the logs that hold the listings, or 0.
	oldestLog int64
}

func (t *Totals) fields() [9]*int64 {
	return [...]*int64{
		&t.Kept, &t.Disposable, &t.Unsaved, &t.Pending, &t.Bytes, &t.Listed, &t.repos, &t.exceptions, &t.oldestLog,
	}
}

func (t *Totals) add(other Totals) {
	oldest := min(cmp.Or(t.oldestLog, other.oldestLog), cmp.Or(other.oldestLog, t.oldestLog))
	theirs := other.fields()
	for i, field := range t.fields() {
		*field += *theirs[i]
	}
	t.oldestLog = oldest
}

// totals returns those of e and all that is under it.
func (e *Entry) totals() Totals {
	t := e.below
	switch {
	case e.Skipped == BuildOutput:
		t.Disposable++
		t.exceptions += e.below.Kept
	case e.Skipped == SpecialFile, e.Skipped == OutsideWorkspace, e.built && e.Skipped == NotSkipped:
	default:
		t.Kept++
	}
	switch {
	case e.Saved():
		t.Bytes += e.Size
	case e.Skipped == NotSavedYet:
		t.Pending++
	case e.Skipped.Failed():
		t.Unsaved++
	case e.Skipped == GitInternal:
		t.repos++
	}
	return t
}

// isOutput reports whether e, with all that is under it, may be lost.
func (e *Entry) isOutput() bool {
	return e.below.Kept == 0 && (e.Skipped == BuildOutput || (e.built && e.Skipped == NotSkipped))
}

// MayHoldDependencies reports whether a folder of dependencies, or a cache, may lie below e and outside build output.
func (e *Entry) MayHoldDependencies() bool { return e.below.Disposable > 0 && !e.built }

// isScanned reports whether e is a folder of which the snapshot has every name.
func (e *Entry) isScanned() bool { return e.IsFolder() && e.Skipped == NotSkipped }

func newEntry(name string, stat *unix.Stat_t, now time.Time) Entry {
	//nolint:unconvert // Mode and Dev are narrower on macOS
	e := Entry{Name: name, ctime: stat.Ctim.Nano(), device: uint64(stat.Dev), State: State{
		Mode: uint32(stat.Mode), UID: stat.Uid, GID: stat.Gid,
		Size: stat.Size, Modified: stat.Mtim.Nano(), Inode: stat.Ino,
	}}
	tick := ClockLag
	if stat.Ctim.Nsec == 0 {
		tick = 2 * time.Second // the file system keeps whole seconds, or two-second steps as FAT does
	}
	e.racy = !e.IsFolder() && e.ctime > now.Add(-tick).UnixNano()
	return e
}

// ClockLag is how far the clock that stamps files can be behind.
const ClockLag = 20 * time.Millisecond

// sameStat reports whether stat shows no change between e and a later look at its path.
func (e *Entry) sameStat(now *Entry) bool {
	return e.ctime == now.ctime && e.device == now.device && e.Mode == now.Mode && e.SameFile(now.State)
}

// missing is the entry of a path that does not exist.
var missing = &Entry{}

// find returns the entry called name in a sorted listing, or missing.
func find(listing []Entry, name string) *Entry {
	byName := func(e Entry, name string) int { return strings.Compare(e.Name, name) }
	if i, ok := slices.BinarySearchFunc(listing, name, byName); ok {
		return &listing[i]
	}
	return missing
}

// Package snap takes the snapshots of the file system that undo compares and restores.
//
// A snapshot is a tree of Entry values, one for each path, with what stat says of it. A Scope decides
// which paths belong in it, a Scan builds it, and Objects stores the files' contents under their hashes.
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

// An Entry is a name in a snapshot. Snapshots share the Children that have not changed.
type Entry struct {
	Name string
	State
	// Children are sorted by name.
	Children []Entry

	ctime  int64
	device uint64
	// racy is set if the path changed so lately that a further change could leave its times as they are.
	racy bool
}

func newEntry(name string, stat *unix.Stat_t, now time.Time) Entry {
	//nolint:unconvert // Mode and Dev are narrower on macOS
	e := Entry{Name: name, ctime: stat.Ctim.Nano(), device: uint64(stat.Dev), State: State{
		Mode: uint32(stat.Mode), UID: stat.Uid, GID: stat.Gid,
		Size: stat.Size, Modified: stat.Mtim.Nano(), Inode: stat.Ino,
	}}
	tick := 20 * time.Millisecond
	if stat.Ctim.Nsec == 0 {
		tick = 2 * time.Second // the file system keeps whole seconds, or two-second steps as FAT does
	}
	e.racy = e.ctime > now.Add(-tick).UnixNano()
	return e
}

// upToDate reports whether the listing or the Sum in e still holds, given what stat says of the path now.
func (e *Entry) upToDate(now *Entry) bool {
	return !e.racy && e.ctime == now.ctime && e.device == now.device && e.Mode == now.Mode && e.SameFile(now.State)
}

// equal reports whether two entries are alike in every field, and share their children.
func (e *Entry) equal(other *Entry) bool {
	return e.Name == other.Name && e.State == other.State && e.ctime == other.ctime && e.device == other.device &&
		e.racy == other.racy && sameSlice(e.Children, other.Children)
}

// missing is the entry of a path that does not exist.
var missing = &Entry{}

// child returns the entry called name, or missing.
func (e *Entry) child(name string) *Entry {
	byName := func(child Entry, name string) int { return strings.Compare(child.Name, name) }
	if i, ok := slices.BinarySearchFunc(e.Children, name, byName); ok {
		return &e.Children[i]
	}
	return missing
}

func (e *Entry) childNames() []string {
	names := make([]string, len(e.Children))
	for i := range e.Children {
		names[i] = e.Children[i].Name
	}
	return names
}

// At returns the entry for an absolute path under the root entry e, or one that does not exist.
func (e *Entry) At(path string) *Entry {
	for name := range strings.SplitSeq(path[1:], "/") {
		e = e.child(name)
	}
	return e
}

// Walk calls visit for each entry under the root entry e, with the path of its folder and a final slash.
func (e *Entry) Walk(visit func(folder string, e *Entry)) { e.walk("/", visit) }

func (e *Entry) walk(path string, visit func(string, *Entry)) {
	for i := range e.Children {
		child := &e.Children[i]
		visit(path, child)
		if len(child.Children) > 0 {
			child.walk(path+child.Name+"/", visit)
		}
	}
}

// A Pair is one path in two snapshots.
type Pair struct {
	Path          string
	Before, After *Entry
}

// Compare returns the paths that may differ between two root entries, each folder before what is in it.
func Compare(before, after *Entry) []Pair { return compare(nil, "", before, after) }

func compare(pairs []Pair, path string, before, after *Entry) []Pair {
	unscanned := before.IsFolder() && after.IsFolder() && (before.Skipped.Failed() || after.Skipped.Failed())
	if unscanned || sameSlice(before.Children, after.Children) {
		return pairs
	}
	// Merge the two sorted lists. A name that only one of them has is paired with missing.
	for was, is := before.Children, after.Children; len(was) > 0 || len(is) > 0; {
		b, a := missing, missing
		if len(is) == 0 || (len(was) > 0 && was[0].Name <= is[0].Name) {
			b = &was[0]
			was = was[1:]
		}
		if len(is) > 0 && (b == missing || is[0].Name == b.Name) {
			a = &is[0]
			is = is[1:]
		}
		if b.State == a.State && !b.IsFolder() {
			continue
		}
		pair := Pair{path + "/" + cmp.Or(b.Name, a.Name), b, a}
		if !b.IsFolder() || b.Mode != a.Mode {
			pairs = append(pairs, pair)
		}
		pairs = compare(pairs, pair.Path, b, a)
	}
	return pairs
}

// sameSlice reports whether two snapshots share these children, which shows that nothing under them differs.
func sameSlice(a, b []Entry) bool { return len(a) == len(b) && (len(a) == 0 || &a[0] == &b[0]) }

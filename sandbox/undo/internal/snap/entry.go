// Package snap takes snapshots of the file system: a tree of what stat says of
// each path, with the contents kept once each under their hash.
package snap

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"loopsh/sandbox/undo/internal/scope"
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
	// Sum counts only if there is no Gap.
	Sum Sum       `json:"sha256,omitzero"`
	Gap scope.Gap `json:"gap,omitzero"`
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
func (s State) Saved() bool { return s.Exists() && !s.IsFolder() && s.Gap == scope.None }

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

	changed int64
	device  uint64
	// racy is set if the path could change again within the same tick of its clock.
	racy bool
}

func entryOf(name string, stat *unix.Stat_t, now time.Time) Entry {
	//nolint:unconvert // Mode and Dev are narrower on macOS
	e := Entry{Name: name, changed: stat.Ctim.Nano(), device: uint64(stat.Dev), State: State{
		Mode: uint32(stat.Mode), UID: stat.Uid, GID: stat.Gid, Size: stat.Size, Modified: stat.Mtim.Nano(), Inode: stat.Ino,
	}}
	tick := 20 * time.Millisecond
	if stat.Ctim.Nsec == 0 {
		tick = 2 * time.Second // the file system keeps whole seconds, or as FAT does every other one
	}
	e.racy = e.changed > now.Add(-tick).UnixNano()
	return e
}

// current reports whether what is known of e still holds for a path that stat now shows so.
func (e *Entry) current(now *Entry) bool {
	return !e.racy && e.changed == now.changed && e.device == now.device && e.Mode == now.Mode && e.SameFile(now.State)
}

var nothing = &Entry{}

// Child returns the entry called name, or one that does not exist.
func (e *Entry) Child(name string) *Entry {
	if i, ok := slices.BinarySearchFunc(e.Children, name, func(c Entry, name string) int { return strings.Compare(c.Name, name) }); ok {
		return &e.Children[i]
	}
	return nothing
}

// At returns the entry for an absolute path under the top entry e, or one that does not exist.
func (e *Entry) At(path string) *Entry {
	for name := range strings.SplitSeq(path[1:], "/") {
		e = e.Child(name)
	}
	return e
}

// Walk calls visit for all under the top entry e, with the path of its folder and a final slash.
func (e *Entry) Walk(visit func(folder string, e *Entry)) { e.walk("/", visit) }

func (e *Entry) walk(path string, visit func(string, *Entry)) {
	for i := range e.Children {
		child := &e.Children[i]
		if visit(path, child); len(child.Children) > 0 {
			child.walk(path+child.Name+"/", visit)
		}
	}
}

// A Pair is one path in two snapshots.
type Pair struct {
	Path          string
	Before, After *Entry
}

// Compare returns the paths that may differ between two top entries, each folder before what is in it.
func Compare(before, after *Entry) []Pair { return compare(nil, "", before, after) }

func compare(pairs []Pair, path string, before, after *Entry) []Pair {
	unseen := before.IsFolder() && after.IsFolder() && (before.Gap.Mishap() || after.Gap.Mishap())
	if unseen || shared(before.Children, after.Children) {
		return pairs
	}
	for was, is := before.Children, after.Children; len(was) > 0 || len(is) > 0; {
		b, a := nothing, nothing
		if len(is) == 0 || (len(was) > 0 && was[0].Name <= is[0].Name) {
			b, was = &was[0], was[1:]
		}
		if len(is) > 0 && (b == nothing || is[0].Name == b.Name) {
			a, is = &is[0], is[1:]
		}
		if b.State == a.State && !b.IsFolder() {
			continue
		}
		pair := Pair{path + "/" + max(b.Name, a.Name), b, a}
		if !b.IsFolder() || b.Mode != a.Mode {
			pairs = append(pairs, pair)
		}
		pairs = compare(pairs, pair.Path, b, a)
	}
	return pairs
}

func shared(a, b []Entry) bool { return len(a) == len(b) && (len(a) == 0 || &a[0] == &b[0]) }

package snap

import (
	"cmp"
	"encoding/base64"
	"encoding/binary"
	"path/filepath"
	"strings"
)

// A Snapshot is the entry of "/", from which Listings finds all others. The zero value is none.
type Snapshot struct{ root Entry }

// Exists reports whether s is a snapshot at all.
func (s Snapshot) Exists() bool { return s.root.Exists() }

// Totals returns those of all its paths.
func (s Snapshot) Totals() Totals { return s.root.below }

// MarshalText writes it in base64, with a checksum.
func (s Snapshot) MarshalText() ([]byte, error) {
	data := s.root.encode(nil)
	return base64.StdEncoding.AppendEncode(nil, binary.LittleEndian.AppendUint32(data, checksum(data))), nil
}

// UnmarshalText reads what MarshalText wrote.
func (s *Snapshot) UnmarshalText(text []byte) error {
	data, err := base64.StdEncoding.AppendDecode(nil, text)
	end := len(data) - 4
	if err != nil || end < 0 || checksum(data[:end]) != binary.LittleEndian.Uint32(data[end:]) {
		return ErrDamaged
	}
	d := decoder{data: data[:end]}
	d.entry(&s.root)
	return nil
}

// Finder returns a function that gives a snapshot's entry for an absolute path. It reads each folder once.
// The entry does not exist if the path did not, or if a listing is damaged.
func (l *Listings) Finder(s Snapshot) func(path string) *Entry {
	listings := map[string][]Entry{}
	var at func(path string) *Entry
	at = func(path string) *Entry {
		if !strings.HasPrefix(path, "/") || path == "/" {
			return &s.root
		}
		folder := filepath.Dir(path)
		if _, known := listings[folder]; !known {
			listings[folder], _ = l.read(at(folder))
		}
		return find(listings[folder], filepath.Base(path))
	}
	return at
}

// Walk calls visit for the entries of a snapshot, with the path of the
// folder that holds each and a final slash. It enters those for which that returns true.
func (l *Listings) Walk(s Snapshot, visit func(folder string, e *Entry) bool) error {
	return l.walk("/", &s.root, visit)
}

func (l *Listings) walk(path string, folder *Entry, visit func(string, *Entry) bool) error {
	entries, err := l.read(folder)
	for i := range entries {
		if e := &entries[i]; visit(path, e) && e.IsFolder() {
			err = cmp.Or(err, l.walk(path+e.Name+"/", e, visit))
		}
	}
	return err
}

// Repositories returns the folders of a snapshot that hold a .git folder.
func (l *Listings) Repositories(s Snapshot) (tops []string, err error) {
	err = l.Walk(s, func(folder string, e *Entry) bool {
		if e.Skipped == GitInternal {
			tops = append(tops, filepath.Clean(folder))
		}
		return e.below.repos > 0
	})
	return tops, err
}

// A Gap is a file that should have been saved and was not, or a folder with such files in it.
type Gap struct {
	Path string
	// Example is one of those files, and Reason is that file's.
	Example string
	Reason  SkipReason
}

// Gaps returns few paths that cover all that a snapshot has failed to save. None is a symlink.
// A folder stands for its files if it has no others, or too many to list.
func (l *Listings) Gaps(s Snapshot) ([]Gap, error) { return l.gaps("", &s.root) }

// Each gap costs the sandbox a mount. Giving up a whole tree costs more, so more are allowed at its top.
const (
	maxGapsInFolder = 16
	maxGapsInTree   = 128
)

func (l *Listings) gaps(path string, folder *Entry) (gaps []Gap, err error) {
	failures := folder.below.Unsaved + folder.below.Pending
	if failures == 0 {
		return nil, nil
	}
	entries, err := l.read(folder)
	if err != nil {
		return nil, err
	}
	hasLink := false
	for i := range entries {
		e := &entries[i]
		at := path + "/" + e.Name
		if e.Skipped.Failed() {
			gaps = append(gaps, Gap{at, at, e.Skipped})
			hasLink = hasLink || e.IsLink()
			continue
		}
		inside, err := l.gaps(at, e)
		if err != nil {
			return nil, err
		}
		isTree := folder.Skipped == OutsideWorkspace
		if e.isScanned() && !isTree && len(inside) > maxGapsInFolder {
			inside = []Gap{{at, inside[0].Example, inside[0].Reason}}
		}
		gaps = append(gaps, inside...)
	}
	nothingElse := len(gaps) > 1 && folder.below.Bytes == 0 && folder.below.Disposable == 0
	if folder.isScanned() && (hasLink || nothingElse || len(gaps) > maxGapsInTree) {
		return []Gap{{path, gaps[0].Example, gaps[0].Reason}}, nil
	}
	return gaps, nil
}

// A Pair is one path in two snapshots. A folder with nothing but output in it is marked as BuildOutput.
type Pair struct {
	Path          string
	Before, After State
}

// Compare returns the paths that may differ between two snapshots, each folder before what is in it.
func (l *Listings) Compare(before, after Snapshot) ([]Pair, error) {
	return l.compare(nil, "", &before.root, &after.root)
}

func (l *Listings) compare(pairs []Pair, path string, before, after *Entry) ([]Pair, error) {
	unscanned := before.IsFolder() && after.IsFolder() && (before.Skipped.Failed() || after.Skipped.Failed())
	newOutput := !before.Exists() && after.isOutput()
	if unscanned || newOutput || before.listing == after.listing {
		return pairs, nil
	}
	was, wasErr := l.read(before)
	is, isErr := l.read(after)
	err := cmp.Or(wasErr, isErr)
	// Merge the two sorted lists. A name that only one of them has is paired with missing.
	for err == nil && (len(was) > 0 || len(is) > 0) {
		b, a := missing, missing
		if len(is) == 0 || (len(was) > 0 && was[0].Name <= is[0].Name) {
			b = &was[0]
			was = was[1:]
		}
		if len(is) > 0 && (b == missing || is[0].Name == b.Name) {
			a = &is[0]
			is = is[1:]
		}
		if b.State == a.State && b.listing == a.listing {
			continue
		}
		pair := Pair{path + "/" + cmp.Or(b.Name, a.Name), b.shown(), a.shown()}
		if !b.IsFolder() || b.Mode != a.Mode {
			pairs = append(pairs, pair)
		}
		pairs, err = l.compare(pairs, pair.Path, b, a)
	}
	return pairs, err
}

func (e *Entry) shown() State {
	state := e.State
	if e.isOutput() {
		state.Skipped = BuildOutput
	}
	return state
}

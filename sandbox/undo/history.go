package undo

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"loopsh/sandbox/undo/internal/repo"
	"loopsh/sandbox/undo/internal/snap"
)

// version is that of the JSON files in the store.
const version = 1

// A jsonPath is a path that is stored with Go's escapes, since a JSON string cannot hold invalid UTF-8.
type jsonPath string

func (p jsonPath) MarshalText() ([]byte, error) {
	text := strconv.Quote(string(p))
	return []byte(text[1 : len(text)-1]), nil
}

func (p *jsonPath) UnmarshalText(text []byte) error {
	path, err := strconv.Unquote(`"` + string(text) + `"`)
	*p = jsonPath(path)
	return err
}

func (p jsonPath) folder() string { return filepath.Dir(string(p)) }
func (p jsonPath) name() string   { return filepath.Base(string(p)) }

// versioned starts each JSON file in the store.
type versioned struct {
	Version int `json:"v"`
}

func (v versioned) supported() bool { return v.Version == version }

func readJSON[T interface{ supported() bool }](path string) (value T, err error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return value, err
	}
	if err := json.Unmarshal(data, &value); err != nil || !value.supported() {
		return value, fmt.Errorf("%s is damaged, or from another version of loopsh", path)
	}
	return value, nil
}

func writeJSON[T interface{ supported() bool }](path string, value T) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return snap.WriteFile(path, append(data, '\n'))
}

// A record is a change as it is stored.
type record struct {
	versioned
	Line    string `json:"line"`
	Session string `json:"session,omitempty"`
	// Beyond is that of its Work.
	Beyond string `json:"beyond,omitempty"`
	Caveat string `json:"caveat,omitempty"`
	Mixed  bool   `json:"mixed,omitempty"`
	// Own is set on a change between lines that is taken for the session's, as its agent edits files unseen.
	Own   bool   `json:"own,omitempty"`
	Steps []step `json:"steps"`
	// Repo is what it did to repositories.
	Repo []repo.Step `json:"repo,omitempty"`
	// Undoes and Only are set if the record's name says severalChanges. Only holds the paths of a partial undo.
	Undoes []string   `json:"undoes,omitempty"`
	Only   []jsonPath `json:"only,omitempty"`
	// Began is when its checkpoint was taken, on the clock of history.now. A finished undo has none.
	Began int64 `json:"began,omitempty"`
}

// A recordName is the name of a record's file. It holds enough to order the
// changes and to tell the undos, so that few files need be read for that.
type recordName struct {
	time       int64
	id, undoes string
}

func (n recordName) String() string { return fmt.Sprintf("%019d.%s.%s.json", n.time, n.id, n.undoes) }

// A history lists the records, oldest first.
type history []recordName

func (s *Store) recordPath(name recordName) string {
	return filepath.Join(s.dir, changesFolder, name.String())
}

func (s *Store) history() (history, error) {
	entries, err := os.ReadDir(filepath.Join(s.dir, changesFolder))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var h history
	for _, entry := range entries {
		if name, ok := parseRecordName(entry.Name()); ok {
			h = append(h, name)
		}
	}
	return h, nil
}

func parseRecordName(text string) (recordName, bool) {
	parts := strings.Split(text, ".")
	if len(parts) != 4 || parts[3] != "json" {
		return recordName{}, false
	}
	at, err := strconv.ParseInt(parts[0], 10, 64)
	return recordName{at, parts[1], parts[2]}, err == nil
}

// now returns a time that is after every record's, even if the clock has been set back.
func (h history) now() int64 {
	if len(h) == 0 {
		return time.Now().UnixNano()
	}
	return max(time.Now().UnixNano(), h[len(h)-1].time+1)
}

func (r record) change(name recordName) Change {
	change := Change{
		ID: name.id, Time: time.Unix(0, name.time), Undoes: r.Undoes, Between: name.betweenLines(), Own: r.Own,
		Line: r.Line, Session: r.Session, Beyond: r.Beyond, Caveat: r.Caveat, Mixed: r.Mixed,
		Files: filesOf(r.Steps), began: r.Began, steps: r.Steps, repo: r.Repo,
	}
	if name.undoes != "" && name.undoes != severalChanges {
		change.Undoes = []string{name.undoes}
	}
	return change
}

// add appends a record to the history.
func (s *Store) add(h history, id, undoes string, r record) (Change, error) {
	name := recordName{h.now(), id, undoes}
	r.Version = version
	slices.SortFunc(r.Steps, byPath)
	s.objects.Added.Add(r.size())
	err := writeJSON(s.recordPath(name), r)
	if err == nil {
		s.state.noteRecord(name)
	}
	return r.change(name), err
}

// byPath puts each folder before what is in it.
func byPath(a, b step) int { return cmp.Compare(a.Path, b.Path) }

// checkID refuses an id that could not be part of a file's name.
func checkID(id string) error {
	if id == "" || strings.ContainsAny(id, "./\x00") {
		return fmt.Errorf("%q cannot be the id of a change", id)
	}
	return nil
}

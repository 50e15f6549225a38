package gitview

import (
	"bytes"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"
	"time"
)

// A file is one entry of a git folder. A symlink has its target as Data.
type file struct {
	Mode fs.FileMode
	Data []byte
	// Time matters for an index: git trusts no entry that is as new as that.
	Time time.Time
}

// A snapshot has the files and folders of a git folder by their relative names, less objects and locks.
type snapshot map[string]*file

func newFile(text string) *file { return &file{Mode: 0o644, Data: []byte(text), Time: time.Now()} }

// The methods of file take nil for a missing one.

func (f *file) isRegular() bool { return f != nil && f.Mode.IsRegular() }
func (f *file) isDir() bool     { return f != nil && f.Mode.IsDir() }

func (f *file) text() string {
	if !f.isRegular() {
		return ""
	}
	return string(f.Data)
}

// with returns a copy that has other contents.
func (f *file) with(text string) *file {
	if !f.isRegular() {
		return newFile(text)
	}
	return &file{Mode: f.Mode, Data: []byte(text), Time: f.Time}
}

func same(a, b *file) bool {
	if a == nil || b == nil {
		return a == b
	}
	const compared = fs.ModeType | 0o100
	return (a.isDir() && b.isDir()) || (a.Mode&compared == b.Mode&compared && bytes.Equal(a.Data, b.Data))
}

// set stores a file, or removes the name if it is nil.
func (s snapshot) set(name string, f *file) {
	if f == nil {
		delete(s, name)
	} else {
		s[name] = f
	}
}

func (s snapshot) names() []string { return slices.Sorted(maps.Keys(s)) }

// differences returns, in order, the names for which two snapshots have different files.
func differences(a, b snapshot) []string {
	return slices.DeleteFunc(keysOf(a, b), func(name string) bool { return same(a[name], b[name]) })
}

// keysOf returns, in order, the keys that any of the maps has.
func keysOf[M ~map[string]V, V any](all ...M) []string {
	var keys []string
	for _, m := range all {
		keys = slices.AppendSeq(keys, maps.Keys(m))
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}

// below returns the part of name after dir, if it lies in that. The top is called ".".
func below(dir, name string) (string, bool) {
	if dir == "." {
		return name, true
	}
	return strings.CutPrefix(name, dir+"/")
}

// create writes the file to a path that does not exist, in a folder that no line can reach yet.
func (f *file) create(path string) error {
	switch f.Mode.Type() {
	case fs.ModeDir:
		return os.Mkdir(path, 0o777)
	case fs.ModeSymlink:
		return os.Symlink(string(f.Data), path)
	case 0:
		return errors.Join(os.WriteFile(path, f.Data, f.Mode|0o600), os.Chtimes(path, f.Time, f.Time))
	}
	return nil
}

// createIn writes the files to a folder that no line can reach.
func (s snapshot) createIn(dir string) error {
	for _, name := range s.names() {
		if err := s[name].create(path.Join(dir, name)); err != nil {
			return err
		}
	}
	return nil
}

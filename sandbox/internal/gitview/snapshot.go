package gitview

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"
	"syscall"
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

// maxSnapshot bounds the memory that a line can make a snapshot take.
const maxSnapshot = 1 << 30

// A role is what a folder is to git.
type role int

const (
	plainFolder role = iota
	gitFolder
	// listFolder holds git folders, at any depth.
	listFolder
)

// A reader makes a snapshot. It follows no symlink, and opens nothing but regular files and folders.
type reader struct {
	files snapshot
	size  int64
	// skip tells which entries of a git folder to leave out.
	skip func(name string) bool
	// unlock has it open what the line has closed with chmod, which would otherwise seem to be removed.
	unlock bool
	// visit, if set, is called in place of reading each file.
	visit func(name string, info fs.FileInfo)
}

func (r *reader) read(dir string) (snapshot, error) {
	if r.unlock {
		_ = os.Chmod(dir, 0o700) // no line can replace this one folder
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	// Git removes a table of refs as soon as the list no longer has it.
	const attempts = 3
	for range attempts {
		r.files, r.size = snapshot{}, 0
		err = r.readFolder(root, ".", gitFolder)
		if err != nil || r.files.hasAllTables() {
			break
		}
	}
	return r.files, err
}

func (r *reader) readFolder(dir *os.Root, at string, is role) error {
	entries, err := fs.ReadDir(dir.FS(), ".")
	if err != nil {
		return err
	}
	isHead := func(entry fs.DirEntry) bool { return entry.Name() == "HEAD" && !entry.IsDir() }
	if is == listFolder && slices.ContainsFunc(entries, isHead) {
		is = gitFolder
	}
	// Backwards, so that loose refs are read before the packed ones, among which git may be moving them.
	for _, entry := range slices.Backward(entries) {
		name := path.Join(at, entry.Name())
		if is == gitFolder && (entry.Name() == "objects" || entry.Name() == "lfs") && entry.IsDir() {
			continue
		}
		if is == gitFolder && r.skip(name) {
			continue
		}
		err := r.readEntry(dir, name, is)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

func (r *reader) readEntry(dir *os.Root, name string, parent role) error {
	base := path.Base(name)
	info, err := dir.Lstat(base)
	if err != nil {
		return err
	}
	if info.Mode().Type() == fs.ModeSocket || (!info.IsDir() && isTransient(name)) {
		return nil
	}
	if info.IsDir() {
		return r.enter(dir, name, info, parent)
	}
	if r.visit != nil {
		r.visit(name, info)
		return nil
	}
	f := &file{Mode: fs.ModeIrregular, Time: info.ModTime()}
	switch {
	case info.Mode().Type() == fs.ModeSymlink:
		var target string
		target, err = dir.Readlink(base)
		f.Mode, f.Data = fs.ModeSymlink, []byte(target)
	case info.Mode().IsRegular() && r.size+info.Size() <= maxSnapshot:
		if r.unlock && info.Mode()&0o400 == 0 {
			_ = dir.Chmod(base, info.Mode()|0o400) // if this fails, so does the read
		}
		f, err = readFile(dir, base)
	}
	if err == nil {
		r.files[name] = f
		r.size += int64(len(f.Data))
	}
	return err
}

func (r *reader) enter(dir *os.Root, name string, info fs.FileInfo, parent role) error {
	base := path.Base(name)
	if r.unlock && info.Mode()&0o500 != 0o500 {
		_ = dir.Chmod(base, 0o700) // if this fails, so does the read
	}
	child, err := dir.OpenRoot(base)
	if err != nil {
		return err
	}
	defer child.Close()
	r.files[name] = &file{Mode: fs.ModeDir}
	if parent == listFolder || (parent == gitFolder && (base == "modules" || base == "worktrees")) {
		return r.readFolder(child, name, listFolder)
	}
	return r.readFolder(child, name, plainFolder)
}

// isTransient reports whether a file means something only to the git that is running.
func isTransient(name string) bool {
	for _, transient := range []string{"gc.pid", "gc.log", "packed-refs.new"} {
		if path.Base(name) == transient && !strings.Contains(name, "refs/") {
			return true
		}
	}
	return strings.HasSuffix(name, ".lock")
}

// openRegular opens a file in root. A job may have put something else in its place since it was listed.
func openRegular(root *os.Root, name string) (*os.File, fs.FileInfo, error) {
	info, err := root.Lstat(name)
	if err != nil {
		return nil, nil, err
	}
	if info.Mode().IsRegular() {
		opened, err := root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
		if err != nil {
			return nil, nil, err
		}
		info, err = opened.Stat()
		if err == nil && info.Mode().IsRegular() {
			return opened, info, nil
		}
		opened.Close()
	}
	return nil, nil, fmt.Errorf("%s is not a regular file", name)
}

func readFile(root *os.Root, name string) (*file, error) {
	opened, info, err := openRegular(root, name)
	if err != nil {
		return nil, err
	}
	defer opened.Close()
	data := make([]byte, min(info.Size(), maxSnapshot))
	size, err := io.ReadFull(opened, data)
	if errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF) {
		err = nil // it is being rewritten in place
	}
	return &file{Mode: info.Mode().Perm(), Data: data[:size], Time: info.ModTime()}, err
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

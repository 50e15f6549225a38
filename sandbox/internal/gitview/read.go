package gitview

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"loopsh/internal/fsutil"
)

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

func readFile(root *os.Root, name string) (*file, error) {
	opened, info, err := fsutil.OpenRegularIn(root, name)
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

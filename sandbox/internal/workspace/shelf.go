package workspace

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"loopsh/internal/fsutil"
	"loopsh/internal/paths"
)

// A Shelf keeps what was set aside, in loopsh's state, where it outlasts the session.
type Shelf struct {
	// Taken is told of every path that is set aside.
	Taken func(path string)
	// Spares reports whether a new path, as it is now, cannot be a confined line's work.
	Spares func(path string) bool

	notes []string
	kept  map[string]kept
}

type kept struct {
	to    string
	inode fsutil.Inode
}

// Notes returns what has been done since it was last called.
func (s *Shelf) Notes() []string {
	notes := s.notes
	s.notes = nil
	return notes
}

// maxNotes keeps a job that plants in a loop from flooding the next line's output.
const maxNotes = 20

// Pending reports whether anything has been done that Notes has not yet returned.
func (s *Shelf) Pending() bool { return len(s.notes) > 0 }

// Note adds to what Notes will return.
func (s *Shelf) Note(format string, args ...any) {
	if note := fmt.Sprintf(format, args...); len(s.notes) < maxNotes && !slices.Contains(s.notes, note) {
		s.notes = append(s.notes, note)
	}
}

// returned reports whether the person has moved path back from the shelf.
func (s *Shelf) returned(path string, info fs.FileInfo) bool {
	was, ok := s.kept[path]
	return ok && was.inode == fsutil.InodeOf(info) && fsutil.Stamp(was.to) == ""
}

// take sets path aside, and reports whether it could.
func (s *Shelf) take(v *Survey, path string) bool {
	var to string
	s.Taken(path)
	err := inParent(v, path, func(parent *os.Root, name string) (err error) {
		path = filepath.Join(parent.Name(), name)
		to, err = s.move(parent, name, filepath.Join(v.Places.State, "set-aside"))
		return err
	})
	switch {
	case err == nil:
		s.Note("set aside %s, which a confined command may not create or replace (if it was yours, move it back); it is now %s", v.Places.Display(path), v.Places.Display(to))
	case !errors.Is(err, fs.ErrNotExist):
		s.Note("%s is protected and new, and could not be set aside (%v); do not trust it", v.Places.Display(path), err)
	}
	return err == nil
}

func (s *Shelf) relink(v *Survey, path, text string) bool {
	err := inParent(v, path, func(parent *os.Root, name string) error { return parent.Symlink(text, name) })
	if err == nil {
		s.Note("put back the link %s, which a confined command may not change", v.Places.Display(path))
	}
	return err == nil
}

// inParent calls do with the open folder that holds path, which a job cannot
// swap for a link to somewhere else. If there is a symlink on the way to path,
// a line has made it, and do gets that instead.
func inParent(v *Survey, path string, do func(parent *os.Root, name string) error) error {
	i := slices.IndexFunc(v.Openings, func(top string) bool { return top != path && paths.Within(top, path) })
	if i < 0 {
		return fs.ErrNotExist
	}
	parent, err := os.OpenRoot(v.Openings[i])
	for names := strings.Split(path[len(v.Openings[i])+1:], "/"); err == nil; names = names[1:] {
		defer parent.Close()
		defer fsutil.Unlock(parent.Name(), 0o700)()
		if _, err := parent.Readlink(names[0]); err == nil || len(names) == 1 {
			return do(parent, names[0])
		}
		defer fsutil.Unlock(filepath.Join(parent.Name(), names[0]), 0o700)()
		parent, err = parent.OpenRoot(names[0])
	}
	return err
}

func (s *Shelf) move(parent *os.Root, name, shelf string) (string, error) {
	info, err := parent.Lstat(name)
	if err != nil {
		return "", err
	}
	dir := filepath.Join(shelf, time.Now().UTC().Format("20060102-150405-")+strings.ToLower(rand.Text()[:6]))
	from, to := filepath.Join(parent.Name(), name), filepath.Join(dir, name)
	folder, err := parent.Open(".")
	if err != nil {
		return "", err
	}
	defer folder.Close()
	if info.IsDir() {
		fsutil.Unlock(from, 0o700) // a folder must be writable to be moved
	}
	if os.MkdirAll(dir, 0o700) == nil && unix.Renameat(int(folder.Fd()), name, unix.AT_FDCWD, to) == nil {
		if s.kept == nil {
			s.kept = map[string]kept{}
		}
		s.kept[from] = kept{to, fsutil.InodeOf(info)}
		return to, nil
	}
	// The shelf is on another file system. Another name disarms the file at once, even if it cannot be copied.
	disarmed := "set-aside-" + filepath.Base(dir)
	if err := parent.Rename(name, disarmed); err != nil {
		return "", err
	}
	if carry(parent, disarmed, dir) != nil || os.Rename(filepath.Join(dir, disarmed), to) != nil {
		return filepath.Join(parent.Name(), disarmed), nil
	}
	return to, nil
}

func carry(parent *os.Root, name, dir string) error {
	shelf, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer shelf.Close()
	everything := func(string, fs.FileInfo, fs.FileInfo) fsutil.Way { return fsutil.Copy }
	if err := (fsutil.Mirror{From: parent, To: shelf, Choose: everything}).Run(name); err != nil {
		return err
	}
	return parent.RemoveAll(name)
}

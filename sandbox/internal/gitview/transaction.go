package gitview

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"syscall"
	"time"
)

// A transaction changes the real git folder under git's own locks.
//
// Each lock is a hard link to one token file, so it says whose it is from its first moment.
// The locks are listed in a journal before they are taken. Between them, that lets the
// next transaction of the same view remove what a killed one has left, and nothing else.
type transaction struct {
	root    *os.Root
	journal string
	// token and draft are names in root, which end as a lock's does so that git and other views pass them over.
	token, draft string
	owner        string
	held         []string
}

// ErrBusy is Apply's answer while another git holds a lock that it needs.
var ErrBusy = errors.New("another git process is at work")

const lockPause = 10 * time.Millisecond

func (v *View) begin() (*transaction, error) {
	root, err := os.OpenRoot(v.Common)
	if err != nil {
		return nil, err
	}
	t := &transaction{
		root: root, journal: path.Join(v.Folder(), "locks"), owner: "held by loopsh " + v.id() + "\n",
		token: "loopsh-" + v.id() + ".lock", draft: "loopsh-" + v.id() + "-draft.lock",
	}
	listed, _ := os.ReadFile(t.journal) // mostly there is none
	t.held = strings.FieldsFunc(string(listed), func(r rune) bool { return r == 0 })
	t.unlock()
	return t, nil
}

func (t *transaction) close() {
	t.unlock()
	t.root.Close()
}

// lock takes the locks on the named files, and waits for other holders until the deadline.
func (t *transaction) lock(names []string, deadline time.Time) error {
	if len(names) == 0 {
		return nil
	}
	if err := os.WriteFile(t.journal, []byte(strings.Join(names, "\x00")), 0o600); err != nil {
		return err
	}
	t.held = names
	if err := t.root.WriteFile(t.token, []byte(t.owner), 0o644); err != nil {
		return err
	}
	for _, name := range names {
		err := t.tryLock(name)
		for (errors.Is(err, fs.ErrExist) || errors.Is(err, fs.ErrNotExist)) && time.Now().Before(deadline) {
			time.Sleep(lockPause)
			err = t.tryLock(name)
		}
		switch {
		case errors.Is(err, syscall.ENOTDIR): // a ref has the name of its folder, so git cannot make this one either
		case errors.Is(err, fs.ErrExist):
			return fmt.Errorf("%w, or has left %s behind", ErrBusy, path.Join(t.root.Name(), name+".lock"))
		case err != nil:
			return err
		}
	}
	return nil
}

func (t *transaction) tryLock(name string) error {
	if err := t.makeFolder(path.Dir(name)); err != nil {
		return err
	}
	err := t.root.Link(t.token, name+".lock")
	if err == nil || errors.Is(err, fs.ErrExist) {
		return err
	}
	// The file system has no hard links, or no more for one file.
	lock, err := t.root.OpenFile(name+".lock", os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return err
	}
	_, err = lock.WriteString(t.owner)
	return errors.Join(err, lock.Close())
}

func (t *transaction) release(name string) {
	if lock, _ := readFile(t.root, name+".lock"); lock.text() == t.owner {
		_ = t.root.Remove(name + ".lock") // nothing else could remove it either
	}
}

func (t *transaction) unlock() {
	for _, name := range t.held {
		t.release(name)
	}
	t.held = nil
	// Mostly they do not exist.
	_, _, _ = t.root.Remove(t.draft), t.root.Remove(t.token), os.Remove(t.journal)
}

// makeFolder makes dir, and those above it, as open as the folder that holds them. That keeps a shared repository so.
func (t *transaction) makeFolder(dir string) error {
	info, err := t.root.Stat(dir)
	switch {
	case err == nil && !info.IsDir():
		return syscall.ENOTDIR
	case !errors.Is(err, fs.ErrNotExist) || dir == ".":
		return err
	}
	if err := t.makeFolder(path.Dir(dir)); err != nil {
		return err
	}
	parent, err := t.root.Stat(path.Dir(dir))
	if err != nil {
		return err
	}
	if err := t.root.Mkdir(dir, 0o777); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	_ = t.root.Chmod(dir, parent.Mode()&(fs.ModePerm|fs.ModeSetgid)) // some file systems have no modes
	return nil
}

// writeDraft fills the draft, and returns it open.
func (t *transaction) writeDraft(contents io.Reader, mode fs.FileMode) (*os.File, error) {
	_ = t.root.Remove(t.draft) // there is one only after a failure
	draft, err := t.root.OpenFile(t.draft, os.O_RDWR|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return nil, err
	}
	if _, err := io.Copy(draft, contents); err != nil {
		draft.Close()
		return nil, err
	}
	return draft, nil
}

// addObject puts a read-only file at name, unless there is one. valid, if set, is asked about the copy.
func (t *transaction) addObject(name string, contents io.Reader, valid func(io.Reader) bool) error {
	if _, err := t.root.Lstat(name); err == nil {
		return nil
	}
	draft, err := t.writeDraft(contents, 0o444)
	if err != nil {
		return err
	}
	defer draft.Close()
	if valid != nil && !valid(io.NewSectionReader(draft, 0, 1<<62)) {
		return errWrongObject
	}
	// As in git, a pack is on the disk before anything names it.
	if strings.HasSuffix(name, ".pack") {
		if err := draft.Sync(); err != nil {
			return err
		}
	}
	return t.moveDraft(name)
}

func (t *transaction) moveDraft(name string) error {
	if err := t.makeFolder(path.Dir(name)); err != nil {
		return err
	}
	return t.root.Rename(t.draft, name)
}

// An edit gives a name a new file, or with a nil one removes it.
type edit struct {
	name string
	file *file
	// rank orders the edits, so that git finds a sound repository after each one.
	rank int
}

// commit makes the edits, each in one step, and lets go of the locks.
func (t *transaction) commit(edits []edit) error {
	slices.SortFunc(edits, func(a, b edit) int {
		if a.file == nil && b.file == nil { // a folder goes after what is in it
			return cmp.Or(a.rank-b.rank, strings.Compare(b.name, a.name))
		}
		return cmp.Or(a.rank-b.rank, strings.Compare(a.name, b.name))
	})
	for _, e := range edits {
		if err := t.make(e); err != nil {
			return err
		}
	}
	t.unlock()
	slices.SortFunc(edits, func(a, b edit) int { return strings.Compare(b.name, a.name) })
	for _, e := range edits {
		if e.file == nil {
			t.removeIfEmptyFolder(e.name) // it may have held a lock
		}
	}
	return nil
}

func (t *transaction) make(e edit) error {
	switch {
	case e.file == nil:
		err := t.root.Remove(e.name)
		if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTEMPTY) || errors.Is(err, syscall.ENOTDIR) {
			return nil
		}
		return err
	case e.file.isDir():
		if info, err := t.root.Lstat(e.name); err == nil && info.Mode().IsRegular() {
			_ = t.root.Remove(e.name) // if it stays, the folder cannot be made
		}
		return t.makeFolder(e.name)
	}
	t.clearFolder(e.name)
	if !e.file.isRegular() {
		_ = t.root.Remove(t.draft) // as in writeDraft
		return errors.Join(t.root.Symlink(string(e.file.Data), t.draft), t.moveDraft(e.name))
	}
	mode := e.file.Mode.Perm()&^0o002 | 0o600
	draft, err := t.writeDraft(bytes.NewReader(e.file.Data), mode)
	if err != nil {
		return err
	}
	_ = draft.Chmod(mode) // whatever the umask; some file systems have no modes
	if err := errors.Join(draft.Close(), t.root.Chtimes(t.draft, e.file.Time, e.file.Time)); err != nil {
		return err
	}
	return t.moveDraft(e.name)
}

// clearFolder removes a folder that is in a file's way, if all that is left in it are folders and our locks.
func (t *transaction) clearFolder(name string) {
	if info, err := t.root.Lstat(name); err != nil || !info.IsDir() {
		return
	}
	entries, _ := fs.ReadDir(t.root.FS(), name)
	for _, entry := range entries {
		t.release(path.Join(name, strings.TrimSuffix(entry.Name(), ".lock")))
		t.clearFolder(path.Join(name, entry.Name()))
	}
	t.removeIfEmptyFolder(name)
}

func (t *transaction) removeIfEmptyFolder(name string) {
	if info, err := t.root.Lstat(name); err == nil && info.IsDir() {
		_ = t.root.Remove(name)
	}
}

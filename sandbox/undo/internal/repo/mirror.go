package repo

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"loopsh/internal/fsutil"
)

// A line can delete the very objects that its undo needs, with git gc or rm -rf. So the cache has a mirror of
// each git directory: a hard link to every file that is not copied. That takes no space while the files exist.

// maxCopiedMirror bounds what a mirror copies where it cannot link, as from another file system.
const maxCopiedMirror = 512 << 20

var errMirrorTooLarge = errors.New("the repository cannot be linked, and is too large to copy")

// isMirrored reports whether a file or folder of a git directory belongs in its mirror.
// Work trees and submodules have mirrors of their own.
func isMirrored(name string, isFolder bool) bool {
	if isFolder {
		return !isCopiedFolder(name) && name != "worktrees" && name != "modules"
	}
	return !isCopied(name) && !strings.HasSuffix(name, lockSuffix) && !strings.HasPrefix(filepath.Base(name), "tmp_")
}

// holdsObjects reports whether the files in a folder are named after their contents, and so never change.
func holdsObjects(folder string) bool {
	isGits := strings.HasPrefix(folder, "objects/") && !strings.HasPrefix(folder, "objects/info/")
	return isGits || strings.HasPrefix(folder, "lfs/objects/")
}

type mirror struct {
	from, to string
	// keepOld keeps the files that the git directory no longer has.
	keepOld bool
	// copied counts the bytes of the files that could not be linked, and one more for each.
	copied int64
}

func (g Git) updateMirror(dir gitDir) error {
	m := mirror{from: string(dir.Dir), to: g.cachePath(dir, mirrorName), keepOld: g.Overlapping}
	if err := os.MkdirAll(m.to, 0o700); err != nil {
		return err
	}
	return m.update("")
}

// update brings a folder up to date. Its name is empty, or ends in a slash.
func (m *mirror) update(folder string) error {
	entries, err := os.ReadDir(filepath.Join(m.from, folder))
	if err != nil && !isAbsent(err) {
		return err
	}
	mirrored, err := os.ReadDir(filepath.Join(m.to, folder))
	if err != nil {
		return err
	}
	stale := map[string]fs.FileMode{}
	for _, entry := range mirrored {
		stale[entry.Name()] = entry.Type()
	}
	entries = slices.DeleteFunc(entries, func(entry fs.DirEntry) bool {
		return entry.Type()&^fs.ModeDir != 0 || !isMirrored(folder+entry.Name(), entry.IsDir())
	})
	var errs []error
	for _, entry := range entries {
		kind, present := stale[entry.Name()]
		delete(stale, entry.Name())
		errs = append(errs, m.updateEntry(folder, entry, present && kind == entry.Type()))
	}
	if !m.keepOld {
		for name := range stale {
			os.RemoveAll(filepath.Join(m.to, folder, name))
		}
	}
	return errors.Join(errs...)
}

func (m *mirror) updateEntry(folder string, entry fs.DirEntry, present bool) error {
	name := folder + entry.Name()
	from, to := filepath.Join(m.from, name), filepath.Join(m.to, name)
	if present && entry.IsDir() {
		return m.update(name + "/")
	}
	if present && (holdsObjects(folder) || isUpToDate(from, to)) {
		return nil
	}
	os.RemoveAll(to)
	if entry.IsDir() {
		return errors.Join(os.Mkdir(to, 0o700), m.update(name+"/"))
	}
	err := os.Link(from, to)
	if errors.Is(err, syscall.EXDEV) && m.copied == 0 && isLargerThan(m.from, maxCopiedMirror) {
		m.copied = maxCopiedMirror // a part of the objects would be of no use
	}
	if err != nil {
		err = m.copy(from, to)
	}
	if isAbsent(err) {
		return nil // git has just removed it
	}
	return err
}

func isUpToDate(from, to string) bool {
	source, err := os.Lstat(from)
	if err != nil {
		return false
	}
	target, err := os.Lstat(to)
	return err == nil && source.Size() == target.Size() && source.ModTime().Equal(target.ModTime())
}

func (m *mirror) copy(from, to string) error {
	source, info, err := fsutil.OpenRegular(from, syscall.O_NOFOLLOW)
	if err != nil {
		return err
	}
	defer source.Close()
	m.copied += info.Size() + 1
	if m.copied > maxCopiedMirror {
		return errMirrorTooLarge
	}
	// A copy that is cut short must not be taken for a whole one.
	target, err := os.OpenFile(to+lockSuffix, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, info.Mode().Perm())
	if err != nil {
		return err
	}
	defer os.Remove(target.Name())
	_, err = io.Copy(target, source)
	if err := errors.Join(err, target.Close(), os.Chtimes(target.Name(), info.ModTime(), info.ModTime())); err != nil {
		return err
	}
	return os.Rename(target.Name(), to)
}

// isLargerThan reports whether the files under a folder hold more than limit bytes.
func isLargerThan(folder string, limit int64) bool {
	_ = filepath.WalkDir(folder, func(_ string, entry fs.DirEntry, err error) error {
		if err != nil {
			return nil //nolint:nilerr // it cannot be copied either
		}
		if info, err := entry.Info(); err == nil {
			limit -= info.Size()
		}
		if limit < 0 {
			return fs.SkipAll
		}
		return nil
	})
	return limit < 0
}

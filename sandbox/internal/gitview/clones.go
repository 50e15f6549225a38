package gitview

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"loopsh/internal/fsutil"
)

// DetachClones makes whole each clone or copy that the line has made of the view. Such a one has
// all of the objects, but looks for the borrowed ones at a path that exists only for this line.
func (v *View) DetachClones() {
	if !v.mayBeCopied() {
		return
	}
	for _, top := range v.Reachable {
		root, err := os.OpenRoot(top)
		if err != nil {
			continue
		}
		_ = fs.WalkDir(root.FS(), ".", func(name string, entry fs.DirEntry, err error) error {
			switch {
			case err != nil || !entry.IsDir():
				return nil //nolint:nilerr // the line could not have cloned into it either
			case filepath.Join(top, name) == v.Common:
				return fs.SkipDir
			case entry.Name() == "objects" && hasCopies(root, name):
				detach(root, path.Dir(name))
				return fs.SkipDir
			}
			return nil
		})
		root.Close()
	}
}

// mayBeCopied reports whether a copyDetector has been read, or the file system does not tell.
func (v *View) mayBeCopied() bool {
	root, err := os.OpenRoot(v.live())
	if err != nil {
		return true
	}
	defer root.Close()
	return slices.ContainsFunc(v.Borrowed, func(name string) bool {
		if strings.HasSuffix(name, "lfs/objects") {
			return false
		}
		detector, _, err := fsutil.OpenRegularIn(root, path.Join(path.Dir(name), copyDetector))
		if err != nil {
			return true
		}
		defer detector.Close()
		wasRead := func() bool {
			var stat unix.Stat_t
			return unix.Fstat(int(detector.Fd()), &stat) != nil || stat.Atim.Sec != neverRead.Unix()
		}
		if wasRead() {
			return true
		}
		_, _ = detector.Read(make([]byte, 1))
		showsReads := wasRead()
		_ = root.Chtimes(path.Join(path.Dir(name), copyDetector), neverRead, time.Time{}) // a failure costs a walk
		return !showsReads
	})
}

// hasCopies reports whether a folder of objects has copies of borrowed ones. A view has only the mount point.
func hasCopies(root *os.Root, objects string) bool {
	copies, _ := fs.ReadDir(root.FS(), path.Join(objects, borrowed))
	return len(copies) > 0
}

// detach moves the copies of borrowed objects in a git folder to their usual places.
func detach(root *os.Root, gitDir string) {
	in := func(name string) string { return path.Join(gitDir, name) }
	if err := moveAll(root, in("objects/"+borrowed), in("objects")); err != nil {
		return // the clone's git names the missing alternate
	}
	_ = moveAll(root, in("lfs/"+borrowed), in("lfs/objects")) // a clone has none
	list, _ := readFile(root, in(alternates))
	_ = root.Remove(in(alternates))
	if own := ownAlternates(list); own != nil {
		_ = root.WriteFile(in(alternates), own.Data, 0o644)
	}
	_ = root.Remove(in(copyDetector))
}

// moveAll moves the objects in one folder to the same names in another, and removes the first.
func moveAll(root *os.Root, from, to string) error {
	err := fs.WalkDir(root.FS(), from, func(name string, entry fs.DirEntry, err error) error {
		target := to + strings.TrimPrefix(name, from)
		switch {
		case err != nil:
			return err
		case name == from+"/info":
			return fs.SkipDir
		case entry.IsDir():
			return root.MkdirAll(target, 0o777)
		}
		return root.Rename(name, target)
	})
	if err != nil {
		return err
	}
	return root.RemoveAll(from)
}

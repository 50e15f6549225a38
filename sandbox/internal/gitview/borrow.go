package gitview

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"loopsh/internal/git"
	"loopsh/internal/paths"
	"loopsh/sandbox/internal/plan"
)

const (
	// borrowed is where the real objects are mounted, inside the view's own folder of objects.
	// There a copy of the repository takes them along. See DetachClones.
	borrowed = "loopsh-borrowed"
	// alternates lists further folders of objects.
	alternates = "objects/info/alternates"
	// copyDetector is a file that nothing reads but a program that copies all of the objects.
	copyDetector = "objects/info/loopsh-view"
)

// neverRead is the copyDetector's time of access at first. Even with relatime, a read changes one so old.
var neverRead = time.Unix(1, 0)

func isRealFolder(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.IsDir()
}

func (v *View) borrow(name, at string) error {
	v.Borrowed = append(v.Borrowed, name)
	v.mounts = append(v.mounts, plan.Mount{Path: v.real(at), Kind: plan.Borrowed, Source: v.real(name)})
	return os.MkdirAll(filepath.Join(v.live(), at), 0o777)
}

// borrowObjects gives a repository in the view an empty folder of objects, with the real one as its alternate.
func (v *View) borrowObjects(repo string) error {
	objects := path.Join(repo, "objects")
	if !isRealFolder(v.real(objects)) {
		return nil
	}
	inView := func(name string) string { return filepath.Join(v.live(), repo, name) }
	own := git.Alternates(v.real(objects))
	list := strings.Join(append([]string{v.real(path.Join(objects, borrowed))}, own...), "\n") + "\n"
	err := errors.Join(
		v.borrow(objects, path.Join(objects, borrowed)),
		os.Mkdir(inView("objects/pack"), 0o777),
		os.Mkdir(inView("objects/info"), 0o777),
		os.WriteFile(inView(alternates), []byte(list), 0o644),
		os.WriteFile(inView(copyDetector), []byte("This folder holds only one line's new objects.\n"), 0o644),
		os.Chtimes(inView(copyDetector), neverRead, time.Time{}),
	)
	if err != nil || len(own) == 0 {
		return err
	}
	// In the borrowed folder, a relative alternate would lead to the wrong place.
	empty := filepath.Join(v.Folder(), "empty")
	hidden := v.real(path.Join(objects, borrowed, "info/alternates"))
	v.mounts = append(v.mounts, plan.Mount{Path: hidden, Kind: plan.Copy, Source: empty})
	v.Base[path.Join(repo, alternates)] = newFile(strings.Join(own, "\n") + "\n")
	return os.WriteFile(empty, nil, 0o644)
}

// ownAlternates returns a list of alternates less the borrowed folders, or nil if that leaves none.
func ownAlternates(list *file) *file {
	own := slices.DeleteFunc(slices.Collect(strings.Lines(list.text())), func(line string) bool {
		return path.Base(strings.TrimSpace(line)) == borrowed
	})
	if len(own) == 0 {
		return nil
	}
	return newFile(strings.Join(own, ""))
}

// borrowLargeFiles gives a repository in the view a symlink to each of its Git LFS objects.
// Git LFS looks in alternates only for a checkout, and not for a push or a check.
func (v *View) borrowLargeFiles(repo string) error {
	store := path.Join(repo, "lfs/objects")
	if !isRealFolder(v.real(store)) || paths.Resolve(v.real(store)) != v.real(store) {
		return nil
	}
	if err := v.borrow(store, path.Join(repo, "lfs", borrowed)); err != nil {
		return err
	}
	return fs.WalkDir(os.DirFS(v.real(store)), ".", func(name string, entry fs.DirEntry, err error) error {
		link := filepath.Join(v.live(), store, name)
		switch {
		case errors.Is(err, fs.ErrNotExist): // the person is pruning
			return nil
		case err != nil:
			return err
		case entry.IsDir():
			return os.MkdirAll(link, 0o777)
		}
		return os.Symlink(strings.Repeat("../", strings.Count(name, "/")+1)+path.Join(borrowed, name), link)
	})
}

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
			case entry.Name() == "objects" && detach(root, path.Dir(name)):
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
		detector, _, err := openRegular(root, path.Join(path.Dir(name), copyDetector))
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
		defer root.Chtimes(path.Join(path.Dir(name), copyDetector), neverRead, time.Time{}) //nolint:errcheck // costs a walk
		return !wasRead()
	})
}

// detach moves the copies of borrowed objects in a git folder to their usual places, and reports whether it has any.
func detach(root *os.Root, gitDir string) bool {
	in := func(name string) string { return path.Join(gitDir, name) }
	copies, _ := fs.ReadDir(root.FS(), in("objects/"+borrowed))
	if len(copies) == 0 { // in a view, it is only a mount point
		return false
	}
	// What cannot be moved stays where it is, and the clone's git names the missing alternate.
	if moveAll(root, in("objects/"+borrowed), in("objects")) != nil {
		return true
	}
	_ = moveAll(root, in("lfs/"+borrowed), in("lfs/objects")) // a clone has none
	list, _ := readFile(root, in(alternates))
	_ = root.Remove(in(alternates))
	if own := ownAlternates(list); own != nil {
		_ = root.WriteFile(in(alternates), own.Data, 0o644)
	}
	_ = root.Remove(in(copyDetector))
	return true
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

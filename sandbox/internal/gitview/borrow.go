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

package workspace

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"loopsh/internal/fsutil"
	"loopsh/internal/git"
)

var errNotCopied = errors.New("it is too large, or holds what cannot be copied")

func (c *checkout) copy(w *Watch, item *protectedCopy) error {
	if item.Private {
		return c.copyPrivately(item, slices.Contains(w.protection.ReadOnly, item.Path) || c.Denied.Covers(item.Path))
	}
	// A write in place would reach a file's other names, which the backup does not restore.
	if !isSmall(item.Path) || hasOtherNames(item.Path) {
		return errNotCopied
	}
	// While another line may change the file, the original is that line's backup.
	tops, original := c.Openings, item.Path
	for _, other := range children(checkoutsIn(c.Places.State)) {
		if backup := filepath.Join(other.Path, backupFolder, item.Path); mayExist(backup) {
			tops, original = []string{other.Path}, backup
		}
	}
	err := copyTo(tops, original, filepath.Dir(c.backupRoot()+item.Path), nil)
	item.Digests = digestsAt(c.backupRoot(), item.Path, nil)
	return err
}

// copyPrivately copies a folder. The large entries of a guarded one, such as Claude Code's work trees, are left
// out to be mounted in the copy. In any other folder, a job could swap them for symlinks meanwhile.
func (c *checkout) copyPrivately(item *protectedCopy, guarded bool) error {
	const maxEntries = 1000
	entries := children(item.Path)
	dotGit := filepath.Join(item.Path, git.DotGit)
	item.Omitted = map[string]bool{dotGit: true}
	for _, entry := range entries {
		if !isSmall(entry.Path) {
			item.Omitted[entry.Path] = true
		}
	}
	if len(entries) > maxEntries || mayExist(dotGit) || (!guarded && len(item.Omitted) > 1) {
		return errNotCopied
	}
	private := c.privateRoot() + item.Path
	if err := copyTo(c.Openings, item.Path, filepath.Dir(private), item.Omitted); err != nil {
		return err
	}
	item.Digests = digestsAt(c.privateRoot(), item.Path, item.Omitted)
	return keepFromClean(private)
}

// keepFromClean stops git clean from failing on a folder that is a mount point. It does not try to remove one
// that has a repository somewhere in it. No other command of git's looks into a .git that is not valid itself.
func keepFromClean(folder string) error {
	repository := filepath.Join(folder, git.DotGit, git.DotGit)
	return errors.Join(
		os.MkdirAll(filepath.Join(repository, "objects"), 0o755),
		os.MkdirAll(filepath.Join(repository, "refs"), 0o755),
		os.WriteFile(filepath.Join(repository, "HEAD"), []byte("ref: refs/heads/none\n"), 0o644),
	)
}

// copyTo copies what is at path, in one of tops, into a folder of loopsh's. It follows no symlink.
func copyTo(tops []string, path, folder string, omitted map[string]bool) error {
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return err
	}
	to, err := os.OpenRoot(folder)
	if err != nil {
		return err
	}
	defer to.Close()
	return inParent(tops, path, func(parent *os.Root, name string) error {
		if filepath.Join(parent.Name(), name) != path {
			return fs.ErrNotExist
		}
		choose := func(at string, _, _ fs.FileInfo) fsutil.Way {
			if omitted[filepath.Join(parent.Name(), at)] {
				return fsutil.Skip
			}
			return fsutil.Copy
		}
		return fsutil.Mirror{From: parent, To: to, Choose: choose}.Run(name)
	})
}

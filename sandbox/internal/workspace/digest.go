package workspace

import (
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"loopsh/internal/fsutil"
	"loopsh/internal/git"
	"loopsh/internal/paths"
)

// A digest stands for all that git keeps of a file: its type, its contents and whether it is executable.
type digest string

// The digests that stand for no contents.
const (
	missing     digest = ""
	emptyFolder digest = "empty folder"
	// wholeFolder is that of a folder that is not looked into, such as one with a .git.
	wholeFolder digest = "whole folder"
	// unreadable is also that of a pipe, a socket or a device.
	unreadable digest = "unreadable"
)

func digestOf(path string) digest {
	_, err := os.Lstat(path)
	if os.IsPermission(err) {
		return unreadable
	} else if err != nil {
		return missing
	}
	if text, err := os.Readlink(path); err == nil {
		return digest(fmt.Sprintf("link %x", sha256.Sum256([]byte(text))))
	}
	file, info, err := fsutil.OpenRegular(path, syscall.O_NOFOLLOW)
	if err != nil {
		return unreadable
	}
	defer file.Close()
	sum := sha256.New()
	if _, err := io.Copy(sum, io.LimitReader(file, info.Size())); err != nil {
		return unreadable
	}
	return digest(fmt.Sprintf("file %t %x", info.Mode()&0o100 != 0, sum.Sum(nil)))
}

// digestsAt returns the digests of what is at or under root+path, by their paths without root.
// It leaves out the paths in skip, and what can be reached only through a symlink.
func digestsAt(root, path string, skip map[string]bool) map[string]digest {
	digests := map[string]digest{}
	var visit func(at string)
	visit = func(at string) {
		if !isRealFolder(root + at) {
			digests[at] = digestOf(root + at)
			return
		}
		defer fsutil.Unlock(root+at, 0o500)()
		entries := children(root + at)
		if at != path && mayExist(filepath.Join(root+at, git.DotGit)) {
			digests[at] = wholeFolder
			return
		}
		if len(entries) == 0 && at != path {
			digests[at] = emptyFolder
		}
		for _, entry := range entries {
			if child := entry.Path[len(root):]; !skip[child] {
				visit(child)
			}
		}
	}
	if dir := filepath.Dir(root + path); mayExist(root+path) && paths.Resolve(dir) == dir {
		visit(path)
	}
	return digests
}

// isSmall reports whether what is at path can be copied for each line. It must hold
// only folders, symlinks and readable files, and nothing called .git below it.
func isSmall(path string) bool {
	const maxEntries, maxBytes = 500, 16 << 20
	entries, bytes := 0, int64(0)
	return filepath.WalkDir(path, func(at string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		entries, bytes = entries+1, bytes+info.Size()
		special := info.Mode().Type()&^(fs.ModeDir|fs.ModeSymlink) != 0
		if entries > maxEntries || bytes > maxBytes || special || (at != path && entry.Name() == git.DotGit) {
			return fs.ErrInvalid
		}
		return nil
	}) == nil
}

// hasOtherNames reports whether a file at or under path is a hard link.
func hasOtherNames(path string) (found bool) {
	_ = filepath.WalkDir(path, func(at string, _ fs.DirEntry, _ error) error {
		info, err := os.Lstat(at)
		found = found || (err == nil && !info.IsDir() && fsutil.Names(info) > 1)
		return nil
	})
	return found
}

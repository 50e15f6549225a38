package private

import (
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"

	"loopsh/internal/fsutil"
	"loopsh/internal/lock"
	"loopsh/internal/paths"
)

// homesFolder, in the state folder, has a homeStore for each workspace.
const homesFolder = "homes"

// What a homeStore holds, beside the homes of the Plain and Network layers.
const (
	// cachesFolder has a folder for each cache, and in that one for each layer.
	cachesFolder = "caches"
	// workFolder has what is of no use once the last session has ended.
	workFolder = "work"
	// workspaceFile has the workspace's path. Its time is that of the last use.
	workspaceFile = "workspace"
	// fetchedFile exists from the end of a Network line until the next Plain line.
	fetchedFile = "fetched"
	// pointsFile lists the mount points that were made in the homes.
	pointsFile = "mount-points"
)

// A homeStore is the folder on the host that holds a workspace's private home.
//
// Lines control what is inside a layer's home or cache, symlinks included. So a
// path inside one is never a mount's source, and is changed only through an os.Root.
type homeStore struct {
	dir string
	// inUse is the folder itself. Every session has a shared lock on it.
	inUse *os.File
}

// HomeDir returns the folder on the host that holds a workspace's private home.
func HomeDir(places paths.Places) string {
	return filepath.Join(places.State, homesFolder, places.SharedKey())
}

// InHome reports whether the lines of a workspace have left a file of their own at a path in home.
func InHome(places paths.Places, path string) bool {
	store := homeStore{dir: HomeDir(places)}
	for _, layer := range []Layer{Plain, Network} {
		info, err := os.Lstat(store.home(layer) + path[len(places.Home):])
		// An overlay marks a deleted file with a device.
		if err == nil && !isFilePoint(info) && info.Mode()&os.ModeDevice == 0 {
			return true
		}
	}
	return false
}

func openHomeStore(places paths.Places) (*homeStore, error) {
	s := &homeStore{dir: HomeDir(places)}
	for !s.exists() { // it may be pruned before the lock is ours
		s.inUse.Close()
		err := os.MkdirAll(s.dir, 0o700)
		if err == nil {
			s.inUse, err = os.Open(s.dir)
		}
		if err != nil {
			return nil, err
		}
		_ = unix.Flock(int(s.inUse.Fd()), unix.LOCK_SH) // where there are no locks, nothing is pruned either
	}
	err := cmp.Or(
		os.WriteFile(s.path(workspaceFile), []byte(cmp.Or(places.MainTree, places.Root)), 0o600),
		os.MkdirAll(s.home(Plain), 0o700),
		os.MkdirAll(s.home(Network), 0o700),
	)
	if err != nil {
		s.inUse.Close()
		return nil, err
	}
	return s, nil
}

func (s *homeStore) exists() bool { return s.inUse != nil && lock.StillAt(s.inUse, s.dir) }

func (s *homeStore) path(names ...string) string { return s.dir + "/" + filepath.Join(names...) }

func (s *homeStore) home(layer Layer) string { return s.path(layer.String()) }

func cacheKey(path string) string {
	sum := sha256.Sum256([]byte(path))
	return hex.EncodeToString(sum[:8])
}

// knownCaches returns the keys of the caches that have folders of their own.
func (s *homeStore) knownCaches() []string { return folderNames(s.path(cachesFolder)) }

func folderNames(path string) []string {
	fd, err := unix.Open(path, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil
	}
	dir := os.NewFile(uintptr(fd), path)
	defer dir.Close()
	names, _ := dir.Readdirnames(0)
	return names
}

// lstat returns zeros for a file that is missing.
func lstat(path string) (stat unix.Stat_t) {
	_ = unix.Lstat(path, &stat)
	return stat
}

func (s *homeStore) markFetched() {
	_ = os.WriteFile(s.path(fetchedFile), nil, 0o600) // on a full disk, nothing was fetched
}

func (s *homeStore) takeFetched() bool { return unix.Unlink(s.path(fetchedFile)) == nil }

// close gives up the lock. The last session to do so removes what only running sessions need.
func (s *homeStore) close() {
	if lock.Try(s.inUse) != nil || !s.exists() {
		s.inUse.Close()
		return
	}
	_ = os.Chtimes(s.path(workspaceFile), time.Now(), time.Now())
	removePoints(s.home(Plain), s.recordedPoints())
	removePoints(s.home(Network), s.recordedPoints())
	_ = os.Remove(s.path(pointsFile))
	trash := s.trashName()
	_ = os.Rename(s.path(workFolder), trash) // there may be none
	s.inUse.Close()
	_ = fsutil.Remove(trash) // pruning tries again
}

const trashPrefix = "trash-"

// trashName returns where to move a folder, so that no session waits while it is deleted.
func (s *homeStore) trashName() string {
	return filepath.Join(filepath.Dir(s.dir), trashPrefix+rand.Text())
}

// openFilled opens the folder called name in dir, without leaving dir.
// It returns nil if there is no file anywhere in it, other than mount points.
func openFilled(dir, name string) *os.File {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil
	}
	defer root.Close()
	filled := false
	_ = fs.WalkDir(root.FS(), name, func(_ string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return nil //nolint:nilerr // what cannot be read is of no use
		}
		if info, err := entry.Info(); err == nil && !isFilePoint(info) {
			filled = true
			return fs.SkipAll
		}
		return nil
	})
	if !filled {
		return nil
	}
	folder, _ := root.OpenFile(name, os.O_RDONLY|unix.O_DIRECTORY, 0)
	return folder
}

func hasFiles(dir, name string) bool {
	folder := openFilled(dir, name)
	defer folder.Close()
	return folder != nil
}

package private

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"loopsh/internal/fsutil"
	"loopsh/internal/lock"
)

const (
	// maxHomesBytes is the limit for the private homes of all workspaces together.
	maxHomesBytes = 20 << 30
	maxHomeUnused = 30 * 24 * time.Hour
	pruneInterval = 24 * time.Hour
	// prunedFile, in homesFolder, has the time of the last pruning.
	prunedFile = "pruned"
)

// pruneHomes removes the homes whose workspace is gone or long unused. While the rest are
// over the limit, it drops their caches and then whole homes, the least recently used first.
// It passes over a home that is in use. caches are names relative to a home.
func pruneHomes(state string, caches []string, limit int64) {
	dir := filepath.Join(state, homesFolder)
	stamp := filepath.Join(dir, prunedFile)
	if time.Since(modified(stamp)) < pruneInterval {
		return
	}
	_ = fsutil.Remove(filepath.Join(state, "cache")) // where loopsh kept caches before there were homes
	var homes []*homeStore
	sizes, total := map[*homeStore]int64{}, int64(0)
	for _, name := range folderNames(dir) {
		s := &homeStore{dir: filepath.Join(dir, name)}
		switch {
		case name == prunedFile:
		case strings.HasPrefix(name, trashPrefix):
			_ = fsutil.Remove(s.dir)
		case s.abandoned() && !s.busy():
			s.discard(s.moveAll)
		default:
			homes = append(homes, s)
			sizes[s] = diskUsage(s.dir)
			total += sizes[s]
		}
	}
	slices.SortFunc(homes, func(a, b *homeStore) int { return a.lastUse().Compare(b.lastUse()) })
	shrink := func(s *homeStore, move func(trash string)) {
		if total > limit && s.discard(move) {
			size := diskUsage(s.dir)
			total -= sizes[s] - size
			sizes[s] = size
		}
	}
	for _, s := range homes {
		shrink(s, func(trash string) { s.moveCaches(trash, caches) })
	}
	// A home in use may be the large one. Others keep their state until it has given up its caches.
	if total > limit && slices.ContainsFunc(homes, (*homeStore).busy) {
		return
	}
	for _, s := range homes {
		shrink(s, s.moveAll)
	}
	_ = os.WriteFile(stamp, nil, 0o600) // without it, the next session prunes again
}

func modified(path string) time.Time {
	info, err := os.Lstat(path)
	if err != nil {
		return time.Time{}
	}
	return info.ModTime()
}

func (s *homeStore) lastUse() time.Time { return modified(s.path(workspaceFile)) }

func (s *homeStore) abandoned() bool {
	workspace, _ := os.ReadFile(s.path(workspaceFile))
	_, err := os.Stat(string(workspace))
	return errors.Is(err, fs.ErrNotExist) || time.Since(s.lastUse()) > maxHomeUnused
}

// lockUnused returns the folder with an exclusive lock, or nil if a session uses it.
func (s *homeStore) lockUnused() *os.File {
	held, err := os.Open(s.dir)
	if err != nil {
		return nil
	}
	if lock.Try(held) != nil || !lock.StillAt(held, s.dir) {
		held.Close()
		return nil
	}
	return held
}

func (s *homeStore) busy() bool {
	held := s.lockUnused()
	defer held.Close()
	return held == nil
}

// discard deletes what move puts into a trash folder. It reports false if a session uses the home.
func (s *homeStore) discard(move func(trash string)) bool {
	held := s.lockUnused()
	if held == nil {
		return false
	}
	trash := s.trashName()
	if err := os.Mkdir(trash, 0o700); err == nil {
		move(trash)
	}
	held.Close()
	_ = fsutil.Remove(trash) // the next pruning tries again
	return true
}

func (s *homeStore) moveAll(trash string) { _ = os.Rename(s.dir, filepath.Join(trash, "home")) }

// moveCaches also takes the caches that are ordinary folders in the homes. Most of them will not exist.
func (s *homeStore) moveCaches(trash string, caches []string) {
	_ = os.Rename(s.path(cachesFolder), filepath.Join(trash, cachesFolder))
	_ = os.Rename(s.path(workFolder), filepath.Join(trash, workFolder))
	for _, layer := range []Layer{Plain, Network} {
		for i, name := range append([]string{".cache", "Library/Caches"}, caches...) {
			path := filepath.Join(s.home(layer), name)
			// No line is running, so none can plant a symlink after this check.
			if resolved, _ := filepath.EvalSymlinks(path); resolved == path {
				_ = os.Rename(path, filepath.Join(trash, layer.String()+strconv.Itoa(i)))
			}
		}
	}
}

// diskUsage shares a file's size among its hard links.
func diskUsage(dir string) (bytes int64) {
	_ = filepath.WalkDir(dir, func(_ string, entry fs.DirEntry, err error) error {
		if err != nil {
			return nil //nolint:nilerr // what cannot be read is not counted
		}
		if info, err := entry.Info(); err == nil {
			size := info.Sys().(*syscall.Stat_t).Blocks * 512
			if !info.IsDir() {
				size /= int64(max(fsutil.Names(info), 1))
			}
			bytes += size
		}
		return nil
	})
	return bytes
}

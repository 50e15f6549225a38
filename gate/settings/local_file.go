package settings

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"

	"loopsh/internal/git"
	"loopsh/internal/memo"
	"loopsh/internal/paths"
)

// localFileIsUsers reports whether the local file can only be the user's own work. If
// it may have come with the repository, or from the agent, it needs trust as a project's file does.
func localFileIsUsers(ctx context.Context, places paths.Places) bool {
	path := filepath.Join(places.Root, LocalFile)
	throughSymlink := paths.Resolve(path) != path
	inOwnRepository := git.Top(filepath.Dir(path)) == filepath.Dir(path)
	return !throughSymlink && !inOwnRepository && !agentMayHaveWritten(places, path) && untracked(ctx, places, path)
}

// agentMayHaveWritten reports whether the file at path has changed since confined commands were
// first given a folder above the workspace, in which it is not protected. It reports true in doubt.
func agentMayHaveWritten(places paths.Places, path string) bool {
	var file, marker unix.Stat_t
	if unix.Stat(path, &file) != nil {
		return true
	}
	for dir := places.Root; dir != "/"; {
		dir = filepath.Dir(dir)
		err := unix.Stat(writableMarker(places, dir), &marker)
		if errors.Is(err, fs.ErrNotExist) || errors.Is(err, unix.ENOTDIR) {
			continue
		}
		if err != nil || file.Ctim.Nano() >= marker.Mtim.Nano() {
			return true
		}
	}
	return false
}

// writableMarker returns the file whose modification time says since when the agent could write dir.
func writableMarker(places paths.Places, dir string) string {
	return stateFile(places, "workspaces", dir)
}

// RecordWritable records the folders that the agent is about to be able to write,
// so that a local file which appears below them later needs trust.
func RecordWritable(places paths.Places) error {
	for _, dir := range places.WritableFolders() {
		path := writableMarker(places, dir)
		if _, err := os.Stat(path); err == nil {
			continue
		}
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			return err
		}
		// Only the marker's time is read, so a partial write does no harm.
		text, _ := json.Marshal(trustRecord{Version: trustVersion, Root: dir})
		if err := os.WriteFile(path, text, 0o600); err != nil {
			return err
		}
	}
	return nil
}

// untracked reports whether git is sure not to track the file at path. To start git
// costs as much as the rest of a check, so the answer is cached until the index changes.
func untracked(ctx context.Context, places paths.Places, path string) bool {
	top := git.Top(filepath.Dir(path))
	if top == "" {
		return true
	}
	gitDir, found := git.Dir(top)
	stamp, settled := memo.Stamp(filepath.Join(gitDir, "index"))
	cached := memo.In(places.State, "untracked "+path)
	if found && cached.Holds(stamp) {
		return true
	}
	tracked, err := git.Workspace{Places: places}.Tracked(ctx, path)
	if err != nil || tracked {
		return false
	}
	if found && settled {
		cached.Keep(stamp)
	}
	return true
}

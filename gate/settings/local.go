package settings

import (
	"cmp"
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

// ownLocalFile reports whether the local file can only be the user's own work.
// It is not if it came with the repository, by git or through a link, or if it
// has changed since confined commands were given a folder above the workspace.
func ownLocalFile(ctx context.Context, places paths.Places) bool {
	path := filepath.Join(places.Root, LocalFile)
	var file, mark unix.Stat_t
	if paths.Resolve(path) != path || unix.Stat(path, &file) != nil || git.Top(filepath.Dir(path)) == filepath.Dir(path) {
		return false
	}
	for dir := places.Root; dir != "/"; {
		dir = filepath.Dir(dir)
		err := unix.Stat(stateFile(places, "workspaces", dir), &mark)
		if (err == nil && file.Ctim.Nano() >= mark.Mtim.Nano()) || (err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, unix.ENOTDIR)) {
			return false
		}
	}
	return untracked(ctx, places, path)
}

// untracked reports whether git is sure not to track the file at path. To start
// git costs as much as the rest of a check, so it is asked once for each state of its index.
func untracked(ctx context.Context, places paths.Places, path string) bool {
	top := git.Top(filepath.Dir(path))
	if top == "" {
		return true
	}
	dir, found := git.Dir(top)
	grounds, settled := memo.Stamp(filepath.Join(dir, "index"))
	known := memo.In(places.State, "untracked "+path)
	if found && known.Holds(grounds) {
		return true
	}
	if tracked, err := (git.Workspace{Places: places}).Tracked(ctx, path); err != nil || tracked {
		return false
	}
	if found && settled {
		known.Keep(grounds)
	}
	return true
}

// NoteWritable records the folders that the agent is about to be able to write,
// so that local settings which appear below them later are not believed.
func NoteWritable(places paths.Places) error {
	for _, dir := range places.WritableFolders() {
		path := stateFile(places, "workspaces", dir)
		if _, err := os.Stat(path); err == nil {
			continue
		}
		// Only its time counts, so it need not be written whole or not at all.
		mark, _ := json.Marshal(trust{Version: trustVersion, Root: dir})
		if err := cmp.Or(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, mark, 0o600)); err != nil {
			return err
		}
	}
	return nil
}

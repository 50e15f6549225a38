package workspace

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"loopsh/internal/fsutil"
)

// mountable returns, for each path, where a mount has to go to cover it.
//
// That is the path itself, unless a folder on the way cannot be entered. One of
// the user's own takes the path's place, since a line could unlock it. Another
// user's needs no mount, and root, without its capabilities, could not make one.
func mountable(paths []string) []string {
	var places []string
	for _, path := range paths {
		if _, err := os.Lstat(path); os.IsPermission(err) || os.Geteuid() == 0 {
			if dir, info := barrier(filepath.Dir(path)); info != nil && !fsutil.Mine(info) {
				continue
			} else if info != nil {
				path = dir
			}
		}
		places = append(places, path)
	}
	return places
}

// barrier returns the topmost folder, down to dir, that a confined line cannot enter.
func barrier(dir string) (string, fs.FileInfo) {
	if dir == "/" {
		return "", nil
	}
	if above, info := barrier(filepath.Dir(dir)); info != nil {
		return above, info
	}
	info, err := os.Lstat(dir)
	if err != nil || info.Mode()&searchBit(info) != 0 {
		return "", nil
	}
	return dir, info
}

func searchBit(info fs.FileInfo) fs.FileMode {
	if fsutil.Mine(info) {
		return 0o100
	}
	groups, _ := os.Getgroups()
	if slices.Contains(append(groups, os.Getegid()), int(info.Sys().(*syscall.Stat_t).Gid)) {
		return 0o010
	}
	return 0o001
}

package workspace

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"

	"loopsh/internal/fsutil"
	"loopsh/internal/paths"
	"loopsh/sandbox/internal/plan"
)

// masks returns what hides paths, with blank as an empty file.
func (v *Survey) masks(paths []string, blank string) []plan.Mask {
	found := map[string]fs.FileInfo{}
	for _, path := range paths {
		if info, err := os.Lstat(path); err == nil && v.needsMask(path, info) {
			found[path] = info
		}
	}
	var masks []plan.Mask
	for _, path := range plan.Outermost(slices.Collect(maps.Keys(found))) {
		mask := plan.Mask{Path: path, Look: v.look(path, found[path])}
		if mask.Look == plan.BlankFile {
			mask.Source = blank
		}
		masks = append(masks, mask)
	}
	return masks
}

func (v *Survey) needsMask(path string, info fs.FileInfo) bool {
	switch {
	case info.Mode()&(fs.ModeSymlink|fs.ModeDevice) != 0:
		return false // as when a history is linked to /dev/null
	case !fsutil.Mine(info):
		// What is closed to this user anyway is not worth the time of a mount.
		return slices.ContainsFunc([]uint32{unix.R_OK, unix.W_OK, unix.X_OK}, func(use uint32) bool { return unix.Access(path, use) == nil })
	case paths.Within(path, v.Places.Home), paths.Within(path, v.Places.Root):
		// A stray link, such as secrets/up -> .., must not hide everything.
		return v.Hides(path) || paths.Within(v.Places.State, path) || info.Mode()&0o100 == 0
	}
	return true
}

// look decides how a hidden path appears. Mostly, opening it fails. It looks
// empty where the line would stumble over it without having asked for it.
func (v *Survey) look(path string, info fs.FileInfo) plan.Look {
	named := slices.Contains(v.Reach.Reads, path) || slices.Contains(v.Reach.Writes, path)
	passing := !named && plan.Under(v.Reach.HideSecretsIn, path)
	switch {
	case info.IsDir() && (passing || (!named && v.Places.InWorkspace(path))): // git status warns of a locked folder
		return plan.BlankFolder
	case info.IsDir():
		return plan.LockedFolder
	case passing && v.Reach.ReadOnly:
		return plan.BlankDevice
	case passing && len(v.Opened) == 0: // git add would stage an empty file
		return plan.BlankFile
	case !named && !v.Open(path) && v.readAtStart(info):
		return plan.BlankFile
	}
	return plan.LockedFile
}

// readAtStart reports whether a file is one of the configurations without which,
// if they cannot be opened, a package manager does not even run a project's tests.
func (v *Survey) readAtStart(file fs.FileInfo) bool {
	return slices.ContainsFunc(paths.RegistryFiles, func(known paths.RegistryFile) bool {
		if !known.ReadAtStart {
			return false
		}
		info, err := os.Stat(filepath.Join(v.Places.Home, known.Name))
		return err == nil && os.SameFile(info, file)
	})
}

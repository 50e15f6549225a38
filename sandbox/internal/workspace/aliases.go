package workspace

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"loopsh/internal/fsutil"
	"loopsh/internal/paths"
)

// aliases returns the other names that the workspace has for the files at, or
// directly in, paths. A line cannot make such a hard link, but may find one.
func (v *Survey) aliases(list []string) []string {
	linked := map[fsutil.Inode]string{}
	for _, path := range list {
		for _, file := range append(children(path), Entry{Path: path}) {
			if !file.Type.IsRegular() {
				continue
			}
			if info, err := os.Lstat(file.Path); err == nil && info.Mode().IsRegular() && fsutil.Names(info) > 1 {
				linked[fsutil.InodeOf(info)] = file.Path
			}
		}
	}
	if len(linked) == 0 {
		return nil
	}
	files := slices.Sorted(maps.Values(linked))
	key := v.rules + fsutil.Stamp(files...)
	found, ok := v.by.aliases[key]
	if !ok || slices.ContainsFunc(found, func(alias string) bool { return fsutil.Stamp(alias) == "" }) {
		found = v.find(linked)
		v.by.aliases[key] = found
	}
	return slices.DeleteFunc(slices.Clone(found), func(alias string) bool {
		return slices.ContainsFunc(list, func(path string) bool { return paths.Within(path, alias) })
	})
}

func (v *Survey) find(inodes map[fsutil.Inode]string) []string {
	var found []string
	for _, top := range v.tops() {
		_ = filepath.WalkDir(top, func(path string, entry fs.DirEntry, err error) error {
			if err != nil || !entry.Type().IsRegular() {
				return nil //nolint:nilerr // a line cannot reach what cannot be listed
			}
			if info, err := entry.Info(); err == nil && inodes[fsutil.InodeOf(info)] != "" {
				found = append(found, path)
			}
			return nil
		})
	}
	return found
}

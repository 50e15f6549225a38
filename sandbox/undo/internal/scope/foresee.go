package scope

import (
	"io/fs"
	"path/filepath"
	"slices"
)

// Gaps returns a function that gives the gap of any one path, as a scan from Top(named) would come to it.
// With no info, it is that of a folder that is yet to be made.
func (s Scope) Gaps(named []string) func(path string, info fs.FileInfo) Gap {
	folders, wanted := map[string]*Folder{"/": s.Top(named)}, map[*Folder][]string{}
	var folder func(path string) *Folder
	folder = func(path string) *Folder {
		if folders[path] == nil {
			parent, name := folder(filepath.Dir(path)), filepath.Base(path)
			folders[path] = parent.Enter(name, parent.FolderGap(name))
		}
		return folders[path]
	}
	return func(path string, info fs.FileInfo) Gap {
		if info == nil || info.IsDir() {
			return folder(path).Gap
		}
		in, name := folder(filepath.Dir(path)), filepath.Base(path)
		if _, listed := wanted[in]; !listed && in.Gap != None {
			wanted[in] = in.Wanted()
		}
		switch _, isWanted := slices.BinarySearch(wanted[in], name); {
		case info.Mode().Type()&^fs.ModeSymlink != 0:
			return Special
		case in.Gap != None && !isWanted:
			return in.Gap
		case info.Mode().IsRegular():
			return in.FileGap(name, info.Size(), info.Mode().Perm())
		}
		return None
	}
}

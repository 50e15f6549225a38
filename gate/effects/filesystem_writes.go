package effects

import (
	"path/filepath"

	"loopsh/gate/effects/program"
)

// This file keeps what the line has written so far, so that "ln -s .env x; cat x" is seen to read .env.

// An origin is where a path that the line has written came from.
type origin struct {
	// path is the source of the move, copy or link, or "" for a plain new file.
	path string
	// symlink is set when the new path leads to the source itself.
	symlink bool
}

// recordWrite records a change to f, for the globs, program names and paths that come later in the line.
func (fsys *fileSystem) recordWrite(f File, from origin) {
	fsys.changed = true
	if f.Unknown || f.Access != program.Write || f.Path == "/" {
		return
	}
	if old, ok := fsys.writtenAt(f.Path); ok && (from.path == "" || from == old) {
		return
	}
	dir := filepath.Dir(f.Path)
	if fsys.written[dir] == nil {
		fsys.written[dir] = map[string]origin{}
	}
	fsys.written[dir][filepath.Base(f.Path)] = from
	fsys.version++
}

// writtenAt returns the record of a write to exactly this path.
func (fsys *fileSystem) writtenAt(path string) (from origin, ok bool) {
	from, ok = fsys.written[filepath.Dir(path)][filepath.Base(path)]
	return from, ok
}

// created reports whether the line has written path, or has put a tree above it that holds it.
func (fsys *fileSystem) created(path string) bool {
	if _, ok := fsys.writtenAt(path); ok {
		return true
	}
	from, ok := fsys.originOf(path)
	return ok && fsys.exists(from.path)
}

// mayBeNewDir reports whether the line has made something at path, from no source, that may be a directory.
func (fsys *fileSystem) mayBeNewDir(path string) bool {
	from, _ := fsys.writtenAt(path)
	return fsys.created(path) && !fsys.exists(path) && from.path == ""
}

// originOf returns what path was before the line linked, moved or copied it, or a directory above it, there.
func (fsys *fileSystem) originOf(path string) (origin, bool) {
	for at := path; at != "/" && len(fsys.written) > 0; at = filepath.Dir(at) {
		if from, _ := fsys.writtenAt(at); from.path != "" {
			return origin{from.path + path[len(at):], from.symlink}, true
		}
	}
	return origin{}, false
}

// throughNewLinks returns the other files that f may be, through symlinks that the line has made or moved.
func (fsys *fileSystem) throughNewLinks(f File) []File {
	const maxHops = 8
	var files []File
	for range maxHops {
		from, ok := fsys.originOf(f.Path)
		if !ok || (f.Access == program.Delete && !f.Tree) {
			return files
		}
		f.Name = from.path
		f.Path = fsys.resolve(from.path)
		if from.symlink && (f.Access != program.Delete || f.Path != from.path || f.WholeDir != "") {
			files = append(files, f)
		} else if f.Path != from.path {
			f.Unknown = true // a relative symlink leads elsewhere once it has been moved
			return append(files, f)
		}
	}
	f.Unknown = true
	return append(files, f)
}

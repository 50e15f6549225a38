package effects

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"loopsh/gate/effects/program"
	"loopsh/internal/paths"
)

// maxPath is the length of the longest path that the kernel takes.
const maxPath = 4096

// A fileSystem is the disk as the line will find it: what is there now, and what the line has written so far.
// It only reads the disk. A line names the same directories over and over, so every answer is cached.
type fileSystem struct {
	*budget
	infos    map[string]pathInfo
	listings map[string][]string

	// changed is set once the line may have changed anything, at a known path or not.
	changed bool
	// written holds the known paths that the line has written, by directory and name.
	written map[string]map[string]origin
	// version counts the changes to written.
	version int

	// entries counts those that globs have looked at, and patterns caches their expressions.
	entries  int
	patterns map[string]*regexp.Regexp
}

func newFileSystem(b *budget) *fileSystem {
	return &fileSystem{
		budget: b, infos: map[string]pathInfo{}, listings: map[string][]string{},
		written: map[string]map[string]origin{}, patterns: map[string]*regexp.Regexp{},
	}
}

// A pathInfo says where a path leads, with its symlinks resolved, and what is there now.
type pathInfo struct {
	path           string
	missing, isDir bool
}

// stat looks up an absolute path. It resolves symlinks as paths.Resolve does.
func (fsys *fileSystem) stat(path string) pathInfo {
	if path == "" || path == "/" {
		return pathInfo{path: "/", isDir: true}
	}
	if info, ok := fsys.infos[path]; ok {
		return info
	}
	if !fsys.spend(len(path) / 64) {
		return pathInfo{path: filepath.Clean(path), missing: true}
	}
	info := fsys.statFromParent(path)
	fsys.infos[path] = info
	return info
}

// statFromParent starts from the cached answer for the path's directory, which usually leaves one system call.
func (fsys *fileSystem) statFromParent(path string) pathInfo {
	slash := strings.LastIndexByte(path, '/')
	if slash < 0 || len(path) > maxPath {
		fsys.spend(len(path))
		return statUncached(path)
	}
	parent := fsys.stat(path[:slash])
	if perProcess(parent.path) {
		return statUncached(path)
	}
	if direct := filepath.Join(parent.path, path[slash+1:]); direct != path {
		// A path through a missing directory is missing, even if a ".." leads back out of it.
		info := fsys.stat(direct)
		return pathInfo{info.path, info.missing || !parent.isDir, info.isDir && parent.isDir}
	}
	if !parent.isDir {
		return pathInfo{path: path, missing: true}
	}
	info, err := os.Lstat(path)
	if err == nil && info.Mode().Type() == fs.ModeSymlink {
		return statUncached(path)
	}
	return pathInfo{path, err != nil, err == nil && info.IsDir()}
}

func statUncached(path string) pathInfo {
	info, err := os.Stat(path)
	return pathInfo{paths.Resolve(path), err != nil, err == nil && info.IsDir()}
}

// resolve returns path with its symlinks resolved.
func (fsys *fileSystem) resolve(path string) string { return fsys.stat(path).path }

func (fsys *fileSystem) isDir(path string) bool { return fsys.stat(path).isDir }

// exists reports whether there is anything by that name now, if only a dangling symlink.
func (fsys *fileSystem) exists(path string) bool {
	if info := fsys.stat(path); !info.missing || info.path == path {
		return !info.missing
	}
	_, err := os.Lstat(path)
	return err == nil
}

// list returns the names that are in a directory now. As bash does, it ignores errors.
func (fsys *fileSystem) list(dir string) []string {
	info := fsys.stat(dir)
	if !info.isDir {
		return nil
	}
	names, ok := fsys.listings[info.path]
	if !ok {
		if file, err := os.Open(info.path); err == nil {
			names, _ = file.Readdirnames(maxEntries + 1)
			file.Close()
		}
		fsys.listings[info.path] = names
	}
	return names
}

// absolute joins dir and name without cleaning, since ".." after a symlink is not the directory before it.
func absolute(dir, name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return dir + "/" + name
}

// beforeLastParent returns the part of a path in front of its last "..".
func beforeLastParent(path string) string {
	return path[:max(1, strings.LastIndex(path+"/", "/../"))]
}

// perProcess reports whether a path goes through a symlink, such as /proc/self, that leads elsewhere for each
// process. Where it leads for loopsh says nothing about where it will lead for the line.
func perProcess(path string) bool {
	if !strings.Contains(path, "self") && !strings.Contains(path, "/dev/") {
		return false
	}
	var at []string
	for name := range strings.SplitSeq(path, "/") {
		switch name {
		case "", ".":
		case "..":
			at = at[:max(0, len(at)-1)]
		default:
			at = append(at, name)
		}
		switch {
		case len(at) != 2:
		case at[0] == "proc" && (at[1] == "self" || at[1] == "thread-self"):
			return true
		case at[0] == "dev" && (at[1] == "fd" || strings.HasPrefix(at[1], "std")):
			return true
		}
	}
	return false
}

// An origin is where a path that the line has written came from.
type origin struct {
	// path is the source of the move, copy or link, or "" for a plain new file.
	path string
	// symlink is set when the new path leads to the source itself.
	symlink bool
}

// recordWrite records a change to f, for the globs, program names and paths that come later in the line.
// That is how "ln -s .env x; cat x" is seen to read .env.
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

// withLinkTargets returns f and the other files that it may be, through symlinks that the line has made or moved.
func (fsys *fileSystem) withLinkTargets(f File) []File {
	const maxHops = 8
	files := []File{f}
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

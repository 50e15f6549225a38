package effects

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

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
		budget:   b,
		infos:    map[string]pathInfo{},
		listings: map[string][]string{},
		written:  map[string]map[string]origin{},
		patterns: map[string]*regexp.Regexp{},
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

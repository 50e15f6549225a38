// Package paths says where things are, and has the only lists of special paths:
//
//   - protected.go: what a line may not write unasked, because some program would run it.
//   - sensitive.go: what holds secrets.
//   - toolchain.go: what belongs to the system, to a package manager or to a build.
//   - view_tables.go: the toolchains, settings and caches that a confined line is shown.
//
// The gate, the sandbox and undo all read these lists, so a new entry needs no other change.
package paths

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Within reports whether path is dir or lies under it.
func Within(dir, path string) bool {
	rest, ok := strings.CutPrefix(path, dir)
	return ok && dir != "" && (rest == "" || rest[0] == '/' || dir == "/")
}

// Parents returns the folders above path, the nearest first.
func Parents(path string) []string {
	var dirs []string
	for path != filepath.Dir(path) {
		path = filepath.Dir(path)
		dirs = append(dirs, path)
	}
	return dirs
}

func withinAny(dirs []string, path string) bool {
	return slices.ContainsFunc(dirs, func(dir string) bool { return Within(dir, path) })
}

// withinFold is Within, ignoring case.
func withinFold(dir, path string) bool {
	return len(dir) <= len(path) && strings.EqualFold(dir, path[:len(dir)]) && Within(path[:len(dir)], path)
}

// IsFolder reports whether path is a folder, or a symlink to one.
func IsFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// Executable reports whether path is a file that can be run.
func Executable(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular() && info.Mode()&0o111 != 0
}

// Resolve follows the symlinks in an absolute path as the kernel would, so
// "link/.." is the folder above the link's target. Unlike filepath.EvalSymlinks
// it also follows a dangling link and keeps the parts that do not exist, since
// a write would create them. It stops at /proc/self, which will lead elsewhere for the line's own process.
func Resolve(path string) string { return resolve(path, func(string) {}) }

// Symlinks returns the symlinks that Resolve follows, in order. The folder of each is resolved.
func Symlinks(path string) []string {
	var links []string
	resolve(path, func(link string) { links = append(links, link) })
	return links
}

func resolve(path string, onLink func(link string)) string {
	const maxLinks, maxLength = 40, 4096 // the kernel's own limits
	done := "/"
	links := 0
	for rest := path; rest != ""; {
		var name string
		name, rest, _ = strings.Cut(rest, "/")
		if name == "" || name == "." {
			continue
		}
		if len(done) > maxLength {
			return filepath.Join(done, name, rest) // no call could take it
		}
		next := filepath.Join(done, name)
		if next == "/proc/self" || next == "/proc/thread-self" {
			return filepath.Join(next, filepath.Clean("/"+rest))
		}
		target, err := os.Readlink(next)
		if err != nil || links == maxLinks {
			done = next
			continue
		}
		links++
		onLink(next)
		if filepath.IsAbs(target) {
			done = "/"
		}
		rest = target + "/" + rest
	}
	return done
}

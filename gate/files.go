package gate

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"loopsh/gate/effects"
	"loopsh/internal/paths"
)

// A fileChecker says what a file access would reach: secrets (files_secret.go), and protected paths
// or others that the sandbox does not open (files_protected.go).
type fileChecker struct {
	places     paths.Places
	hasSandbox bool
	allowed    pathRules
	trees      *treeWalker
}

// describe names a file for the person.
func describe(places paths.Places, f effects.File) string {
	if f.Unknown && !places.Sensitive(f.Name) {
		return "a path that is decided at run time"
	}
	name, target := places.Display(f.Name), places.Display(f.Path)
	if name != target {
		return fmt.Sprintf("%s (a link to %s)", name, target)
	}
	return name
}

// knownPath returns the path that a file is certain to be, or to be under, or "" if there is none.
func knownPath(f effects.File) string {
	if f.Unknown {
		return f.Under
	}
	return f.Path
}

// knownPaths is knownPath, and also has the file's name if that leads through a symlink.
func knownPaths(f effects.File) []string {
	switch {
	case !f.Unknown && f.Name != f.Path:
		return []string{f.Name, f.Path}
	case !f.Unknown || f.Under != "":
		return []string{knownPath(f)}
	}
	return nil
}

// sourceOf returns where a path under f would come from, when f is the target of a copy, move or link.
func sourceOf(f effects.File, path string) string { return f.From + strings.TrimPrefix(path, f.Path) }

// agentCanWrite reports whether a confined line could write at path, unless that is protected.
func agentCanWrite(places paths.Places, path string) bool {
	return places.Writable(path) || places.InTmp(path)
}

// selfAndParents returns an absolute path and each folder above it.
func selfAndParents(path string) []string { return append([]string{path}, paths.Parents(path)...) }

func sortedSet(items []string) []string {
	slices.Sort(items)
	return slices.Compact(items)
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// isFolder follows symlinks.
func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// kindOf does not follow a final symlink. It returns "" if the path cannot be examined.
func kindOf(path string) FileKind {
	switch info, err := os.Lstat(path); {
	case os.IsNotExist(err):
		return Missing
	case err != nil:
		return ""
	case info.IsDir():
		return Folder
	}
	return File
}

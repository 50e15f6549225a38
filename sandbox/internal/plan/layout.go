// Package plan describes what one confined line sees, and puts that into the
// words of bubblewrap or of Seatbelt. It makes no system call.
package plan

import (
	"path/filepath"
	"slices"

	"loopsh/internal/paths"
)

// A Layout is the file system and network of one line. Whatever it does not
// mention is read-only. Its paths exist, and have no symlink in them.
type Layout struct {
	// Tmp and Cache are the session's /tmp and the workspace's caches, on the host.
	Tmp, Cache string
	// ShimDir is a read-only folder whose sockets the line may connect to.
	ShimDir string
	// Shown are read-only paths that lie in an emptied folder, or in one of which the sandbox has its own.
	Shown []string
	// Emptied are folders that show nothing but the deeper paths in Shown, Writable and Links.
	Emptied []string
	// Links are symlinks to make again in the sandbox's /run, or in an emptied folder.
	Links []Link
	// Writable and ReadOnly may nest either way: the deeper path decides.
	Writable, ReadOnly []string
	// StandIns show another file or folder, read-only, in place of a real one.
	StandIns []Link
	Masks    []Mask
	// Anchors are paths that must stay where they are, like those in ReadOnly.
	Anchors []string
	// Frozen and Unreadable are the rules behind ReadOnly and Masks. Seatbelt can
	// also hold them against files that do not exist yet.
	Frozen, Unreadable paths.Globs
	// Except is what stays readable of each pattern in Unreadable.
	Except paths.Exceptions
	// HostNetwork gives the line the host's network.
	HostNetwork bool
}

// A Link makes Path lead to Target.
type Link struct{ Path, Target string }

// A Mask hides what is at Path.
type Mask struct {
	Path string
	Look Look
	// Source is an empty file, for the look BlankFile.
	Source string
}

// A Look is how a hidden path appears.
type Look uint8

// The looks. The blank ones let a search pass without an error.
const (
	LockedFile Look = iota
	LockedFolder
	BlankFile
	BlankFolder
	// BlankDevice is /dev/null itself, which searches skip altogether. It is only
	// for lines that change nothing, since root could change the real one's mode.
	BlankDevice
)

// CacheMount is where a line finds Cache under bubblewrap. The host has no such
// path, so a reference to it that is left in the workspace leads nowhere outside.
const CacheMount = "/run/loopsh"

// ShimMount is where a line finds ShimDir under bubblewrap.
const ShimMount = "/run/loopsh-desk"

// privateFolders are those of which a line under bubblewrap has its own.
var privateFolders = []string{"/tmp", "/run", "/dev"}

// macTmp is where /tmp leads on macOS.
const macTmp = "/private/tmp"

// Covered reports whether path lies below a folder that the sandbox treats as its own.
func Covered(path string) bool {
	return Under(privateFolders, filepath.Dir(path)) || paths.Within(macTmp, filepath.Dir(path))
}

// Under reports whether path is one of dirs or lies below one.
func Under(dirs []string, path string) bool {
	return slices.ContainsFunc(dirs, func(dir string) bool { return paths.Within(dir, path) })
}

// Outermost returns paths in order, less those that lie below another.
func Outermost(files []string) []string {
	all := make(map[string]bool, len(files))
	for _, path := range files {
		all[path] = true
	}
	return slices.DeleteFunc(sorted(files), func(path string) bool {
		return slices.ContainsFunc(paths.Parents(path), func(dir string) bool { return all[dir] })
	})
}

// Openings lists where the line may write, by the paths it has under bubblewrap.
func (l Layout) Openings() []string {
	return slices.Concat(privateFolders, []string{"/proc"}, l.Writable)
}

// Masked returns the paths of the Masks.
func (l Layout) Masked() []string {
	paths := make([]string, len(l.Masks))
	for i, mask := range l.Masks {
		paths[i] = mask.Path
	}
	return paths
}

// pins returns the writable folders above protected paths. Renaming one would
// carry the protection away and leave the path free to be made anew.
func (l Layout) pins() []string {
	var pins []string
	for _, path := range slices.Concat(l.ReadOnly, l.Anchors, l.Writable) {
		for _, dir := range paths.Parents(path) {
			if Under(l.Writable, dir) && !slices.Contains(l.Writable, dir) {
				pins = append(pins, dir)
			}
		}
	}
	return sorted(pins)
}

// Scaffold returns the folders that the session's /tmp needs to hold the paths
// that are mounted in it, parents first.
func (l Layout) Scaffold() []string {
	var dirs []string
	for _, path := range Outermost(slices.Concat(l.Shown, l.Writable)) {
		for _, dir := range paths.Parents(path) {
			if dir != "/tmp" && paths.Within("/tmp", dir) {
				dirs = append(dirs, dir)
			}
		}
	}
	return sorted(dirs)
}

// sorted puts every folder before what is in it, and drops repeats.
func sorted(paths []string) []string { return slices.Compact(slices.Sorted(slices.Values(paths))) }

// StandIn adds links to StandIns. They are read-only already, and need no other mount.
func (l *Layout) StandIn(links []Link) {
	for _, link := range links {
		l.ReadOnly = slices.DeleteFunc(l.ReadOnly, func(path string) bool { return path == link.Path })
		l.StandIns = append(l.StandIns, link)
	}
}

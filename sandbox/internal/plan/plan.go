// Package plan describes what one confined line sees. It makes no system call.
//
// A plan is an allow-list: a path that no mount covers does not exist for the line.
package plan

import (
	"path/filepath"
	"slices"
	"strings"

	"loopsh/gate/action"
	"loopsh/internal/paths"
)

// A Plan is the file system and network of one line.
type Plan struct {
	// Mounts are sorted, so a folder comes before what is in it. The deepest mount over a path decides.
	Mounts []Mount
	// Pins are folders that the line could write, but must not rename or remove, because a mount lies
	// below them. A rename would carry the mount away, and leave its path free to be made anew.
	Pins []string
	// Rules are the patterns behind the protected and hidden mounts.
	Rules       Rules
	HostNetwork bool
	Devices     []action.Device
}

// Rules are for a backend that can also hold a pattern against files that do not exist yet.
type Rules struct {
	ReadOnly, Hidden paths.Globs
	// Except is what stays readable of each pattern in Hidden.
	Except paths.Exceptions
}

// A Mount says what a line finds at Path, which has no symlink before its last name.
type Mount struct {
	Path string
	Kind Kind
	// Source is what is shown in place of Path, for the kinds that say so.
	Source string
}

// A Kind is a kind of Mount.
type Kind uint8

const (
	// Absent is the kind of a path that no mount covers.
	Absent Kind = iota

	// ReadOnly shows the real file or folder. Inside a Writable one, it changes nothing.
	ReadOnly
	// Protected shows the real one, read-only wherever it lies.
	Protected
	// Writable shows the real one.
	Writable
	// Device shows the real device Source.
	Device

	// Cache is the folder Source, which starts out with the contents of the real one.
	Cache
	// Copy is the file or folder Source, read-only.
	Copy
	// Private is the folder Source, which has nothing of the real one.
	Private
	// Staged is the folder Source, from which the granted names are moved to the real one.
	Staged
	// GitView is the folder Source, a copy of the real git folder from which loopsh applies the changes.
	GitView
	// Borrowed is the real folder Source, read-only, in another place than its own.
	Borrowed
	// Duplicate is the folder Source, a writable copy of a protected one. loopsh checks what changes in it.
	Duplicate
	// Symlink is a symlink whose text is Source.
	Symlink
	// Scratch is an empty folder in memory, which lasts as long as the sandbox.
	Scratch
	// Dev is the sandbox's own /dev.
	Dev
	// Proc is its own /proc.
	Proc

	// HiddenFile cannot be opened.
	HiddenFile
	// HiddenFolder cannot be entered or listed.
	HiddenFolder
	// SkippedFile is /dev/null, which searches pass over. It is only for lines that change nothing,
	// since a copy of it would be empty.
	SkippedFile
	// SkippedFolder is empty and read-only.
	SkippedFolder
)

// Real reports whether a mount of this kind shows the machine's own files as they are.
func (k Kind) Real() bool { return k == ReadOnly || k == Protected || k == Writable }

// Reveals reports whether a line can read the machine's own files through a mount of this kind.
func (k Kind) Reveals() bool {
	return k.Real() || k == Cache || k == GitView || k == Borrowed || k == Duplicate
}

// Writes reports whether a line can write in a mount of this kind.
func (k Kind) Writes() bool {
	return slices.Contains([]Kind{Writable, Cache, Private, Staged, GitView, Duplicate, Scratch, Dev, Proc}, k)
}

// Lasts reports whether a mount of this kind is a folder of loopsh's that earlier lines have written to.
func (k Kind) Lasts() bool { return k == Private || k == Cache }

// Hides reports whether this kind takes a real file or folder out of view.
func (k Kind) Hides() bool { return k >= HiddenFile }

// ShimMount is where a line finds Policy.ShimDir, if its backend has mounts.
const ShimMount = "/run/loopsh-shims"

// ProxyMount is the same for the files that go with a grant at the proxy, such as its CA's certificate.
const ProxyMount = "/run/loopsh-proxy"

// At returns the mount that decides what a line finds at path.
func (p Plan) At(path string) Mount {
	for ; ; path = filepath.Dir(path) {
		i, found := slices.BinarySearchFunc(p.Mounts, path, func(m Mount, path string) int {
			return strings.Compare(m.Path, path)
		})
		if found {
			return p.Mounts[i]
		}
		if path == filepath.Dir(path) {
			return Mount{}
		}
	}
}

// Parent returns the mount on which m lies.
func (p Plan) Parent(m Mount) Mount {
	if m.Path == "/" {
		return Mount{}
	}
	return p.At(filepath.Dir(m.Path))
}

// Paths returns the paths of the mounts whose kind is wanted.
func (p Plan) Paths(wanted func(Kind) bool) []string {
	var list []string
	for _, m := range p.Mounts {
		if wanted(m.Kind) {
			list = append(list, m.Path)
		}
	}
	return list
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

// sorted puts every folder before what is in it, and drops repeats.
func sorted(paths []string) []string { return slices.Compact(slices.Sorted(slices.Values(paths))) }

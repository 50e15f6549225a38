package workspace

import (
	"io/fs"
	"slices"
	"strings"

	"loopsh/internal/paths"
	"loopsh/sandbox/internal/plan"
)

// byIndex reports whether the files under a deny are found in an index. The
// others are those with exceptions that can be expanded without a walk.
func (v *Survey) byIndex(glob paths.Glob) bool {
	_, pattern := glob.Split()
	return len(v.Except[glob]) == 0 || strings.Contains(pattern, "**")
}

// hidesWhole reports whether an index has to list path as denied. It lists nothing
// below such a folder, so one that has an exception in it is left to its contents.
func (v *Survey) hidesWhole(path string) bool {
	return slices.ContainsFunc(v.Hidden, func(glob paths.Glob) bool {
		except := v.Except[glob]
		if !glob.Covers(path) || !v.byIndex(glob) || except.Covers(path) {
			return false
		}
		return !slices.ContainsFunc(except, func(inner paths.Glob) bool {
			base, _ := inner.Split()
			return paths.Within(path, base)
		})
	})
}

// partlyHidden lays out the denies from which allowRead takes something, and returns the paths to mask for them.
func (v *Survey) partlyHidden(l *plan.Layout) (masked []string) {
	var denied, readable []string
	for _, glob := range v.Hidden {
		if v.byIndex(glob) {
			continue
		}
		denied = append(denied, Expand(glob)...)
		// What is shown of the host's /tmp is visible although the folders above it are not.
		denied = append(denied, keep(slices.Concat(l.Shown, l.Writable), func(path string) bool {
			return plan.Covered(path) && glob.Covers(path)
		})...)
		for _, except := range v.Except[glob] {
			readable = append(readable, Expand(except)...)
		}
	}
	if len(denied) == 0 {
		return nil
	}
	// The line is supervised by loopsh's own binary, which may be in home.
	readable = append(keep(readable, func(path string) bool { return !v.Hides(path) }), v.ownPrograms()...)
	for _, path := range slices.Compact(slices.Sorted(slices.Values(followed(denied)))) {
		if v.Hides(path) && visible(*l, path) {
			masked = append(masked, v.hideAround(l, path, readable)...)
		}
	}
	return masked
}

func (v *Survey) ownPrograms() []string { return keep(v.Places.Own, paths.Executable) }

// hideAround hides path, less the readable paths in it. It returns what has to be masked for that.
func (v *Survey) hideAround(l *plan.Layout, path string, readable []string) (masked []string) {
	readable = keep(readable, func(inner string) bool { return paths.Within(path, inner) })
	switch {
	case slices.Contains(readable, path) || slices.Contains(l.Emptied, path):
		return nil
	case slices.Contains([]string{"/proc", "/dev", "/run", "/tmp"}, path):
		return nil // the sandbox has its own
	case len(readable) == 0:
		return []string{path}
	case path != "/" && !v.Places.InWorkspace(path) && !v.Places.Writable(path):
		v.empty(l, path, readable)
		return nil
	}
	// In the workspace, git has to be told of each hidden file, or it would take it for deleted.
	for _, child := range children(path) {
		if child.Type != fs.ModeSymlink {
			masked = append(masked, v.hideAround(l, child.Path, readable)...)
		}
	}
	return masked
}

// empty puts an empty folder over dir, and shows the readable paths in it again.
func (v *Survey) empty(l *plan.Layout, dir string, readable []string) {
	l.Emptied = append(l.Emptied, dir)
	for _, path := range plan.Outermost(readable) {
		switch link := firstLink(path); {
		case link != "":
			// Where it leads is among the readable paths, if it may be seen.
			again := plan.Link{Path: link, Target: paths.Resolve(link)}
			if !slices.Contains(l.Links, again) {
				l.Links = append(l.Links, again)
			}
		case v.Open(path):
			l.Writable = append(l.Writable, path)
		default:
			l.Shown = append(l.Shown, path)
		}
	}
}

// dropEmptied removes the mounts that would bring back something that an emptied folder hides.
func (v *Survey) dropEmptied(l *plan.Layout) {
	if len(l.Emptied) == 0 {
		return
	}
	own := v.ownPrograms()
	gone := func(path string) bool {
		return plan.Under(l.Emptied, path) && v.Hides(path) && !slices.Contains(own, path)
	}
	l.Shown, l.Writable = slices.DeleteFunc(l.Shown, gone), slices.DeleteFunc(l.Writable, gone)
	l.ReadOnly = slices.DeleteFunc(l.ReadOnly, gone)
	mounts := slices.Concat(l.Shown, l.Writable, l.ReadOnly)
	l.Masks = slices.DeleteFunc(l.Masks, func(mask plan.Mask) bool { return absent(l.Emptied, mounts, mask.Path) })
}

// absent reports whether an emptied folder lies over path, with no mount in it that brings path, or a part of it, back.
func absent(emptied, mounts []string, path string) bool {
	return slices.ContainsFunc(emptied, func(dir string) bool {
		return paths.Within(dir, path) && !slices.ContainsFunc(mounts, func(mount string) bool {
			return paths.Within(dir, mount) && (paths.Within(mount, path) || paths.Within(path, mount))
		})
	})
}

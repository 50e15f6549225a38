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

// partlyHidden returns the paths to hide for the denies from which allowRead takes something.
func (v *Survey) partlyHidden(p plan.Plan) (hidden []string) {
	var denied, readable []string
	for _, glob := range v.Hidden {
		if v.byIndex(glob) {
			continue
		}
		denied = append(denied, Expand(glob)...)
		for _, except := range v.Except[glob] {
			readable = append(readable, Expand(except)...)
		}
	}
	if len(denied) == 0 {
		return nil
	}
	// The shims are loopsh's own binary, which may be in home.
	readable = append(slices.DeleteFunc(readable, v.Hides), v.ownPrograms()...)
	for _, path := range followed(denied) {
		if v.Hides(path) {
			hidden = append(hidden, hideAround(p, path, readable)...)
		}
	}
	return hidden
}

// hideAround returns what has to be hidden to hide path, less the readable paths in it.
func hideAround(p plan.Plan, path string, readable []string) (hidden []string) {
	readable = keep(readable, func(inner string) bool { return paths.Within(path, inner) })
	switch {
	case slices.Contains(readable, path) || !showsPartOf(p, path):
		return nil
	case len(readable) == 0:
		return []string{path}
	}
	for _, child := range children(path) {
		if child.Type != fs.ModeSymlink {
			hidden = append(hidden, hideAround(p, child.Path, readable)...)
		}
	}
	return hidden
}

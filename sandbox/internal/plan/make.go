package plan

import (
	"maps"
	"slices"

	"loopsh/internal/paths"
)

// Mounts returns a mount of one kind for each path.
func Mounts(kind Kind, files ...string) []Mount {
	mounts := make([]Mount, len(files))
	for i, path := range files {
		mounts[i] = Mount{Path: path, Kind: kind}
	}
	return mounts
}

// Make returns the plan that has the wanted mounts, less those that would change nothing.
// Of two for one path, the later counts. But a mount that hides always wins over those at or
// below its path that show something real. anchors are further paths whose folders get Pins.
func Make(wanted []Mount, anchors []string) Plan {
	byPath := make(map[string]Mount, len(wanted))
	var hidden []Mount
	for _, m := range wanted {
		if m.Kind.Hides() {
			hidden = append(hidden, m)
		} else {
			byPath[m.Path] = m
		}
	}
	for _, mask := range hidden {
		maps.DeleteFunc(byPath, func(path string, m Mount) bool {
			own := path == ShimMount || path == ProxyMount
			return paths.Within(mask.Path, path) && (m.Kind.Reveals() || m.Kind == Copy && !own)
		})
	}
	for _, mask := range hidden {
		if _, taken := byPath[mask.Path]; !taken {
			byPath[mask.Path] = mask
		}
	}

	var p Plan
	anchors = slices.Clone(anchors)
	for _, path := range slices.Sorted(maps.Keys(byPath)) {
		m := byPath[path]
		if needed(m.Kind, p.Parent(m).Kind) {
			p.Mounts = append(p.Mounts, m)
			anchors = append(anchors, path)
		}
	}
	p.Pins = p.pins(anchors)
	return p
}

// needed reports whether a mount of one kind changes anything, and can be made, on a parent of another.
func needed(kind, parent Kind) bool {
	switch {
	case parent.Hides(), parent == Symlink, parent == Copy:
		return false
	case kind.Hides():
		return parent.Reveals()
	case kind == ReadOnly, kind == Symlink:
		return !parent.Real() && parent != Duplicate
	case kind == Protected:
		return parent != ReadOnly && parent != Protected
	case kind == Scratch:
		return parent == Absent
	case kind == Writable, kind == Cache, kind == Copy:
		return parent != Writable // the person has let lines write the real one
	}
	return true
}

func (p Plan) pins(anchors []string) []string {
	var pins []string
	for _, path := range anchors {
		parent := p.Parent(Mount{Path: path})
		if !slices.Contains([]Kind{Writable, Cache, Private, Staged, Duplicate}, parent.Kind) {
			continue
		}
		for _, dir := range paths.Parents(path) {
			if dir == parent.Path {
				break
			}
			pins = append(pins, dir)
		}
	}
	return sorted(pins)
}

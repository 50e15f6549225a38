package undo

import (
	"strings"

	"loopsh/internal/paths"
)

// A pathSet is a set of absolute paths, with the folders above them.
type pathSet struct{ paths, ancestors map[string]bool }

func newPathSet(members []string) pathSet {
	set := pathSet{paths: map[string]bool{}, ancestors: map[string]bool{}}
	for _, path := range members {
		set.paths[path] = true
		for _, dir := range paths.Parents(path) {
			set.ancestors[dir] = true
		}
	}
	return set
}

// includes reports whether path is in the set, or under a path that is.
func (set pathSet) includes(path string) bool {
	for ; len(set.paths) > 0 && path != ""; path = path[:strings.LastIndexByte(path, '/')] {
		if set.paths[path] {
			return true
		}
	}
	return false
}

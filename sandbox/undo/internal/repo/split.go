package repo

import (
	"slices"
	"strings"
)

// SplitByTree separates from some steps those that belong to certain work trees: their HEAD, index and
// unfinished operations, and the branches that they were on. That a tree came or went is not its own step.
func SplitByTree(steps []Step, tops []string) (rest, theirs []Step) {
	isTheirs := func(top text) bool { return slices.Contains(tops, string(top)) }
	cameOrWent, left := map[text]bool{}, map[key]bool{}
	for _, s := range steps {
		if s.Kind == kindRepository {
			cameOrWent[s.Dir] = true
		}
		if s.isHead() && isTheirs(s.Top) && s.After.exists() {
			left[s.branchKey(s.Before.target())] = true
		}
	}
	for _, s := range steps {
		switch {
		case s.carries():
			rest, theirs = append(rest, s), append(theirs, s)
		case cameOrWent[s.Dir]:
			rest = append(rest, s)
		case isTheirs(s.CheckedOutIn), left[s.key()], isTheirs(s.Top) && s.isPerTree():
			theirs = append(theirs, s)
		default:
			rest = append(rest, s)
		}
	}
	return tidy(rest), tidy(theirs)
}

// isPerTree reports whether each work tree has its own of the thing that a step is about.
func (s Step) isPerTree() bool {
	ownRef := s.Kind == kindRef && (!s.isRefUnder("refs/") || s.isRefUnder("refs/bisect/"))
	leftBehind := s.Kind == kindFile && isIncidental(string(s.Name))
	return s.Main != "" || s.Kind == kindIndex || s.isOperation() || ownRef || leftBehind
}

// Covers reports whether undo puts back what is at a name in a git directory, or under it.
func Covers(name string) bool {
	first, _, _ := strings.Cut(name, "/")
	others := []string{"refs", "reftable", "worktrees", "modules"}
	return isKeptFile(name) || isRefFile(name) || isIndexFile(name) || slices.Contains(others, first)
}

// ComesOrGoes reports whether some steps create or remove the git directory at a path.
func ComesOrGoes(steps []Step, path string) bool {
	return slices.ContainsFunc(steps, func(s Step) bool { return s.Kind == kindRepository && string(s.Dir) == path })
}

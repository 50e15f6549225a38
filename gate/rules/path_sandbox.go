package rules

import (
	"path/filepath"
	"slices"
	"strings"

	"loopsh/gate/action"
	"loopsh/internal/paths"
)

// EntryGlobs returns the patterns for an entry of the sandbox settings denyRead, denyWrite or allowRead. There, unlike
// in a rule, one leading slash is the root of the file system.
func EntryGlobs(entry string, effect action.Decision, at Anchors) (paths.Globs, error) {
	anchor, pattern := at.Root, WithTilde(entry)
	if pattern == "~" || strings.HasPrefix(pattern, "~/") {
		anchor, pattern = at.Home, pattern[1:]
	} else if filepath.IsAbs(entry) {
		anchor = "/"
	}
	return anchoredGlobs(anchor, pattern, effect, at)
}

// DenyPath returns the deny rule for an entry of denyRead or denyWrite.
func DenyPath(tool action.Tool, entry string, at Anchors) (Rule, error) {
	patterns, err := EntryGlobs(entry, action.Deny, at)
	return Rule{Text: entry, tool: strings.ToLower(string(tool)), globs: patterns}, err
}

// Exempt takes out of a path rule those of the patterns that are narrower than it.
// One that is as wide as the rule, or wider, changes nothing.
func (r *Rule) Exempt(patterns paths.Globs) {
	for _, pattern := range patterns {
		wider := func(own paths.Glob) bool { return globCovers(own, pattern) && !globCovers(pattern, own) }
		if slices.ContainsFunc(r.globs, wider) {
			r.except = append(r.except, pattern)
		}
	}
}

// globCovers reports whether outer covers inner, with inner's wildcards taken as plain characters.
func globCovers(outer, inner paths.Glob) bool {
	base, pattern := inner.Split()
	return outer == inner || outer.Covers(filepath.Join(base, pattern))
}

// NotExemptIn returns the path rules that can cover something in dir, which are those that do not exempt all of it.
func (l List) NotExemptIn(dir string) List {
	return slices.DeleteFunc(slices.Clone(l), func(r Rule) bool { return r.except.Covers(dir) })
}

// Exceptions returns what is exempt from each of the list's Globs.
func (l List) Exceptions() paths.Exceptions {
	all := paths.Exceptions{}
	for _, r := range l {
		for _, glob := range r.globs {
			all.Add(glob, r.except)
		}
	}
	return all
}

package effects

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/pattern"
)

// A globResult is what a pattern matches.
type globResult struct {
	// matches are spelled and sorted as bash would give them.
	matches []string
	// incomplete is set when bash may find other matches.
	incomplete bool
	// matchesParent is set when a part of the pattern matches "..", as ".*" does before bash 5.2.
	matchesParent bool
}

// glob matches a pattern against the files that are there now and those that the line has written.
func (fsys *fileSystem) glob(dir, glob string) globResult {
	if strings.HasPrefix(glob, "/") {
		dir = ""
	} else if dir == "" {
		return globResult{incomplete: true}
	}
	if len(glob) > maxPath || fsys.entries > maxEntries {
		return globResult{incomplete: true}
	}
	r := globResult{matches: []string{""}}
	segments := strings.Split(glob, "/")
	afterPattern := false
	for i, segment := range segments {
		rest := segments[i+1:]
		switch {
		case segment == "" && afterPattern && len(rest) > 0:
			continue // after a pattern, bash takes several slashes for one
		case pattern.HasMeta(segment, 0):
			afterPattern = true
			if !fsys.matchPattern(&r, dir, segment, rest) {
				return globResult{incomplete: true, matchesParent: r.matchesParent}
			}
		default:
			fsys.matchName(&r, dir, concat(unescape(segment, unquoted)).Text)
		}
		if len(rest) > 0 {
			for j := range r.matches {
				r.matches[j] += "/"
			}
		}
	}
	slices.Sort(r.matches)
	if !fsys.spend(len(r.matches) / 8) {
		r.incomplete = true
	}
	return r
}

// matchName extends each match so far by a plain name, and drops those that have no such entry.
func (fsys *fileSystem) matchName(r *globResult, dir, name string) {
	var next []string
	for _, prefix := range r.matches {
		path := dir + "/" + prefix + name
		r.incomplete = r.incomplete || perProcess(path)
		if fsys.exists(path) || fsys.created(fsys.resolve(path)) {
			next = append(next, prefix+name)
		}
	}
	r.matches = next
}

// matchPattern extends each match so far by the entries that segment matches. rest are the segments after it.
// It reports false if the entries cannot be told.
func (fsys *fileSystem) matchPattern(r *globResult, dir, segment string, rest []string) bool {
	re := fsys.compile(segment)
	if re == nil {
		return false
	}
	matchesHidden := strings.HasPrefix(segment, ".") || strings.HasPrefix(segment, `\.`)
	matchesParent := matchesHidden && re.MatchString("..")
	r.matchesParent = r.matchesParent || matchesParent
	literalStart := segment[:strings.IndexAny(segment, `*?[\`)]
	countsCharacters := strings.ContainsAny(segment, "?[")

	var next []string
	for _, prefix := range r.matches {
		names, ok := fsys.globEntries(dir + "/" + prefix)
		if !ok {
			return false
		}
		if matchesParent && strings.Join(rest, "") != "" {
			names = append(slices.Clip(names), "..")
			r.incomplete = true
		}
		for _, name := range names {
			if countsCharacters && !isASCII(name) && strings.HasPrefix(name, literalStart) {
				r.incomplete = true // the locale says what one character is
			}
			if (matchesHidden || name[0] != '.') && re.MatchString(name) {
				next = append(next, prefix+name)
			}
		}
	}
	r.matches = next
	return true
}

// compile returns the expression for one segment of a pattern, or nil if there is none.
func (fsys *fileSystem) compile(segment string) *regexp.Regexp {
	const maxCached = 64 // they are large
	re, ok := fsys.patterns[segment]
	if ok {
		return re
	}
	expr, err := pattern.Regexp(segment, pattern.EntireString)
	if err == nil && fsys.spend(len(segment)) {
		re, _ = regexp.Compile(expr)
	}
	if len(fsys.patterns) < maxCached {
		fsys.patterns[segment] = re
	}
	return re
}

// globEntries lists a directory, with what the line has written there. It reports false if the directory
// depends on the process, or if the line's globs have looked at too many entries.
func (fsys *fileSystem) globEntries(dir string) ([]string, bool) {
	if fsys.entries > maxEntries || perProcess(dir) {
		return nil, false
	}
	names := fsys.list(dir)
	if written := fsys.written[fsys.resolve(dir)]; len(written) > 0 {
		names = slices.AppendSeq(slices.Clone(names), maps.Keys(written))
		slices.Sort(names)
		names = slices.Compact(names)
	}
	fsys.entries += len(names) + 1
	return names, fsys.entries <= maxEntries
}

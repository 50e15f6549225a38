package rules

import (
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"golang.org/x/text/unicode/norm"

	"loopsh/gate/action"
	"loopsh/internal/paths"
)

// parsePath turns the specifier of a Read or Edit rule, a pattern in the style of gitignore, into absolute patterns.
func parsePath(spec string, effect action.Decision, at Anchors) (paths.Globs, error) {
	spec = WithTilde(spec)
	anchor, pattern := at.Root, spec
	dir := strings.TrimSuffix(spec, "**")
	switch {
	case strings.HasPrefix(spec, "//"):
		anchor = "/"
	case spec == "~" || strings.HasPrefix(spec, "~/"):
		anchor, pattern = at.Home, spec[1:]
	case strings.HasPrefix(spec, "/"):
		anchor = at.Slash
	case strings.HasPrefix(spec, "./") || strings.HasPrefix(spec, "../") || spec == "." || spec == "..":
	case !strings.Contains(spec, "/"):
		pattern = "**/" + spec
	case strings.Index(dir, "/") == len(dir)-1 && effect != action.Allow:
		pattern = "**/" + spec // a single directory's name, at any depth
	}
	return anchoredGlobs(anchor, pattern, effect, at)
}

// WithTilde writes a leading $HOME, as people do in settings, as "~".
func WithTilde(path string) string {
	if first, _, _ := strings.Cut(path, "/"); first == "$HOME" || first == "${HOME}" {
		return "~" + path[len(first):]
	}
	return path
}

// anchoredGlobs returns the absolute patterns for one under anchor. A deny or ask rule covers both Unicode forms of an
// accented letter, since they look alike and editors differ in which they write.
func anchoredGlobs(anchor, pattern string, effect action.Decision, at Anchors) (paths.Globs, error) {
	forms := []string{pattern}
	for _, form := range []string{norm.NFC.String(pattern), norm.NFD.String(pattern)} {
		if effect != action.Allow && !slices.Contains(forms, form) {
			forms = append(forms, form)
		}
	}
	anchors := []string{anchor}
	if anchor == at.Root && paths.Within(anchor, filepath.Join(anchor, pattern)) {
		anchors = append(anchors, at.Worktrees...)
	}
	var all paths.Globs
	for _, anchor := range anchors {
		for _, form := range forms {
			some, err := withSymlinksResolved(anchor, form, effect, at)
			if err != nil {
				return nil, err
			}
			all = append(all, some...)
		}
	}
	return all, nil
}

// withSymlinksResolved returns the pattern under anchor, and the same with the symlinks in its fixed part resolved. An
// allow rule does not follow symlinks in the workspace, where the agent can make them.
func withSymlinksResolved(anchor, pattern string, effect action.Decision, at Anchors) (paths.Globs, error) {
	glob := paths.Glob(filepath.Join(string(paths.Literal(anchor)), pattern))
	if !doublestar.ValidatePattern(string(glob)) {
		return nil, errors.New("has an unclosed bracket or brace")
	}
	base, rest := glob.Split()
	inWorkspace := paths.Places{Root: at.Root, Worktrees: at.Worktrees}.InWorkspace(base)
	if at.syntaxOnly || base == at.Root || (effect == action.Allow && inWorkspace) {
		return paths.Globs{glob}, nil
	}
	if resolved := paths.Resolve(base); resolved != base {
		return paths.Globs{glob, paths.Glob(filepath.Join(string(paths.Literal(resolved)), rest))}, nil
	}
	return paths.Globs{glob}, nil
}

// Path returns the first of a list of Read or Edit rules that covers path, or nil.
func (l List) Path(path string) *Rule {
	return l.first(func(r *Rule) bool { return r.bare || (r.globs.Covers(path) && !r.except.Covers(path)) })
}

// Naming returns the rules whose pattern, read as a path, passes the test. With a test for secrets, it tells
// Read(./.env), which is about a secret, from Read(**), which merely covers one.
func (l List) Naming(test func(path string) bool) List {
	passes := func(glob paths.Glob) bool {
		base, rest := glob.Split()
		return test(base) || test(filepath.Join(base, strings.TrimRight(rest, ".*")))
	}
	return slices.DeleteFunc(slices.Clone(l), func(r Rule) bool { return !slices.ContainsFunc(r.globs, passes) })
}

// Globs returns the patterns of a list of Read or Edit rules. A bare rule has none.
func (l List) Globs() paths.Globs {
	var all paths.Globs
	for _, r := range l {
		all = append(all, r.globs...)
	}
	return all
}

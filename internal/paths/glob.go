package paths

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// A Glob is an absolute path pattern in doublestar's syntax. As in gitignore,
// one that matches a folder covers everything in it.
type Glob string

// Literal returns the Glob that covers exactly path and what is under it.
func Literal(path string) Glob {
	escaped := make([]byte, 0, len(path))
	for i := range len(path) {
		if strings.IndexByte(`\*?[]{}`, path[i]) >= 0 {
			escaped = append(escaped, '\\')
		}
		escaped = append(escaped, path[i])
	}
	return Glob(escaped)
}

// Covers reports whether g matches path or a folder above it.
func (g Glob) Covers(path string) bool {
	return doublestar.MatchUnvalidated(string(g), path) ||
		doublestar.MatchUnvalidated(strings.TrimSuffix(string(g), "/")+"/**", path)
}

// Split returns the longest leading path that has no wildcard, unescaped, and
// the pattern that follows it. The pattern is empty if g names a single path.
func (g Glob) Split() (base, pattern string) {
	// doublestar would leave an escaped backslash escaped. No path has a NUL to be confused with it.
	text := strings.ReplaceAll(strings.TrimSuffix(string(g), "/**"), `\\`, "\x00")
	base, pattern = doublestar.SplitPattern(text + "/*")
	pattern = strings.TrimSuffix(strings.TrimSuffix(pattern, "*"), "/")
	return filepath.Clean(strings.ReplaceAll(base, "\x00", `\`)), strings.ReplaceAll(pattern, "\x00", `\\`)
}

// Globs is a list of patterns that covers what any of them covers.
type Globs []Glob

// Covers reports whether any pattern covers path.
func (gs Globs) Covers(path string) bool {
	return slices.ContainsFunc(gs, func(g Glob) bool { return g.Covers(path) })
}

// Exceptions holds, for some patterns of a list, the parts of them that do not count.
type Exceptions map[Glob]Globs

// Add records the exceptions to glob. Where a pattern is added again, only what is excepted each time remains.
func (e Exceptions) Add(glob Glob, except Globs) {
	except = slices.Clone(except)
	if earlier, repeated := e[glob]; repeated {
		except = slices.DeleteFunc(except, func(g Glob) bool { return !slices.Contains(earlier, g) })
	}
	e[glob] = except
}

package gate

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"loopsh/gate/effects"
	"loopsh/gate/effects/program"
	"loopsh/internal/git"
	"loopsh/internal/paths"
)

// maxVisits is how many names the walks for one action look at before they give up.
const maxVisits = 300_000

// A treeWalker searches the files that a recursive access would reach. It serves one action,
// and makes no walk twice.
type treeWalker struct {
	git     *gitCache
	results map[string]walkResult
	visits  int
}

// A walkQuery says what to look for.
type walkQuery struct {
	// key identifies the query in the cache.
	key string
	// enter reports whether a folder can hold a match.
	enter func(dir string) bool
	match func(path string, isDir bool) bool
}

// A walkResult has the first path that matched, or "". If there was too much to look through,
// incomplete is set and the path is the top of the tree.
type walkResult struct {
	path       string
	incomplete bool
}

// hasTree reports whether f is a recursive access with something to walk.
func hasTree(f effects.File) bool {
	return f.Tree && !f.Unknown && (f.From != "" || paths.IsFolder(f.Path))
}

// treeKey is the same for two accesses that go through the same files in the same way.
func treeKey(f effects.File) string {
	return fmt.Sprintf("%d %q %q %#v", f.Access, f.Path, f.From, f.Filter)
}

// find returns the first match among the files under f, and those that a copy or move would put there.
func (t *treeWalker) find(f effects.File, query walkQuery) walkResult {
	if !hasTree(f) {
		return walkResult{}
	}
	key := query.key + " " + treeKey(f)
	if found, ok := t.results[key]; ok {
		return found
	}
	w := walk{treeWalker: t, query: query, file: f, seen: map[string]bool{}}
	found := walkResult{path: w.folder(f.Path, true, len(f.Filter.Include) == 0, nil)}
	if found.path == "" && f.From != "" {
		destination := func(source string) string { return f.Path + source[len(f.From):] }
		w.query.enter = notDependencies
		w.query.match = func(source string, isDir bool) bool { return query.match(destination(source), isDir) }
		if source := w.folder(f.From, true, true, nil); source != "" {
			found.path = destination(source)
		}
	}
	if t.visits > maxVisits {
		found = walkResult{path: f.Path, incomplete: true}
	}
	t.results[key] = found
	return found
}

func notDependencies(dir string) bool { return !paths.DependencyFolder(filepath.Base(dir)) }

// A walk is one call of find in progress.
type walk struct {
	*treeWalker
	query walkQuery
	file  effects.File
	// seen has the folders entered so far, since symlinks can form a cycle.
	seen map[string]bool
}

// folder returns the first match under dir, or "". If included is set, dir has matched one of the filter's
// Include patterns, so its files need not. negations are those of the ignore files above dir.
func (w *walk) folder(dir string, isTop, included bool, negations []string) string {
	filter := w.file.Filter
	if w.visits > maxVisits || w.seen[dir] || !w.query.enter(dir) {
		return ""
	}
	w.seen[dir] = true
	if kindOf(dir) != Folder {
		return ""
	}
	entries, _ := os.ReadDir(dir) // what we cannot list, the command cannot either
	if filter.Ignores {
		negations = slices.Concat(negations, readNegations(dir, entries))
	}
	for _, entry := range entries {
		w.visits++
		if w.visits > maxVisits {
			return dir
		}
		name := entry.Name()
		path := filepath.Join(dir, name)
		isDir := entry.IsDir()
		if entry.Type() == fs.ModeSymlink && filter.Follows {
			path = paths.Resolve(path)
			isDir = paths.IsFolder(path)
		} else if entry.Type() == fs.ModeSymlink && !w.file.Access.Changes() {
			continue
		}
		// A search that honours ignore files skips hidden names, unless a "!" line brings one back.
		// It skips ignored files too, but counting those in is the cautious choice.
		hidden := filter.Ignores && name[0] == '.' && !mayMatch(negations, name)
		if hidden || excluded(filter, name, isTop, isDir) || (filter.Tracked && name == git.DotGit) {
			continue
		}
		picked := included || mayMatch(filter.Include, name)
		if picked && w.query.match(path, isDir) && (isDir || !filter.Tracked || w.git.mayBeTracked(path)) {
			return path
		}
		if isDir {
			if found := w.folder(path, false, picked, negations); found != "" {
				return found
			}
		}
	}
	return ""
}

// mayMatch reports whether a pattern matches name, or has syntax that we cannot evaluate.
func mayMatch(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		matched, err := doublestar.Match(pattern, name)
		return matched || err != nil || strings.Contains(pattern, "[:")
	})
}

// excluded reports whether the filter is certain to leave a name out.
func excluded(filter program.Filter, name string, atTop, isDir bool) bool {
	return slices.ContainsFunc(filter.Exclude, func(pattern string) bool {
		if strings.Contains(pattern, "{") || strings.Contains(pattern, "[:") {
			return false // programs differ over braces and character classes
		}
		pattern, forFolders := strings.CutSuffix(pattern, "/")
		pattern, topOnly := strings.CutPrefix(pattern, "/")
		matched, _ := doublestar.Match(pattern, name)
		return matched && forFolders == isDir && (atTop || !topOnly)
	})
}

// readNegations returns the last name of each "!" pattern in a folder's ignore files.
func readNegations(dir string, entries []fs.DirEntry) []string {
	ignoreFiles := []string{git.IgnoreFile, ".ignore", ".rgignore"}
	var patterns []string
	for _, entry := range entries {
		if !entry.Type().IsRegular() || !slices.Contains(ignoreFiles, entry.Name()) {
			continue
		}
		text, _ := os.ReadFile(filepath.Join(dir, entry.Name()))
		for _, pattern := range git.Negations(string(text)) {
			patterns = append(patterns, filepath.Base(pattern))
		}
	}
	return patterns
}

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
	"loopsh/internal/paths"
)

// maxVisits is how many names the walks for one action look at before they assume the worst.
const maxVisits = 300_000

// A walk goes through the files that a recursive access would reach.
type walk struct {
	*trial
	// purpose tells it from other walks of the same tree.
	purpose string
	file    effects.File
	// enters reports whether a folder can hold what is looked for, and finds whether a path is that.
	enters func(dir string) bool
	finds  func(path string, folder bool) bool

	seen map[string]bool
}

// A finding is the first path that a walk finds, or "". If there was too much to
// look through, it is the top of the tree, and incomplete is set.
type finding struct {
	path       string
	incomplete bool
}

// first walks the tree, unless the same walk has been made already.
func (w walk) first() finding {
	f := w.file
	if f.Unknown || !f.Tree || (f.From == "" && !isFolder(f.Path)) {
		return finding{}
	}
	key := fmt.Sprintf("%s %v %d %q %q %q %v", w.purpose, w.confined, f.Access, f.Path, f.From, f.Filter.Include, f.Filter)
	if found, ok := w.walked[key]; ok {
		return found
	}
	w.seen = map[string]bool{}
	path := w.folder(f.Path, "", len(f.Filter.Include) == 0, nil)
	if path == "" && f.From != "" {
		// What arrives is found by walking its source.
		finds := w.finds
		w.enters = notDependencies
		w.finds = func(source string, folder bool) bool { return finds(f.Path+source[len(f.From):], folder) }
		if path = w.folder(f.From, "", true, nil); path != "" {
			path = f.Path + path[len(f.From):]
		}
	}
	if w.walked[key] = (finding{path: path}); *w.visits > maxVisits {
		w.walked[key] = finding{f.Path, true}
	}
	return w.walked[key]
}

func notDependencies(dir string) bool { return !paths.DependencyFolder(filepath.Base(dir)) }

// folder walks dir, which is at rel in the tree. With included, its files need match no pattern.
func (w *walk) folder(dir, rel string, included bool, ignores []string) string {
	filter := w.file.Filter
	if *w.visits > maxVisits || w.seen[dir] || !w.enters(dir) {
		return ""
	}
	w.seen[dir] = true
	if info, err := os.Lstat(dir); err != nil || !info.IsDir() {
		return ""
	}
	entries, _ := os.ReadDir(dir) // what we cannot list, the command cannot either
	if filter.Ignores {
		ignores = readIgnores(dir, entries, ignores)
	}
	for _, entry := range entries {
		if *w.visits++; *w.visits > maxVisits {
			return dir
		}
		name, path, folder := entry.Name(), filepath.Join(dir, entry.Name()), entry.IsDir()
		if entry.Type() == fs.ModeSymlink && filter.Follows {
			path = paths.Resolve(path)
			folder = isFolder(path)
		} else if entry.Type() == fs.ModeSymlink && !w.file.Access.Changes() {
			continue
		}
		if excluded(filter, rel, name, folder) || (filter.Ignores && ignored(ignores, name)) || (filter.Tracked && name == ".git") {
			continue
		}
		picked := included || matchesAny(filter.Include, name)
		if picked && w.finds(path, folder) && (folder || w.tracked(path)) {
			return path
		}
		if folder {
			if found := w.folder(path, rel+"/"+name, picked, ignores); found != "" {
				return found
			}
		}
	}
	return ""
}

// tracked reports whether the access reaches a file as far as git is concerned.
func (w *walk) tracked(path string) bool {
	if !w.file.Filter.Tracked || w.Git == nil {
		return true
	}
	tracked, err := w.Git.Tracked(w.ctx, path)
	return tracked || err != nil
}

func matchesAny(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		matched, err := doublestar.Match(pattern, name)
		return matched || err != nil || strings.Contains(pattern, "[:")
	})
}

func excluded(filter program.Filter, rel, name string, folder bool) bool {
	return slices.ContainsFunc(filter.Exclude, func(pattern string) bool {
		pattern, forFolders := strings.CutSuffix(pattern, "/")
		pattern, topOnly := strings.CutPrefix(pattern, "/")
		matched, _ := doublestar.Match(pattern, name)
		// Programs differ over braces and classes, so those exclude nothing.
		return matched && !strings.Contains(pattern, "{") && !strings.Contains(pattern, "[:") && forFolders == folder && (!topOnly || rel == "")
	})
}

// readIgnores adds the lines of a folder's ignore files to those from above.
func readIgnores(dir string, entries []fs.DirEntry, lines []string) []string {
	for _, entry := range entries {
		if name := entry.Name(); entry.Type().IsRegular() && (name == ".gitignore" || name == ".ignore" || name == ".rgignore") {
			text, _ := os.ReadFile(filepath.Join(dir, name))
			for line := range strings.Lines(string(text)) {
				if line = strings.TrimSpace(line); strings.HasPrefix(line, "!") {
					lines = append(slices.Clip(lines), line)
				}
			}
		}
	}
	return lines
}

// ignored reports whether a search that honours ignore files is certain to pass
// over a name: it is hidden, and no "!" line can bring it back.
func ignored(lines []string, name string) bool {
	return name[0] == '.' && !slices.ContainsFunc(lines, func(line string) bool { return matchesAny([]string{filepath.Base(line[1:])}, name) })
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

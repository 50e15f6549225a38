package gate

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"loopsh/gate/action"
	"loopsh/gate/effects"
	"loopsh/gate/effects/program"
	"loopsh/gate/rules"
)

// maxVisits is how many names one walk looks at before it assumes the worst.
const maxVisits = 200_000

// A walk goes through the files that a recursive access would reach.
type walk struct {
	*trial
	file effects.File
	// enters reports whether a folder can hold what is looked for, and finds whether a path is that.
	enters func(dir string) bool
	finds  func(path string, folder bool) bool

	visits int
	seen   map[string]bool
}

// first returns the first path that the walk finds, or "". If there is too much
// to look through, it returns the top of the tree, with complete false.
func (w walk) first() (path string, complete bool) {
	f := w.file
	if f.Unknown || !f.Tree {
		return "", true
	}
	w.seen = map[string]bool{}
	path = w.folder(f.Path, "", len(f.Filter.Include) == 0, nil)
	if w.visits > maxVisits {
		return f.Path, false
	}
	if path == "" && f.From != "" {
		// What arrives is found by walking its source.
		finds := w.finds
		w.enters = func(dir string) bool { return !action.DependencyFolder(filepath.Base(dir)) }
		w.finds = func(source string, folder bool) bool { return finds(f.Path+source[len(f.From):], folder) }
		w.file.From, w.file.Path = "", f.From
		if path, complete = w.first(); path != "" {
			return f.Path + strings.TrimPrefix(path, f.From), complete
		}
	}
	return path, true
}

// folder walks dir, which is at rel in the tree. With included, its files need match no pattern.
func (w *walk) folder(dir, rel string, included bool, ignores []string) string {
	filter := w.file.Filter
	if w.seen[dir] || !w.enters(dir) {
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
		if w.visits++; w.visits > maxVisits {
			return dir
		}
		name, path, folder := entry.Name(), filepath.Join(dir, entry.Name()), entry.IsDir()
		if entry.Type() == fs.ModeSymlink && filter.Follows {
			path = action.Resolve(path)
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
		matched, _ := filepath.Match(pattern, name) // braces mean nothing to grep, so they exclude nothing
		return matched && forFolders == folder && (!topOnly || rel == "")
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

// ruleReached returns a file under f that one of the path rules covers.
func (c *trial) ruleReached(list rules.List, f effects.File) (string, *rules.Rule) {
	var bases []string
	for _, glob := range list.Globs() {
		if base, _ := glob.Split(); action.Within(base, f.Path) || action.Within(f.Path, base) {
			bases = append(bases, base)
		}
	}
	if len(bases) == 0 {
		return "", nil
	}
	path, complete := walk{
		trial: c, file: f,
		enters: func(dir string) bool {
			return slices.ContainsFunc(bases, func(base string) bool {
				return action.Within(dir, base) || (action.Within(base, dir) && !action.DependencyFolder(filepath.Base(dir)))
			})
		},
		finds: func(path string, folder bool) bool { return (!folder || f.Access.Changes()) && list.Path(path) != nil },
	}.first()
	if !complete {
		return path, &list[0]
	}
	if path == "" {
		return "", nil
	}
	return path, list.Path(path)
}

// protectedIn returns a protected path that a change to f would alter, or "".
func (c *trial) protectedIn(f effects.File) string {
	if c.places.Scratch(f.Path) && !f.Unknown {
		return ""
	}
	for _, path := range append(known(f), f.Path) {
		if c.places.Protected(path) {
			return path
		}
	}
	if !f.Tree || f.Unknown || f.Filter.Tracked {
		return ""
	}
	for _, own := range append([]string{c.places.State}, c.places.Own...) {
		if _, err := os.Lstat(own); err == nil && action.Within(f.Path, own) && !f.Filter.Narrowed {
			return own
		}
	}
	path, complete := walk{
		trial: c, file: f,
		enters: func(dir string) bool { return !action.DependencyFolder(filepath.Base(dir)) },
		finds:  func(path string, _ bool) bool { return c.places.Protected(path) },
	}.first()
	if !complete && c.sandbox {
		return "" // a tree this large is build output, and the sandbox guards what is protected in it
	}
	return path
}

// exposure says which sensitive file a recursive read would reach with nothing to hide it, or returns "".
func (c *trial) exposure() string {
	for _, f := range c.files {
		// The sandbox hides what is under the top of a search, but not what a link leads to.
		if (f.Access != program.Search && f.Access != program.Read) || (c.confined && !f.Filter.Follows) {
			continue
		}
		path, complete := walk{
			trial: c, file: f,
			enters: func(dir string) bool {
				return !action.DependencyFolder(filepath.Base(dir)) && filepath.Base(dir) != ".git"
			},
			finds: func(path string, folder bool) bool {
				reached := effects.File{Access: program.Read, Name: path, Path: path}
				if folder || (c.confined && action.Within(f.Path, path)) {
					return false
				}
				strayed := !c.sandbox && c.places.InWorkspace(f.Path) && !c.places.InWorkspace(path)
				return (c.places.Sensitive(path) || strayed) && c.madeOrdinary(reached) == nil
			},
		}.first()
		switch {
		case !complete && !c.confined:
			return c.show(f) + " is too large to check for secrets"
		case complete && path != "":
			return "going through " + c.show(f) + " would reach " + c.places.Display(path) + ", which may hold secrets"
		}
	}
	return ""
}

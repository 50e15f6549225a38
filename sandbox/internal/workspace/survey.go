// Package workspace finds out which existing files a line's policy is about, and
// lays out the sandbox around them.
package workspace

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"loopsh/gate/action"
	"loopsh/internal/git"
	"loopsh/internal/paths"
	"loopsh/sandbox/internal/plan"
)

// The reasons for which an index notes a path.
const (
	guarded   Marks = 1 << iota // protected, or under an Edit deny
	denied                      // under a Read deny
	sensitive                   // a file that may hold secrets
	socket
)

// maxIndexes bounds the folders that stay watched for no line. A person's session moves between workspaces.
const maxIndexes = 16

// A Surveyor remembers what it can from one line to the next. Its zero value is
// ready, and it is not safe for concurrent use.
type Surveyor struct {
	indexes map[string]*Index
	// used are the indexes that were used since the latest Survey began.
	used    map[*Index]bool
	aliases map[string][]string
	view    knownView
	machine machine
	// variables are the entries of lines' environments, with whether the view depends on each.
	variables map[string]bool
	// settings and secrets are what was found in files, by their paths.
	settings map[string]knownSettings
	secrets  map[string]knownSecrets
}

// A Survey is the view of one line.
type Survey struct {
	plan.Line
	by  *Surveyor
	git git.Runner
	// rules tells apart the indexes of lines that differ in what they mark.
	rules string
	// frozenLinks are symlinks that an Edit deny names.
	frozenLinks []string
	// machine is set by LoadView.
	machine machine
	// gitIndexes are those that have been read.
	gitIndexes map[git.Repo]git.Index
	// Opened are the repositories that the line may write.
	Opened []git.Repo
	// Viewed is set by Prepare if the line works in views of those, and cannot write the real git folders.
	Viewed bool
	// Openings are the outermost paths that it may write, theirs included.
	Openings []string
}

// Survey starts on line. The runner reads repositories' configuration.
func (s *Surveyor) Survey(line plan.Line, runner git.Runner) *Survey {
	if s.indexes == nil {
		s.indexes, s.aliases = map[string]*Index{}, map[string][]string{}
		s.settings, s.secrets = map[string]knownSettings{}, map[string]knownSecrets{}
	}
	s.dropUnused()
	v := &Survey{Line: line, by: s, git: runner, gitIndexes: map[git.Repo]git.Index{}}
	for _, glob := range line.ReadOnly {
		if base, _ := glob.Split(); isLink(base) {
			v.frozenLinks = append(v.frozenLinks, filepath.Join(paths.Resolve(filepath.Dir(base)), filepath.Base(base)))
		}
	}
	v.Hidden, v.ReadOnly = resolved(line.Hidden), resolved(line.ReadOnly)
	v.Except = paths.Exceptions{}
	for i, glob := range v.Hidden {
		v.Except.Add(glob, line.Except[line.Hidden[i]])
	}
	v.rules = fmt.Sprintf("%q %q %q %q", line.Places, v.Hidden, v.Except, v.ReadOnly)
	v.Opened = v.opened()
	v.Openings = plan.Outermost(slices.Concat(v.Writable(), v.gitDirs(), v.Granted(action.WriteAccess)))
	return v
}

// dropUnused closes the indexes that the latest line did not use, once there are too many.
func (s *Surveyor) dropUnused() {
	if len(s.indexes) > maxIndexes {
		for key, index := range s.indexes {
			if !s.used[index] {
				index.Close()
				delete(s.indexes, key)
			}
		}
	}
	s.used = map[*Index]bool{}
}

// resolved follows the symlinks in the fixed part of each glob.
func resolved(globs paths.Globs) paths.Globs {
	var out paths.Globs
	for _, glob := range globs {
		base, pattern := glob.Split()
		out = append(out, paths.Glob(filepath.Join(string(paths.Literal(paths.Resolve(base))), pattern)))
	}
	return out
}

// opened returns the repositories in or around the workspace in which the line runs git.
func (v *Survey) opened() []git.Repo {
	if !v.Needs.Has(action.Repo) {
		return nil
	}
	folders := v.Reach.Repos
	if len(folders) == 0 {
		folders = []string{v.Dir, v.Places.Root}
	}
	writable := append(v.Writable(), v.Granted(action.WriteAccess)...)
	var repos []git.Repo
	for _, folder := range folders {
		r, ok := git.Around(folder)
		if ok && plan.Under(writable, folder) && !v.ReadOnly.Covers(r.Common) && !slices.Contains(repos, r) {
			repos = append(repos, r)
		}
	}
	return repos
}

// indexed returns the paths under top that have mark.
func (v *Survey) indexed(top string, mark Marks) []Entry {
	key := top + "\x00" + v.rules
	index := v.by.indexes[key]
	if index == nil {
		index = NewIndex(top, v.mark)
		v.by.indexes[key] = index
	}
	v.by.used[index] = true
	return slices.DeleteFunc(index.Entries(), func(entry Entry) bool { return entry.Marks&mark == 0 })
}

func (v *Survey) mark(path string, kind fs.FileMode) Marks {
	var marks Marks
	linksToProtected := kind == fs.ModeSymlink && len(protectedIn(path)) > 0
	if v.Places.Protected(path) || v.ReadOnly.Covers(path) || linksToProtected {
		marks |= guarded
	}
	if v.hidesWhole(path) {
		marks |= denied
	}
	if !kind.IsDir() && v.Places.Sensitive(path) {
		marks |= sensitive
	}
	if kind == fs.ModeSocket {
		marks |= socket
	}
	return marks
}

// protectedIn returns the patterns that are protected inside dir, such as tasks.json in a .vscode.
func protectedIn(dir string) []string {
	var patterns []string
	for _, name := range paths.ProtectedNames() {
		if first, second, nested := strings.Cut(name, "/"); nested && strings.EqualFold(first, filepath.Base(dir)) {
			patterns = append(patterns, second)
		}
	}
	return patterns
}

// tops returns the folders that have an index.
func (v *Survey) tops() []string {
	return plan.Outermost(append(v.Places.WritableFolders(), v.Granted(action.WriteAccess)...))
}

// topOf returns the indexed folder whose index reaches into path.
func (v *Survey) topOf(path string) (string, bool) {
	for _, top := range v.tops() {
		if paths.Within(top, path) && !slices.ContainsFunc(strings.Split(path[len(top):], "/"), Skipped) {
			return top, true
		}
	}
	return "", false
}

// Expand returns the existing paths that glob names.
func Expand(glob paths.Glob) []string {
	base, pattern := glob.Split()
	if pattern == "" {
		if !mayExist(base) {
			return nil
		}
		return []string{base}
	}
	// The pattern was checked when its rule was read.
	files, _ := doublestar.Glob(os.DirFS(base), pattern, doublestar.WithNoFollow())
	for i := range files {
		files[i] = filepath.Join(base, files[i])
	}
	return files
}

// mayExist gives a path in a locked folder the benefit of the doubt.
func mayExist(path string) bool {
	_, err := os.Lstat(path)
	return err == nil || os.IsPermission(err)
}

func isLink(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.Mode().Type() == fs.ModeSymlink
}

// children lists a folder. It returns nothing for anything else.
func children(dir string) []Entry {
	entries, _ := os.ReadDir(dir)
	list := make([]Entry, len(entries))
	for i, entry := range entries {
		list[i] = Entry{Path: filepath.Join(dir, entry.Name()), Type: entry.Type()}
	}
	return list
}

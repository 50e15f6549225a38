package gate

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"loopsh/gate/effects"
	"loopsh/gate/effects/program"
	"loopsh/gate/rules"
	"loopsh/internal/paths"
)

// ruleReached returns a file under f that one of the path rules covers.
func (c *trial) ruleReached(list rules.List, f effects.File) (string, *rules.Rule) {
	list = list.Below(f.Path)
	var bases []string
	var bearing paths.Globs
	for _, glob := range list.Globs() {
		if base, _ := glob.Split(); paths.Within(base, f.Path) || paths.Within(f.Path, base) {
			bases, bearing = append(bases, base), append(bearing, glob)
		}
	}
	if len(bases) == 0 {
		return "", nil
	}
	found := walk{
		trial: c, purpose: fmt.Sprint(bearing), file: f,
		enters: func(dir string) bool {
			// A package's test key is no reason to refuse "rm -rf node_modules", but a search would show it.
			return slices.ContainsFunc(bases, func(base string) bool {
				return paths.Within(dir, base) || (paths.Within(base, dir) && (!f.Access.Changes() || notDependencies(dir)))
			})
		},
		finds: func(path string, folder bool) bool {
			return (!folder || f.Access.Changes()) && bearing.Covers(path) && list.Path(path) != nil
		},
	}.first()
	switch {
	case found.incomplete:
		return found.path, &list[0]
	case found.path == "":
		return "", nil
	}
	return found.path, list.Path(found.path)
}

// protectedIn returns a protected path that a change to f would alter, or "".
func (c *trial) protectedIn(f effects.File) string {
	if c.places.InTmp(f.Path) && !f.Unknown {
		return ""
	}
	for _, path := range append(known(f), f.Path) {
		if c.places.Protected(path) {
			return path
		}
	}
	if f.From != "" {
		// Whatever is put in the place of .vscode or its like may hold a protected file by then.
		for _, name := range paths.ProtectedNames() {
			if folder, _, nested := strings.Cut(name, "/"); nested && strings.EqualFold(folder, filepath.Base(f.Path)) && !isFolder(f.Path) {
				return filepath.Join(filepath.Dir(f.Path), name)
			}
		}
	}
	if !f.Tree || f.Unknown || f.Filter.Tracked {
		return ""
	}
	for _, own := range append([]string{c.places.State}, c.places.Own...) {
		if paths.Within(f.Path, own) && !f.Filter.Narrowed {
			if _, err := os.Lstat(own); err == nil {
				return own
			}
		}
	}
	found := walk{
		trial: c, purpose: "protected", file: f, enters: notDependencies,
		finds: func(path string, _ bool) bool { return c.places.Protected(path) },
	}.first()
	if found.incomplete && c.sandbox {
		return "" // a tree this large is build output, and the sandbox guards what is protected in it
	}
	return found.path
}

// linkOut returns a link that a tree copied onto f would be written through, out of the workspace, or "".
func (c *trial) linkOut(f effects.File) string {
	if f.From == "" || !c.places.Writable(f.Path) || !isFolder(f.Path) {
		return ""
	}
	arrives := func(path string) bool {
		_, err := os.Lstat(f.From + strings.TrimPrefix(path, f.Path))
		return err == nil
	}
	return walk{
		trial: c, purpose: "links", file: f, enters: arrives,
		finds: func(path string, _ bool) bool {
			target := paths.Resolve(path)
			return target != path && (!c.places.Writable(target) || c.places.Protected(target)) && arrives(path)
		},
	}.first().path
}

// exposure says which sensitive file a recursive read would reach with nothing to hide it, or returns "".
func (c *trial) exposure() string {
	for _, f := range c.files {
		// The sandbox hides what is under the top of a search, but not what a link leads to.
		if !f.Tree || (f.Access != program.Search && f.Access != program.Read) || (c.confined && !f.Filter.Follows) {
			continue
		}
		found := walk{
			trial: c, purpose: fmt.Sprint("secrets ", c.allow.reads().Len()), file: f,
			enters: func(dir string) bool { return notDependencies(dir) && filepath.Base(dir) != ".git" },
			finds: func(path string, folder bool) bool {
				if folder || (c.confined && paths.Within(f.Path, path)) {
					return false
				}
				strayed := !c.sandbox && c.places.InWorkspace(f.Path) && !c.places.InWorkspace(path)
				return (c.places.Sensitive(path) || strayed) && c.madeOrdinary(effects.File{Access: program.Read, Name: path, Path: path}) == nil
			},
		}.first()
		switch {
		case found.incomplete && !c.confined:
			return c.show(f) + " is too large to check for secrets"
		case !found.incomplete && found.path != "":
			return "going through " + c.show(f) + " would reach " + c.places.Display(found.path) + ", which may hold secrets"
		}
	}
	return ""
}

package gate

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"loopsh/gate/action"
	"loopsh/gate/effects"
	"loopsh/gate/effects/program"
	"loopsh/gate/rules"
	"loopsh/internal/git"
	"loopsh/internal/paths"
)

// A fileChecker says what a file access would reach: secrets, and protected paths or others that
// the sandbox does not open (files_protected.go).
type fileChecker struct {
	places     paths.Places
	hasSandbox bool
	sandbox    sandboxView
	secrets    *secretFinder
	allowed    pathRules
	trees      *treeWalker
}

// describe names a file for the person.
func describe(places paths.Places, f effects.File) string {
	if f.Unknown && !places.Sensitive(f.Name) {
		return "a path that is decided at run time"
	}
	name, target := places.Display(f.Name), places.Display(f.Path)
	if name != target {
		return fmt.Sprintf("%s (a link to %s)", name, target)
	}
	return name
}

// knownPath returns the path that a file is certain to be, or to be under, or "" if there is none.
func knownPath(f effects.File) string {
	if f.Unknown {
		return f.Under
	}
	return f.Path
}

// knownPaths is knownPath, and also has the file's name if that leads through a symlink.
func knownPaths(f effects.File) []string {
	switch {
	case !f.Unknown && f.Name != f.Path:
		return []string{f.Name, f.Path}
	case !f.Unknown || f.Under != "":
		return []string{knownPath(f)}
	}
	return nil
}

// sourceOf returns where a path under f would come from, when f is the target of a copy, move or link.
func sourceOf(f effects.File, path string) string { return f.From + strings.TrimPrefix(path, f.Path) }

// selfAndParents returns an absolute path and each folder above it.
func selfAndParents(path string) []string { return append([]string{path}, paths.Parents(path)...) }

func sortedSet(items []string) []string {
	slices.Sort(items)
	return slices.Compact(items)
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// kindOf does not follow a final symlink. It returns "" if the path cannot be examined.
func kindOf(path string) FileKind {
	switch info, err := os.Lstat(path); {
	case os.IsNotExist(err):
		return Missing
	case err != nil:
		return ""
	case info.IsDir():
		return Folder
	}
	return File
}

// isCredential reports whether f is in a credential store, by its name or by where a symlink leads.
func isCredential(places paths.Places, f effects.File) bool {
	return slices.ContainsFunc(knownPaths(f), places.Credential)
}

// ruleForSecret returns the allow rule that lets a sensitive file be treated as an ordinary one, or nil.
func (c *fileChecker) ruleForSecret(f effects.File) *rules.Rule {
	switch {
	case paths.Within(c.places.State, f.Path):
		return nil
	case f.Access.Changes():
		return c.allowed.secretEdits.covering(f)
	case isCredential(c.places, f), !c.places.InWorkspace(f.Path):
		return c.allowed.credentialReads.covering(f)
	}
	return c.allowed.secretReads.covering(f)
}

// exposedSecret says which sensitive file the action names, or would reach with nothing to hide it.
// It returns "" if there is none that no rule allows.
func (c *fileChecker) exposedSecret(a *analysis) string {
	for _, f := range a.files {
		if c.secrets.accessedBy(f) && c.ruleForSecret(f) == nil {
			return describe(c.places, f) + " may hold secrets"
		}
	}
	for _, f := range a.files {
		readsTree := f.Tree && (f.Access == program.Search || f.Access == program.Read)
		if !readsTree {
			continue
		}
		// The sandbox hides or masks the secrets under the top of a tree, but not those that a symlink leads to.
		guarded := a.confined && !carriesSecrets(a, f)
		if guarded && !f.Filter.Follows {
			continue
		}
		switch found := c.secretUnder(f, guarded); {
		case found.incomplete && !guarded:
			return describe(c.places, f) + " is too large to check for secrets"
		case !found.incomplete && found.path != "":
			secret := c.places.Display(found.path)
			return "going through " + describe(c.places, f) + " would reach " + secret + ", which may hold secrets"
		}
	}
	return ""
}

// carriesSecrets reports whether a confined line could take the secrets in the tree f out of the workspace, or
// those in a granted tree anywhere. They are not hidden from a plain copy, which would then be incomplete.
func carriesSecrets(a *analysis, f effects.File) bool {
	if a.runsProjectCode() {
		return false
	}
	if a.places.InWorkspace(f.Path) {
		return a.writesOutside() && !hidesWorkspaceSecrets(a)
	}
	return f.Access == program.Read && a.granted(f.Path, action.ReadAccess)
}

// secretUnder looks for a sensitive file that the recursive read f would reach. With no sandbox,
// any file counts that a symlink reaches outside the workspace.
func (c *fileChecker) secretUnder(f effects.File, guarded bool) walkResult {
	enter := func(dir string) bool { return notDependencies(dir) && filepath.Base(dir) != git.DotGit }
	match := func(path string, isDir bool) bool {
		if isDir || (guarded && paths.Within(f.Path, path)) {
			return false
		}
		leftWorkspace := !c.hasSandbox && c.places.InWorkspace(f.Path) && !c.places.InWorkspace(path)
		read := effects.File{Access: program.Read, Name: path, Path: path}
		return (leftWorkspace || c.secrets.holds(path)) && c.ruleForSecret(read) == nil
	}
	// The number of path rules tells apart the lists of allow rules that are tried on one action.
	key := fmt.Sprint("secrets ", guarded, c.allowed.reads().Len())
	return c.trees.find(f, walkQuery{key: key, enter: enter, match: match})
}

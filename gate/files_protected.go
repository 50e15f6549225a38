package gate

import (
	"path/filepath"
	"strings"

	"loopsh/gate/effects"
	"loopsh/gate/effects/program"
	"loopsh/internal/paths"
)

// whyNotConfinable says what keeps a line with no grant from making this access, as in
// "writes the protected .git/config", or returns "".
func (c *fileChecker) whyNotConfinable(f effects.File) string {
	path := knownPath(f)
	if f.Unknown && path == "" {
		return ""
	}
	if f.Access.Changes() {
		if !c.places.AgentCanWrite(path) && !c.changesOwnFile(f) {
			if c.places.InWorkspace(path) {
				return "writes " + c.places.Display(path) + ", and home is never a writable workspace"
			}
			return "writes " + c.places.Display(path) + ", outside the workspace"
		}
		if protected := c.protectedIn(f); protected != "" {
			return "writes the protected " + c.places.Display(protected)
		}
	}
	if link := c.escapingLink(f); link != "" {
		return "writes through " + c.places.Display(link) + ", a link out of the workspace"
	}
	if isCredential(c.places, f) && c.ruleForSecret(f) == nil {
		return "reads the credentials in " + c.places.Display(path)
	}
	return ""
}

// changesOwnFile reports whether f changes a file of the sandbox's own, outside the workspace and /tmp.
// To write a path in home means the real one. To delete one that only the private home has means that one.
func (c *fileChecker) changesOwnFile(f effects.File) bool {
	path := knownPath(f)
	return c.hasSandbox && (c.places.InOtherTmp(path) || (f.Access != program.Write && c.sandbox.onlyPrivate(path)))
}

// protectedIn returns a protected path that a change to f would alter, or "".
func (c *fileChecker) protectedIn(f effects.File) string {
	if c.places.InTmp(f.Path) && !f.Unknown {
		return ""
	}
	for _, path := range append(knownPaths(f), f.Path) {
		if c.places.Protected(path) {
			return path
		}
	}
	if f.From != "" {
		// A folder that is moved or linked to a name such as .vscode may hold a protected file by then.
		for _, name := range paths.ProtectedNames() {
			folder, _, nested := strings.Cut(name, "/")
			if nested && strings.EqualFold(folder, filepath.Base(f.Path)) && !paths.IsFolder(f.Path) {
				return filepath.Join(filepath.Dir(f.Path), name)
			}
		}
	}
	if !f.Tree || f.Unknown || f.Filter.Tracked {
		return ""
	}
	for _, own := range append([]string{c.places.State}, c.places.Own...) {
		if paths.Within(f.Path, own) && !f.Filter.Narrowed && exists(own) {
			return own
		}
	}
	match := func(path string, _ bool) bool { return c.places.Protected(path) }
	found := c.trees.find(f, walkQuery{key: "protected", enter: notDependencies, match: match})
	if found.incomplete && c.hasSandbox {
		return "" // the sandbox guards what is protected in it
	}
	return found.path
}

// escapingLink is for a tree that is copied onto the folder f. It returns a symlink in f through which
// the copy would write outside the workspace or to a protected path, or "".
func (c *fileChecker) escapingLink(f effects.File) string {
	if f.From == "" || !c.places.Writable(f.Path) || !paths.IsFolder(f.Path) {
		return ""
	}
	inSource := func(path string) bool { return exists(sourceOf(f, path)) }
	escapes := func(path string, _ bool) bool {
		target := paths.Resolve(path)
		return target != path && (!c.places.Writable(target) || c.places.Protected(target)) && inSource(path)
	}
	return c.trees.find(f, walkQuery{key: "links", enter: inSource, match: escapes}).path
}

package workspace

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"loopsh/gate/action"
	"loopsh/internal/git"
	"loopsh/internal/paths"
	"loopsh/sandbox/internal/plan"
)

// Protection lists, in order, the paths to mount in a line's sandbox. Where they nest, the deeper decides.
// No mount can lie on a symlink, so one among ReadOnly is only kept from being moved with its folder.
type Protection struct {
	ReadOnly, Writable []string
	// Copies stand in for folders with protected files, which git may have to rewrite.
	Copies []plan.Mount
	// Anchors are writable files whose folders must not be moved.
	Anchors []string
	// Removable are work trees that the line may remove or move whole, so no mount may lie on or in them.
	Removable []string
	// Waiting are tracked files whose version in the index is held back. The line's git is to pass over them.
	Waiting []string
}

// Protection returns what the line's sandbox must enforce.
func (w *Watch) Protection() Protection { return w.protection }

// protect works out the Protection of a confined line that can write, and records what exists.
func (g *Guard) protect(w *Watch) {
	v := w.survey
	w.known, w.identities, w.links = map[string]bool{}, map[identity]string{}, map[string]link{}
	w.sealed = map[string]*os.File{}

	w.protection.Removable = v.removable()
	sealed := g.pathsToSeal(v)
	files := v.guarded(&g.git)
	w.implied = v.implied(files, &g.git)
	files = append(files, w.expand()...)
	w.granted = slices.DeleteFunc(v.Granted(action.WriteAccess), func(path string) bool {
		return !v.Places.Protected(path) && !w.implied.Covers(path)
	})
	files = append(slices.DeleteFunc(files, w.mayWrite), v.deniedIn(w.granted)...)
	files = sortedSet(files)
	for _, path := range files {
		w.remember(path)
	}

	for _, path := range sealed {
		if w.mayWrite(path) || slices.Contains(v.Granted(action.WriteAccess), path) {
			continue
		}
		if g.enforcement == ByPaths {
			w.sealed[path] = nil
		} else if !hold(w.sealed, path) {
			continue
		}
		if filepath.Base(path) == paths.ClaudeFolder && !plan.Under(files, path) {
			w.protection.Writable = append(w.protection.Writable, w.ordinaryIn(path)...)
		}
		files = append(files, path)
	}
	w.protection.ReadOnly = slices.DeleteFunc(sortedSet(files), func(path string) bool {
		return slices.ContainsFunc(v.Opened, func(r git.Repo) bool { return path == r.GitDir || path == r.Common })
	})
	if v.Needs.Has(action.Repo) {
		g.beginCheckout(w)
	}
}

// pathsToSeal returns the paths at the top of the workspace that are to be read-only even if they are missing.
// Where that takes a placeholder, only the folders are worth one whose files take effect at once.
func (g *Guard) pathsToSeal(v *Survey) []string {
	var sealed []string
	for _, top := range v.projectFolders() {
		if !v.Open(top) || plan.Under(v.removable(), top) {
			continue
		}
		if v.mayCloneInto(top) {
			g.placeholders.release(filepath.Join(top, paths.SettingsFolder))
			continue
		}
		folders := []string{filepath.Join(top, paths.SettingsFolder)}
		// Without mounts there is no private copy in which git could replace the tracked files.
		if v.sealsClaudeFolder(top) && (g.enforcement == ByMounts || len(v.Opened) == 0) {
			folders = append(folders, filepath.Join(top, paths.ClaudeFolder))
		}
		for _, folder := range folders {
			if (g.enforcement == ByPaths && !isLink(folder)) || g.placeholders.hold(folder) {
				sealed = append(sealed, folder)
			}
		}
		if g.enforcement == ByMounts {
			continue
		}
		for _, name := range paths.ProtectedNames() {
			if name != git.DotGit && !strings.Contains(name, "/") && !mayExist(filepath.Join(top, name)) {
				sealed = append(sealed, filepath.Join(top, name))
			}
		}
	}
	return sealed
}

// mayCloneInto reports whether a line with the repo need has a folder that is empty but for a placeholder.
// git clone refuses one that is not empty.
func (v *Survey) mayCloneInto(top string) bool {
	if !v.Needs.Has(action.Repo) {
		return false
	}
	placeholder := filepath.Join(top, paths.SettingsFolder)
	entries := children(top)
	return len(entries) == 0 || (len(entries) == 1 && hasIgnoreFile(placeholder) && len(children(placeholder)) == 1)
}

// projectFolders returns the folders in which loopsh or an agent may look for a project's settings.
func (v *Survey) projectFolders() []string {
	return sortedSet(v.Places.Workspace())
}

// sealsClaudeFolder reports whether the line is kept from adding to Claude Code's folder in top.
func (v *Survey) sealsClaudeFolder(top string) bool {
	switch {
	case paths.IsFolder(filepath.Join(top, paths.ClaudeFolder)):
		return true
	case top != v.Places.Root && !slices.Contains(v.Places.Worktrees, top):
		return false
	}
	// An empty workspace gets no placeholder. A scaffolder may need it empty, or bring that folder itself.
	return slices.ContainsFunc(children(top), func(entry Entry) bool {
		name := filepath.Base(entry.Path)
		return name != git.DotGit && name != paths.SettingsFolder
	})
}

// ordinaryIn returns what stays writable in a sealed folder, such as its commands and skills.
func (w *Watch) ordinaryIn(folder string) []string {
	var ordinary []string
	for _, entry := range children(folder) {
		name := strings.ToLower(filepath.Base(entry.Path))
		// A program's draft of a settings file is about to be renamed to the real one.
		draft := strings.HasPrefix(name, ".") || strings.HasPrefix(name, "settings")
		if !draft && !w.known[entry.Path] && (entry.Type.IsDir() || entry.Type.IsRegular()) {
			ordinary = append(ordinary, entry.Path)
		}
	}
	return ordinary
}

// hold opens path, and puts it in held. It reports whether it could.
func hold(held map[string]*os.File, path string) bool {
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK|syscall.O_NOFOLLOW, 0)
	if err == nil {
		held[path] = file
	}
	return err == nil
}

// mayWrite reports whether a grant lifts the protection of path for the line.
func (w *Watch) mayWrite(path string) bool { return plan.Under(w.granted, path) }

// deniedIn returns what lies in the granted paths and is not the grant's to open:
// what an Edit deny names, and loopsh's own files.
func (v *Survey) deniedIn(granted []string) []string {
	var denied []string
	for _, top := range granted {
		mark := func(path string, _ fs.FileMode) Marks {
			isOurs := slices.Contains(v.Places.Own, path) || path == v.Places.State
			if path != top && (isOurs || v.ReadOnly.Covers(path)) {
				return guarded
			}
			return 0
		}
		for _, entry := range Walk(top, mark) {
			denied = append(denied, entry.Path)
		}
	}
	return denied
}

// expand returns the existing paths that the line's implied patterns name.
func (w *Watch) expand() []string {
	var found []string
	for _, glob := range w.implied {
		found = append(found, Expand(glob)...)
	}
	return found
}

func sortedSet(files []string) []string { return slices.Compact(slices.Sorted(slices.Values(files))) }

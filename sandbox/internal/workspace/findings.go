package workspace

import (
	"maps"
	"os"
	"path/filepath"
	"slices"

	"loopsh/internal/fsutil"
	"loopsh/internal/git"
	"loopsh/internal/paths"
	"loopsh/sandbox/internal/plan"
)

// A finding is a file or folder that could run code, and that a confined process could have made or changed.
type finding struct {
	path string
	// entry is the protected path that path is, or belongs to, such as the .git of a hook.
	entry string
	// watch is that of a line that could have done it.
	watch *Watch
	// oldLink is the known symlink that was at path, if that has been changed or removed.
	oldLink link
	// settings, if set, turn plainConfig, the harmless part of the git settings at path, into all of them.
	settings    []git.SettingChange
	plainConfig string
}

// findings returns one for each path. The line's mounts are checked after the
// listing, so that nothing is passed over that was made after one was lost.
func (g *Guard) findings(s sweep) []finding {
	var all []finding
	seen := map[string]bool{}
	for _, w := range g.watches() {
		listed := w.survey.controls()
		if !s.controlsOnly {
			listed = slices.Concat(w.survey.guarded(&g.git), w.expand())
			// What the person has deleted is new if it comes back.
			w.keepKnown(listed)
		}
		if w == s.ending {
			w.removeCopiedPlaceholders(listed)
		}
		for _, path := range dropReplaced(w.sealed) {
			w.forget(path)
		}
		for _, f := range append(w.changedLinks(), g.newIn(w, listed)...) {
			if !seen[f.path] && !g.inCheckout(f.path) {
				seen[f.path] = true
				all = append(all, f)
			}
		}
	}
	return all
}

// keepKnown forgets the paths that are not listed, apart from symlinks, which are put back.
func (w *Watch) keepKnown(listed []string) {
	still := make(map[string]bool, len(listed))
	for _, path := range listed {
		still[path] = true
	}
	maps.DeleteFunc(w.known, func(path string, _ bool) bool { return !still[path] })
}

func (w *Watch) changedLinks() []finding {
	var changed []finding
	for path, was := range w.links {
		text, _ := os.Readlink(path)
		switch {
		case text != was.text && w.keptOut(path):
			w.remember(path)
		case text != was.text:
			changed = append(changed, finding{path: path, entry: path, watch: w, oldLink: was})
		case paths.Resolve(path) != was.leads: // another symlink on its way was changed, so it is no longer safe
			changed = append(changed, finding{path: path, entry: path, watch: w})
		}
	}
	return changed
}

// newIn returns the findings among the listed paths that w does not know.
func (g *Guard) newIn(w *Watch, listed []string) []finding {
	var found []finding
	for _, path := range listed {
		if w.known[path] || w.mayWrite(path) || w.keptOut(path) || !mayExist(path) || w.survey.isStockControl(path) {
			continue
		}
		if w.moved(path) {
			w.remember(path)
			continue
		}
		for _, f := range g.partsOf(w, path) {
			if !w.known[f.path] && !w.mayWrite(f.path) {
				f.entry, f.watch = path, w
				found = append(found, f)
			}
		}
	}
	return found
}

// partsOf returns what could run code of a new protected path. Mostly that is all of it.
func (g *Guard) partsOf(w *Watch, path string) []finding {
	switch {
	case filepath.Base(path) == git.DotGit:
		if isRealFolder(path) && distrust(w.survey.Places.State, path) != nil {
			return []finding{{path: path}} // a later line would take its commits for the person's
		}
		return g.git.risksOf(w.survey, path, g.checksRepository)
	case filepath.Base(path) == ".husky" && g.git.runsNoHooks(w.survey, filepath.Dir(path)):
		return nil // only the project's own install script would switch them on, and that can run anything
	case filepath.Base(path) == paths.SettingsFolder && isRealFolder(path):
		// The folder itself may be a placeholder, on which other lines or sessions have a mount.
		defer fsutil.Unlock(path, 0o500)()
		var parts []finding
		for _, entry := range children(path) {
			if filepath.Base(entry.Path) != git.IgnoreFile || !entry.Type.IsRegular() {
				parts = append(parts, finding{path: entry.Path})
			}
		}
		return parts
	}
	return []finding{{path: path}}
}

// checksRepository reports whether nothing gets into a git folder unchecked.
func (g *Guard) checksRepository(gitDir string) bool {
	checked := false
	for _, w := range g.watches() {
		opened := plan.Under(w.survey.gitDirs(), gitDir)
		if !opened && w.survey.Open(gitDir) && !plan.Under(w.protection.ReadOnly, gitDir) {
			return false
		}
		checked = checked || opened || plan.Under(w.protection.ReadOnly, gitDir)
	}
	return checked
}

// inSettingsFolder reports whether path is, or lies in, a project's folder for loopsh's own settings.
func (v *Survey) inSettingsFolder(path string) bool { return v.inProjects(paths.SettingsFolder, path) }

// inProjects reports whether path is, or lies in, the folder called name at the top of a project.
func (v *Survey) inProjects(name, path string) bool {
	return slices.ContainsFunc(v.projectFolders(), func(top string) bool {
		return paths.Within(filepath.Join(top, name), path)
	})
}

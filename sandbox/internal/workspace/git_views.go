package workspace

import (
	"path/filepath"
	"slices"

	"loopsh/gate/action"
	"loopsh/internal/git"
	"loopsh/internal/paths"
	"loopsh/sandbox/internal/plan"
)

// A GitView is a line's private copy of a git folder. Package gitview makes them.
type GitView interface {
	// Mounts returns what shows the copy in place of the real folder.
	Mounts() []plan.Mount
	// Overlook has the line's git pass over tracked files of r.
	Overlook(r git.Repo, hidden []string) error
}

// gitViews are a line's views, by the real git folders.
type gitViews map[string]GitView

// around returns the view that holds path, or nil.
func (views gitViews) around(path string) GitView {
	for common, view := range views {
		if paths.Within(common, path) {
			return view
		}
	}
	return nil
}

// inView reports whether the line finds a view's file at path, and so cannot write the real one.
func (v *Survey) inView(path string) bool {
	if !v.Viewed {
		return false
	}
	return slices.ContainsFunc(v.gitDirs(), func(dir string) bool {
		inTree := func(top string) bool { return top != dir && paths.Within(dir, top) && paths.Within(top, path) }
		return paths.Within(dir, path) && !slices.ContainsFunc(v.Writable(), inTree)
	})
}

// openViews makes a view of each opened repository. A line that was granted a whole git folder gets the real one.
func (v *Survey) openViews(s Session) (gitViews, error) {
	if !v.Viewed {
		return nil, nil
	}
	var commons []string
	for _, r := range v.Opened {
		commons = append(commons, r.Common)
	}
	views := gitViews{}
	for _, common := range plan.Outermost(commons) {
		if slices.Contains(v.Granted(action.WriteAccess), common) || v.Hides(common) {
			continue
		}
		view, err := s.OpenView(common)
		if err != nil {
			return nil, err
		}
		views[common] = view
	}
	return views, nil
}

// withViews returns wanted with the views in place of what would show the real git folders. What stays
// is a working tree that lies in one, as in a bare repository, and what an Edit deny keeps read-only.
func (v *Survey) withViews(wanted []plan.Mount, views gitViews) []plan.Mount {
	wanted = slices.DeleteFunc(wanted, func(m plan.Mount) bool {
		denied := m.Kind == plan.Protected && v.ReadOnly.Covers(m.Path)
		return views.around(m.Path) != nil && v.inView(m.Path) && !denied
	})
	for _, view := range views {
		wanted = append(view.Mounts(), wanted...)
	}
	return wanted
}

// outsideViews returns v less its grants in the views, which those carry out themselves.
func (v *Survey) outsideViews(views gitViews) *Survey {
	outside := *v
	outside.Grants = slices.DeleteFunc(slices.Clone(v.Grants), func(grant action.Grant) bool {
		return views.around(grant.Path) != nil
	})
	return &outside
}

// borrowedObjects returns the folders of other repositories from which the workspace's takes objects.
func (v *Survey) borrowedObjects() []string {
	parts := v.repository()
	if len(parts) == 0 {
		return nil
	}
	const maxDepth = 6 // git's own
	var all []string
	level := []string{filepath.Join(parts[len(parts)-1], "objects")}
	for range maxDepth {
		var next []string
		for _, objects := range level {
			next = append(next, git.Alternates(objects)...)
		}
		// Where a line can write, it could point the way on to any other repository.
		level = keep(next, func(objects string) bool {
			return isRealFolder(filepath.Join(objects, "pack")) && !v.Places.AgentCanWrite(objects)
		})
		all = append(all, level...)
	}
	return all
}

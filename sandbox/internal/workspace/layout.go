package workspace

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"loopsh/gate/action"
	"loopsh/sandbox/internal/plan"
)

// A Session is what a session adds to the plan of a line.
type Session struct {
	// Dir is a folder for the copies of settings.
	Dir string
	// Mounts is set if the backend can show one folder in place of another.
	Mounts bool
	// Own are the folders that the sandbox has of its own, such as the private home and /tmp.
	Own []plan.Mount
	// FromTmp are the paths of the host's /tmp that are shown read-only.
	FromTmp    []string
	Protection Protection
	Indexes    *Indexes
	// Stage returns a folder that stands in for dir, and from which only the granted paths in dir are kept.
	Stage func(dir string, granted []string) (string, error)
	// OpenView returns a view of the git folder common. It is only called if the Survey is Viewed.
	OpenView func(common string) (GitView, error)
}

// A Layout is a line's plan, with what the line is missing because of it.
type Layout struct {
	plan.Plan
	// Unseen are tracked files with changes that git cannot show, as they are hidden.
	Unseen []string
	// Secrets are the workspace's secrets that are hidden because the line has a way out.
	Secrets []string
	// Unlisted are folders whose other entries are too many to show beside a granted file.
	Unlisted []string
	// Cleaned are the settings files that the line names, and from which credentials were left out.
	Cleaned []string
	// Dangling are the workspace's secrets that are symlinks to a file that the line does not see.
	Dangling []string
}

// Layout works out all that the line sees.
func (v *Survey) Layout(s Session) (Layout, error) {
	var l Layout
	settings, unclean, err := v.settings(s.Dir)
	if err != nil {
		return l, err
	}
	views, err := v.openViews(s)
	if err != nil {
		return l, err
	}
	protected, anchors := v.protected(s.Protection)
	readable := v.readable()
	// Of two mounts for one path, the later counts.
	wanted := slices.Concat(
		v.shown(s.FromTmp), plan.Mounts(plan.ReadOnly, v.borrowedObjects()...),
		readable, v.own(s.Own), v.wholeFolders(), settings,
		plan.Mounts(plan.Writable, keep(v.Writable(), mayExist)...),
		plan.Mounts(plan.Protected, slices.Concat(protected, keep(v.UnsavedPaths(), mayExist))...),
		plan.Mounts(plan.Writable, slices.Concat(s.Protection.Writable, v.writtenInPlace(), v.grantedWhole(s))...),
		s.Protection.Copies,
	)
	wanted = v.withViews(wanted, views)
	l.Plan = plan.Make(wanted, nil)
	wanted = slices.DeleteFunc(wanted, func(m plan.Mount) bool {
		// A mount needs a mount point, which loopsh does not make among the person's files.
		return (m.Kind.Lasts() || m.Kind == plan.Copy) && l.Parent(m).Kind.Real() && !mayExist(m.Path)
	})
	if s.Mounts {
		wanted, err = v.outsideViews(views).stageGrants(&l, wanted, s)
		if err != nil {
			return l, err
		}
	}

	masks := v.masks(&l, unclean, slices.Concat(v.personal(readable), v.outerTree(), s.FromTmp))
	wanted = append(wanted, masks...)
	if s.Mounts {
		configs, err := v.cleanGitSettings(&l, s.Dir)
		if err != nil {
			return l, err
		}
		wanted = append(wanted, configs...)
	}
	l.Plan = plan.Make(wanted, anchors)
	l.Cleaned, l.Dangling = v.cleaned(l.Plan), v.dangling(l.Plan)
	if s.Mounts {
		var copies []plan.Mount
		copies, l.Unseen, err = v.overlook(s, views, l.Plan)
		if len(copies) > 0 {
			l.Plan = plan.Make(append(wanted, copies...), anchors)
		}
	}
	l.Rules = plan.Rules{ReadOnly: v.ReadOnly, Hidden: v.Hidden, Except: v.Except}
	l.HostNetwork, l.Devices = v.HostNetwork(), v.Devices
	return l, err
}

// gitDirs returns the outermost folders of the opened repositories.
func (v *Survey) gitDirs() []string {
	var dirs []string
	for _, r := range v.Opened {
		dirs = append(dirs, r.Common, r.GitDir)
	}
	return plan.Outermost(dirs)
}

// writtenInPlace returns the git folders that the line writes itself, because no view can be mounted over them.
func (v *Survey) writtenInPlace() []string {
	if v.Viewed {
		return nil
	}
	return v.gitDirs()
}

// protected returns the paths to keep read-only, and those that only have their folders kept in place.
func (v *Survey) protected(p Protection) (files, symlinks []string) {
	for _, path := range mountable(slices.Concat(p.ReadOnly, v.aliases(p.ReadOnly))) {
		if isLink(path) {
			symlinks = append(symlinks, path)
		} else {
			files = append(files, path)
		}
	}
	return files, append(symlinks, p.Anchors...)
}

// grantedWhole returns the write grants that need no staging.
func (v *Survey) grantedWhole(s Session) []string {
	return keep(v.Granted(action.WriteAccess), func(path string) bool { return !s.Mounts || isRealFolder(path) })
}

// isRealFolder reports whether path is a folder, and not a symlink to one.
func isRealFolder(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.IsDir()
}

func keep(paths []string, wanted func(string) bool) []string {
	return slices.DeleteFunc(slices.Clone(paths), func(path string) bool { return !wanted(path) })
}

// Prepare makes the missing folders that need a mount or a rule: those in allowWrite, and the hooks of
// a repository that the line writes in place. A name with an extension is taken for a file's.
func (v *Survey) Prepare(enforcement Enforcement) {
	for _, path := range v.Places.AllowWrite {
		if slices.Contains(v.Openings, path) && !strings.Contains(filepath.Base(path)[1:], ".") {
			_ = os.MkdirAll(path, 0o755) // if this fails, so would the line's own attempt
		}
	}
	v.Viewed = enforcement == ByMounts
	if v.Viewed {
		return
	}
	for _, r := range v.Opened {
		_ = os.Mkdir(filepath.Join(r.Common, "hooks"), 0o755) // without it, new hooks are set aside afterwards
	}
}

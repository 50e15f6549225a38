package workspace

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"loopsh/internal/git"
	"loopsh/sandbox/internal/plan"
)

// Layout lays out the line's sandbox. The paths in frozen become read-only, the
// host's folders in borrowed are shown in /tmp, and blank is an empty file.
func (v *Survey) Layout(frozen, borrowed []string, blank string) plan.Layout {
	l := plan.Layout{HostNetwork: v.HostNetwork(), Frozen: v.ReadOnly, Unreadable: v.Hidden, Except: v.Except}
	l.Writable = keep(slices.Concat(v.Openings, v.gitDirs()), func(path string) bool {
		_, err := os.Lstat(path)
		return err == nil
	})
	v.show(&l, borrowed)
	parts := v.partlyHidden(&l)
	v.hide(&l, parts, borrowed, blank)
	v.freeze(&l, frozen)
	v.dropEmptied(&l)
	return l
}

// gitDirs returns the outermost folders of the opened repositories.
func (v *Survey) gitDirs() []string {
	var dirs []string
	for _, r := range v.Opened {
		dirs = append(dirs, r.Common, r.GitDir)
	}
	return plan.Outermost(dirs)
}

func (v *Survey) hide(l *plan.Layout, parts, borrowed []string, blank string) {
	lasting, screened := mountable(slices.Concat(v.credentials(), v.denied(), parts)), v.screened()
	others := slices.Concat(screened, v.aliases(slices.Concat(lasting, screened)), hostSockets(*l))
	for _, dir := range borrowed {
		for _, entry := range v.indexed(dir, socket) {
			others = append(others, entry.Path)
		}
	}
	l.Masks = v.masks(keep(slices.Concat(lasting, mountable(others)), func(path string) bool { return visible(*l, path) }), blank)
	// Under another name, a later line would not know these for what they are.
	masked := l.Masked()
	l.Anchors = keep(lasting, func(path string) bool { return slices.Contains(masked, path) })
}

func (v *Survey) freeze(l *plan.Layout, frozen []string) {
	masked, gitDirs := l.Masked(), v.gitDirs()
	frozen = keep(mountable(slices.Concat(frozen, v.aliases(frozen))), func(path string) bool {
		opened := slices.ContainsFunc(v.Opened, func(r git.Repo) bool { return path == r.GitDir || path == r.Common })
		return !opened && !plan.Under(masked, path)
	})
	// What is read-only around an opened repository does not hold inside it.
	inside := keep(frozen, func(path string) bool { return plan.Under(gitDirs, path) })
	for _, path := range slices.Concat(plan.Outermost(inside), plan.Outermost(frozen)) {
		if isLink(path) {
			l.Anchors = append(l.Anchors, path) // no mount can lie on a symlink, so it is checked afterwards
		} else {
			l.ReadOnly = append(l.ReadOnly, path)
		}
	}
}

func keep(paths []string, wanted func(string) bool) []string {
	return slices.DeleteFunc(slices.Clone(paths), func(path string) bool { return !wanted(path) })
}

// Prepare makes the missing folders that need a mount: those in allowWrite, and
// the hooks of an opened repository. A name with an extension is taken for a file's.
func (v *Survey) Prepare() {
	for _, path := range v.Places.AllowWrite {
		if slices.Contains(v.Openings, path) && !strings.Contains(filepath.Base(path)[1:], ".") {
			_ = os.MkdirAll(path, 0o755) // if this fails, so would the line's own attempt
		}
	}
	for _, r := range v.Opened {
		_ = os.Mkdir(filepath.Join(r.Common, "hooks"), 0o755)
	}
}

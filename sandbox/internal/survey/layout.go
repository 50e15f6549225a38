package survey

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"loopsh/gate/action"
	"loopsh/sandbox/internal/layout"
	"loopsh/sandbox/internal/repo"
)

// Layout lays out the line's sandbox. The paths in frozen become read-only, the
// host's folders in borrowed are shown in /tmp, and blank is an empty file.
func (v *Survey) Layout(frozen, borrowed []string, blank string) layout.Layout {
	l := layout.Layout{HostNetwork: v.HostNetwork(), Superuser: os.Geteuid() == 0, Frozen: v.ReadOnly, Unreadable: v.Hidden}
	var gitDirs []string
	for _, r := range v.Opened {
		gitDirs = append(gitDirs, r.Common)
		if !action.Within(r.Common, r.GitDir) {
			gitDirs = append(gitDirs, r.GitDir)
		}
	}
	l.Writable = slices.DeleteFunc(slices.Concat(v.Openings, gitDirs), func(path string) bool {
		_, err := os.Lstat(path)
		return err != nil
	})
	v.show(&l, borrowed)

	lasting := mountable(slices.Concat(v.credentials(), v.denied()))
	screened := v.screened()
	others := slices.Concat(screened, v.aliases(slices.Concat(lasting, screened)), hostSockets(l))
	for _, dir := range borrowed {
		for _, entry := range v.indexed(dir, socket) {
			others = append(others, entry.Path)
		}
	}
	for _, path := range slices.Concat(lasting, mountable(others)) {
		if visible(l, path) {
			v.hide(&l, path, blank)
		}
	}
	l.Masks = outermostMasks(l.Masks)
	masked := l.Masked()
	// Under another name, a later line would not know these for what they are.
	l.Anchors = slices.DeleteFunc(lasting, func(path string) bool { return !slices.Contains(masked, path) })

	frozen = mountable(slices.Concat(frozen, v.aliases(frozen)))
	frozen = slices.DeleteFunc(frozen, func(path string) bool {
		return slices.Contains(gitDirs, path) || layout.Under(masked, path) ||
			slices.ContainsFunc(v.Opened, func(r repo.Repo) bool { return path == r.GitDir })
	})
	inGit := func(path string) bool { return layout.Under(gitDirs, path) }
	// What is read-only around an opened repository does not hold inside it.
	inside := layout.Outermost(keep(frozen, inGit))
	for _, path := range append(inside, layout.Outermost(slices.DeleteFunc(frozen, inGit))...) {
		if isLink(path) {
			l.Anchors = append(l.Anchors, path) // no mount can lie on a symlink, so it is checked afterwards
		} else {
			l.ReadOnly = append(l.ReadOnly, path)
		}
	}
	return l
}

func keep(paths []string, wanted func(string) bool) []string {
	return slices.DeleteFunc(slices.Clone(paths), func(path string) bool { return !wanted(path) })
}

func outermostMasks(masks []layout.Mask) []layout.Mask {
	byPath := map[string]layout.Mask{}
	for _, mask := range masks {
		byPath[mask.Path] = mask
	}
	var outer []layout.Mask
	for _, path := range layout.Outermost(layout.Layout{Masks: masks}.Masked()) {
		outer = append(outer, byPath[path])
	}
	return outer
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

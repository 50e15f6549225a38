package workspace

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"loopsh/internal/git"
	"loopsh/internal/paths"
	"loopsh/sandbox/internal/plan"
)

// show adds to l what a line needs from the folders of which the sandbox has its own.
func (v *Survey) show(l *plan.Layout, borrowed []string) {
	files := slices.Concat(v.Places.Workspace(), v.Places.AllowWrite, v.Places.Own, borrowed,
		[]string{v.Places.Home, paths.Resolve("/etc/resolv.conf")})
	if r, ok := git.Around(v.Places.Root); ok {
		files = append(files, r.GitDir, r.Common)
	}
	for _, dir := range append([]string{"/run/current-system"}, v.SearchPath...) {
		if !plan.Covered(dir) {
			continue
		}
		files = append(files, paths.Resolve(dir))
		if link := firstLink(dir); paths.Within("/run", link) { // as NixOS and fnm have
			l.Links = append(l.Links, plan.Link{Path: link, Target: paths.Resolve(link)})
			files = append(files, paths.Resolve(link))
		}
	}
	l.Shown = plan.Outermost(slices.DeleteFunc(files, func(path string) bool {
		if !plan.Covered(path) || v.Open(path) || paths.Within(v.Places.State, path) {
			return true
		}
		info, err := os.Lstat(path)
		return err != nil || (!info.IsDir() && !info.Mode().IsRegular())
	}))
	slices.SortFunc(l.Links, func(a, b plan.Link) int { return strings.Compare(a.Path, b.Path) })
	l.Links = slices.DeleteFunc(slices.Compact(l.Links), func(link plan.Link) bool { return visible(*l, link.Path) })
}

// firstLink returns the topmost symlink on the way to path, if there is one.
func firstLink(path string) string {
	if path == "/" {
		return ""
	}
	if link := firstLink(filepath.Dir(path)); link != "" || !isLink(path) {
		return link
	}
	return path
}

// visible reports whether the host's path can be seen in l, unless it is masked.
func visible(l plan.Layout, path string) bool {
	return !plan.Covered(path) || plan.Under(l.Shown, path) || plan.Under(l.Writable, path)
}

// hostSockets returns the sockets that processes on the host's network have bound to a path.
func hostSockets(l plan.Layout) []string {
	table, _ := os.ReadFile("/proc/net/unix") // Seatbelt needs no list
	var paths []string
	for row := range strings.Lines(string(table)) {
		if _, name, ok := strings.Cut(strings.TrimSuffix(row, "\n"), " /"); ok && visible(l, "/"+name) {
			paths = append(paths, "/"+name)
		}
	}
	slices.Sort(paths)
	return slices.DeleteFunc(followed(slices.Compact(paths)), func(path string) bool {
		info, err := os.Lstat(path)
		return err != nil || info.Mode().Type() != fs.ModeSocket
	})
}

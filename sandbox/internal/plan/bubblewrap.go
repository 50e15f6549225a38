package plan

import (
	"path/filepath"
	"slices"
	"strings"
)

// Bubblewrap returns the options that build l. Each line gets a user namespace
// of its own, or it could reach a sibling's mounts through /proc. All options
// are in bubblewrap 0.6. /proc and the other namespaces are the launcher's to add.
func (l Layout) Bubblewrap() []string {
	args := []string{"--unshare-user", "--cap-drop", "ALL", "--chdir", "/", "--ro-bind", "/", "/"}
	// A mount point cannot be renamed even when later mounts lie over it. Were
	// the pins on top, a file could not be renamed across one. Any mount will
	// do, and a tmpfs is the one for which bubblewrap does not read the mount table.
	pins := l.pins()
	for _, dir := range l.Scaffold() {
		pins = append(pins, filepath.Join(l.Tmp, strings.TrimPrefix(dir, "/tmp")))
	}
	for _, dir := range slices.Backward(pins) {
		args = append(args, "--tmpfs", dir)
	}
	args = append(args, "--dev", "/dev", "--tmpfs", "/run", "--bind", l.Tmp, "/tmp")
	if l.Cache != "" {
		args = append(args, "--bind", l.Cache, CacheMount)
	}
	if l.ShimDir != "" {
		args = append(args, "--ro-bind", l.ShimDir, ShimMount)
	}
	for _, path := range sorted(slices.Concat(l.Shown, l.Writable, l.ReadOnly, l.Emptied)) {
		switch {
		case slices.Contains(l.Emptied, path):
			args = append(args, "--tmpfs", path)
		case l.opens(path):
			args = append(args, "--bind", path, path)
		default:
			args = append(args, "--ro-bind", path, path)
		}
	}
	for _, link := range l.Links {
		args = append(args, "--symlink", link.Target, link.Path)
	}
	for _, dir := range l.Emptied {
		args = append(args, "--remount-ro", dir)
	}
	for _, standIn := range l.StandIns {
		args = append(args, "--ro-bind", standIn.Target, standIn.Path)
	}
	for _, mask := range l.Masks {
		args = append(args, mask.bubblewrap()...)
	}
	return args
}

// opens reports whether path is listed as writable and not as read-only too.
func (l Layout) opens(path string) bool {
	return slices.Contains(l.Writable, path) && !slices.Contains(l.ReadOnly, path)
}

func (m Mask) bubblewrap() []string {
	switch m.Look {
	case LockedFolder:
		// A line that unlocks it gets an empty folder of its own. To forbid that would double the cost.
		return []string{"--perms", "000", "--tmpfs", m.Path}
	case BlankFile:
		return []string{"--ro-bind", m.Source, m.Path}
	case BlankFolder:
		return []string{"--tmpfs", m.Path, "--remount-ro", m.Path}
	case BlankDevice:
		return []string{"--dev-bind", "/dev/null", m.Path}
	default:
		// This mount forbids devices, so opening the file fails.
		return []string{"--ro-bind", "/dev/null", m.Path}
	}
}

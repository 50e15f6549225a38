package backend

import (
	"cmp"
	"slices"

	"loopsh/sandbox/internal/plan"
)

// bubblewrapOptions returns the options that build p, all of which are in bubblewrap 0.6.
// proc are the options that make /proc.
func bubblewrapOptions(p plan.Plan, proc []string) []string {
	pins := map[string][]string{}
	for _, dir := range slices.Backward(p.Pins) {
		parent := p.At(dir).Path
		pins[parent] = append(pins[parent], "--tmpfs", dir)
	}
	options := []string{"--unshare-user", "--cap-drop", "ALL", "--chdir", "/"}
	for _, m := range p.Mounts {
		mount := mountOptions(m)
		if m.Kind == plan.Proc {
			mount = proc
		}
		if m.Kind == plan.Symlink && p.Parent(m).Kind.Lasts() {
			continue // it has been made with the mount points
		}
		options = append(options, mount...)
		// A mount point cannot be renamed even when a later mount lies over it. So the pins go beneath
		// a second copy of their mount. Were they on top, a file could not be renamed across one.
		if under := pins[m.Path]; under != nil {
			options = slices.Concat(options, under, mount)
		}
	}
	if p.At("/").Kind == plan.Absent {
		options = append(options, "--remount-ro", "/") // bubblewrap's own empty folder
	}
	return options
}

func mountOptions(m plan.Mount) []string {
	source := cmp.Or(m.Source, m.Path)
	switch m.Kind {
	case plan.ReadOnly, plan.Protected, plan.Copy, plan.Borrowed:
		return []string{"--ro-bind", source, m.Path}
	case plan.Writable, plan.Cache, plan.Private, plan.Staged, plan.GitView, plan.Duplicate:
		return []string{"--bind", source, m.Path}
	case plan.Device:
		return []string{"--dev-bind", source, m.Path}
	case plan.Symlink:
		return []string{"--symlink", source, m.Path}
	case plan.Scratch:
		return []string{"--tmpfs", m.Path}
	case plan.Dev:
		return []string{"--dev", m.Path}
	case plan.HiddenFolder:
		return []string{"--perms", "000", "--tmpfs", m.Path, "--remount-ro", m.Path}
	case plan.SkippedFolder:
		return []string{"--tmpfs", m.Path, "--remount-ro", m.Path}
	case plan.SkippedFile:
		return []string{"--dev-bind", "/dev/null", m.Path}
	default:
		// This mount forbids devices, so opening the file fails.
		return []string{"--ro-bind", "/dev/null", m.Path}
	}
}

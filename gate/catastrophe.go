package gate

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"loopsh/gate/action"
	"loopsh/gate/effects"
	"loopsh/gate/effects/program"
	"loopsh/internal/paths"
)

// catastrophic denies what no mode or rule may allow.
func catastrophic(a *analysis) *outcome {
	for _, f := range a.files {
		if damage := irreparableDamage(a.places, f); damage != "" && !f.Unknown {
			const hint = "no mode or rule allows this; name the exact files that you mean"
			return deny(action.ByPolicy, "the line "+damage, hint)
		}
	}
	if a.fx.ForkBomb {
		const hint = "no mode or rule allows a function that starts copies of itself"
		return deny(action.ByPolicy, "the line is a fork bomb", hint)
	}
	const hint = "only the user may do this, in a terminal of their own"
	if a.fx.ControlVariable != "" {
		return deny(action.ByPolicy, "the line changes "+a.fx.ControlVariable+", one of loopsh's own controls", hint)
	}
	for _, cmd := range a.commands {
		if cmd.ControlsLoopsh {
			return deny(action.ByPolicy, abbreviate(cmd.Words)+" operates loopsh's own controls", hint)
		}
	}
	return nil
}

// damageIfEmpty says how a path that run time decides could be catastrophic, or returns "".
func damageIfEmpty(a *analysis) string {
	for _, f := range a.files {
		if !f.Unknown {
			continue
		}
		if damage := irreparableDamage(a.places, f); damage != "" {
			return "if a variable is empty, the line " + damage
		}
	}
	return ""
}

// irreparableDamage says how an access destroys a disk, a home folder or the system, or returns "".
// For an unknown file it goes by the likeliest path.
func irreparableDamage(places paths.Places, f effects.File) string {
	if f.Access == program.Write && isDisk(f.Path) {
		return "writes to the disk " + f.Path
	}
	if !f.Tree || f.Filter.Narrowed || f.Filter.Tracked || (f.Access != program.Delete && f.Access != program.Chmod) {
		return ""
	}
	verb := "deletes "
	if f.Access == program.Chmod {
		verb = "changes the mode or owner of "
	}
	for _, path := range []string{f.WholeDir, f.Path} {
		holdsHome := paths.Within(path, places.Home)
		isSystem := slices.Contains(paths.SystemFolders, path) && !places.Writable(path)
		isAnyHome := filepath.Dir(path) == "/home" || filepath.Dir(path) == "/Users"
		switch {
		case path == places.Home:
			return verb + "everything in the home folder"
		case isSystem, isAnyHome, holdsHome && !places.InTmp(path):
			return verb + "everything in " + path
		case holdsHome:
			return verb + "everything in " + path + ", which holds the home folder"
		}
	}
	return ""
}

// diskPrefixes are how the names of disk and memory devices begin, under /dev.
var diskPrefixes = []string{
	"sd", "hd", "vd", "xvd", "nvme", "mmcblk", "md", "dm-", "mapper/", "disk", "rdisk", "ada", "da0", "nvd",
	"loop", "nbd", "mem", "kmem",
}

func isDisk(path string) bool {
	name, inDev := strings.CutPrefix(path, "/dev/")
	if inDev && slices.ContainsFunc(diskPrefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) }) {
		return true
	}
	info, err := os.Stat(path)
	return err == nil && info.Mode().Type() == fs.ModeDevice
}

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

// systemFolders are those that the system cannot lose, other than the root and home's parents.
var systemFolders = []string{
	"/bin", "/boot", "/dev", "/etc", "/home", "/lib", "/lib32", "/lib64", "/media", "/mnt", "/nix", "/opt", "/proc", "/root", "/run",
	"/sbin", "/snap", "/srv", "/sys", "/usr", "/var", "/usr/bin", "/usr/sbin", "/usr/lib", "/usr/lib64", "/usr/libexec", "/usr/local",
	"/usr/local/bin", "/usr/local/sbin", "/usr/local/lib", "/usr/share", "/usr/include", "/var/lib", "/nix/store",
	"/Applications", "/Library", "/System", "/Users", "/Volumes", "/private", "/private/etc", "/private/var",
}

// diskNames are how the devices for disks begin, under /dev.
var diskNames = []string{"sd", "hd", "vd", "xvd", "nvme", "mmcblk", "md", "dm-", "mapper/", "disk", "rdisk", "ada", "da0", "nvd", "loop", "nbd", "mem", "kmem"}

// catastrophic is step 3.
func (c *trial) catastrophic() *ruling {
	deny := func(reason, hint string) *ruling {
		return &ruling{decision: action.Deny, stage: action.ByPolicy, reason: reason, hint: hint}
	}
	const (
		narrower = "no mode or rule allows this; name the exact files that you mean"
		askUser  = "only the user may do this, in a terminal of their own"
	)
	for _, f := range c.files {
		if ruin := c.ruinous(f); ruin != "" && !f.Unknown {
			return deny("the line "+ruin, narrower)
		}
	}
	if c.fx.ForkBomb {
		return deny("the line is a fork bomb", "no mode or rule allows a function that starts copies of itself")
	}
	if c.fx.Control != "" {
		return deny("the line changes "+c.fx.Control+", one of loopsh's own controls", askUser)
	}
	for _, cmd := range c.commands {
		if cmd.Controls {
			return deny(brief(cmd.Words)+" operates loopsh's own controls", askUser)
		}
	}
	return nil
}

// ruinous says what an access destroys beyond repair, or returns "". For an unknown file it goes by the likeliest path.
func (c *trial) ruinous(f effects.File) string {
	if f.Access == program.Write && disk(f.Path) {
		return "writes to the disk " + f.Path
	}
	if !f.Tree || f.Filter.Narrowed || f.Filter.Tracked || (f.Access != program.Delete && f.Access != program.Chmod) {
		return ""
	}
	verb := "deletes "
	if f.Access == program.Chmod {
		verb = "changes the mode or owner of "
	}
	for _, path := range []string{f.Sweeps, f.Path} {
		switch {
		case path == c.places.Home:
			return verb + "everything in the home folder"
		case paths.Within(path, c.places.Home) && !c.places.InTmp(path), slices.Contains(systemFolders, path) && !c.places.Writable(path),
			filepath.Dir(path) == "/home", filepath.Dir(path) == "/Users":
			return verb + "everything in " + path
		case paths.Within(path, c.places.Home):
			return verb + "everything in " + path + ", which holds the home folder"
		}
	}
	return ""
}

func disk(path string) bool {
	name, ok := strings.CutPrefix(path, "/dev/")
	if ok && slices.ContainsFunc(diskNames, func(start string) bool { return strings.HasPrefix(name, start) }) {
		return true
	}
	info, err := os.Stat(path)
	return err == nil && info.Mode().Type() == fs.ModeDevice
}

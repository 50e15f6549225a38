package plan

import (
	"slices"

	"loopsh/gate/action"
	"loopsh/internal/paths"
)

// Policy has the fields of sandbox.Policy, which documents them and converts to it.
type Policy struct {
	Needs              action.Needs
	Reach              action.Reach
	Grants             []action.Grant
	Readable           paths.Globs
	Devices            []action.Device
	ToPerson           bool
	Hidden             paths.Globs
	Except             paths.Exceptions
	ReadOnly, Ordinary paths.Globs
	Network            bool
	Domains            action.Domains
	LocalPorts         []uint16
	KeepEnv            []string
	ShimDir            string
}

// A Line is a Policy with the circumstances in which it applies.
type Line struct {
	Policy
	Places paths.Places
	// Dir is where the line starts, with symlinks resolved.
	Dir string
	// SearchPath holds the folders of its PATH.
	SearchPath []string
	// Env is its environment, less the secrets.
	Env []string
}

// HostNetwork reports whether a confined line is on the host's network.
func (p Policy) HostNetwork() bool { return p.Network || p.Needs.Has(action.Network) }

// Proxied reports whether a confined line goes through the filtering proxy.
func (p Policy) Proxied() bool { return !p.HostNetwork() && len(p.Domains) > 0 }

// Hides reports whether a Read deny or denyRead holds for path.
func (p Policy) Hides(path string) bool {
	return slices.ContainsFunc(p.Hidden, func(glob paths.Glob) bool {
		return glob.Covers(path) && !p.Except[glob].Covers(path)
	})
}

// Revealed reports whether path stays readable although it is sensitive.
func (p Policy) Revealed(path string) bool {
	for _, revealed := range p.Reach.VisibleSecrets {
		if paths.Within(revealed, path) {
			return true
		}
	}
	return p.Ordinary.Covers(path)
}

// Writable returns what a confined line may write, if it exists.
func (l Line) Writable() []string {
	var open []string
	for _, path := range l.Places.WritableFolders() {
		if !l.Reach.ReadOnly && !l.ReadOnly.Covers(path) && !l.Places.Protected(path) {
			open = append(open, path)
		}
	}
	return open
}

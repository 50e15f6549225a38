package plan

import (
	"slices"

	"loopsh/gate/action"
	"loopsh/internal/paths"
)

// A Policy is what one line may do.
type Policy struct {
	// Needs widens the sandbox. With Host the line runs unconfined.
	Needs action.Needs
	Reach action.Reach
	// Grants are the paths that were approved for this line.
	Grants []action.Grant
	// Readable is what allowRead and Read allow rules show. A credential store in it stays hidden.
	Readable paths.Globs
	// Devices are the kinds of hardware that the line can use.
	Devices []action.Device
	// ToPerson is set if the output goes to the person, and so is not masked.
	ToPerson bool
	// Hidden is what Read denies and denyRead name.
	Hidden paths.Globs
	// Except is what allowRead takes out of each pattern in Hidden.
	Except paths.Exceptions
	// ReadOnly is what Edit denies and denyWrite name.
	ReadOnly paths.Globs
	// Unsaved are the files and folders that undo has no copy of. The line can only read them.
	Unsaved []Unsaved
	// Ordinary are sensitive or credential paths that need not be hidden. Hidden
	// wins over it, and loopsh's state is always hidden.
	Ordinary paths.Globs
	// Network gives every line the host's network.
	Network bool
	// Domains can be reached through a proxy by a line that has no network.
	Domains action.Domains
	// ReadsPackages is set if allowReads lets a line that visibly fetches packages do so. Only hints depend on it.
	ReadsPackages bool
	// LocalPorts are the ports of the host's loopback that a line can reach.
	LocalPorts []uint16
	// KeepEnv names secret-looking variables that the line still gets. A name may hold a *.
	KeepEnv []string
	// ShimDir is a folder of the caller's, which may be in loopsh's state. The line can
	// read it and connect to the sockets in it, and cannot change it.
	ShimDir string
}

// An Unsaved is a file that undo has no copy of, or a folder with such files in it.
type Unsaved struct {
	Path string
	// Why names one of those files, and says why it has no copy.
	Why string
}

// UnsavedPaths returns the Path of each of Unsaved.
func (p Policy) UnsavedPaths() (unsaved []string) {
	for _, u := range p.Unsaved {
		unsaved = append(unsaved, u.Path)
	}
	return unsaved
}

// A Line is a Policy with the circumstances in which it applies.
type Line struct {
	Policy
	Places paths.Places
	// Dir is where the line starts, with symlinks resolved.
	Dir string
	// Terminal is the device of the terminal that it runs on, if there is one.
	Terminal string
	// Env is its environment, less the secrets.
	Env []string
	// HasRemote is set if it has a grant at the proxy, and OnlyDownloads if that is for packages alone.
	HasRemote, OnlyDownloads bool
	// Downloads are the package managers in that grant.
	Downloads []action.PackageManager
}

// HostNetwork reports whether a confined line is on the host's network.
func (p Policy) HostNetwork() bool { return p.Network || p.Needs.Has(action.Network) }

// Proxied reports whether a confined line goes through the proxy.
func (l Line) Proxied() bool { return l.HasRemote || (!l.HostNetwork() && len(l.Domains) > 0) }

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

// Privileged reports whether a line was approved for more than the network: a path, the repository,
// a remote or secrets.
func (p Policy) Privileged() bool {
	secrets := len(p.Reach.VisibleSecrets) > 0 || p.Needs.Has(action.Secrets)
	return len(p.Grants) > 0 || p.Needs.Has(action.Repo|action.Remote) || secrets
}

// Writable returns what a confined line may write with no grant, if it exists.
func (l Line) Writable() []string {
	var open []string
	for _, path := range l.Places.WritableFolders() {
		if !l.Reach.ReadOnly && !l.ReadOnly.Covers(path) && !l.Places.Protected(path) {
			open = append(open, path)
		}
	}
	return open
}

// Granted returns the paths that were granted with that access. No grant opens what a deny names, or loopsh's state.
func (l Line) Granted(access action.Access) []string {
	var granted []string
	for _, grant := range l.Grants {
		denied := l.Hides(grant.Path) || (access == action.WriteAccess && l.ReadOnly.Covers(grant.Path))
		if grant.Access == access && !denied && !paths.Within(l.Places.State, grant.Path) {
			granted = append(granted, grant.Path)
		}
	}
	return granted
}

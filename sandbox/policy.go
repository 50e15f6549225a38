package sandbox

import (
	"loopsh/gate/action"
	"loopsh/internal/paths"
	"loopsh/sandbox/internal/backend"
	"loopsh/sandbox/internal/plan"
)

// A Policy is what one line may do.
type Policy struct {
	// Needs widens the sandbox. With Host the line runs unconfined, but still
	// finds the files of the session's /tmp that it names.
	Needs action.Needs
	Reach action.Reach
	// Grants are the paths that were approved for this line.
	Grants []action.Grant
	// Readable is what allowRead and Read allow rules show. It never includes a credential store.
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
	// Ordinary are sensitive or credential paths that need not be hidden. Hidden
	// wins over it, and loopsh's state is always hidden.
	Ordinary paths.Globs
	// Network gives every line the host's network.
	Network bool
	// Domains can be reached through a proxy by a line that has no network.
	Domains action.Domains
	// LocalPorts are the ports of the host's loopback that a line can reach.
	LocalPorts []uint16
	// KeepEnv names secret-looking variables that the line still gets. A name may hold a *.
	KeepEnv []string
	// ShimDir is a folder of the caller's, which may be in loopsh's state. The line can
	// read it and connect to the sockets in it, and cannot change it.
	ShimDir string
}

// ShimDirInside returns the path at which the line finds ShimDir.
func (p Policy) ShimDirInside() string {
	if backend.Seatbelt || p.Needs.Has(action.Host) {
		return p.ShimDir
	}
	return plan.ShimMount
}

// A Command is a call of bash. Its stdin, stdout and stderr are this process's own.
type Command struct {
	// Path is bash's absolute path.
	Path string
	// Args is the whole argument list, from argv[0] on, and Env the whole environment.
	Args, Env []string
	Dir       string
}

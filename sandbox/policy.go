package sandbox

import (
	"loopsh/gate/action"
	"loopsh/sandbox/egress"
	"loopsh/sandbox/internal/plan"
)

// A Policy is what one line may do. Its zero value is the default: the workspace, and nothing else.
type Policy = plan.Policy

// An Unsaved is a path that a line can only read, since undo has no copy of it.
type Unsaved = plan.Unsaved

// ShimDirInside returns the path at which a line under p finds p.ShimDir.
func (s *Sandbox) ShimDirInside(p Policy) string {
	if !s.daemon.Status.Mounts || p.Needs.Has(action.Host) {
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
	// Proxy is for a confined line that goes through the proxy. It does so if it has a grant here, or has domains.
	Proxy egress.Access
}

// Package daemon is the process that looks after a session from outside the
// sandbox, and the calls that lines make to it.
//
// The daemon plans each line, and builds or reuses its sandbox. It owns the backend, the gateway,
// the session's /tmp and the guard on the workspace. It ends when the session's owners have, and
// clears up. It grants whatever it is asked for, so its socket lies in loopsh's state, which no line can see.
package daemon

import (
	"time"

	"loopsh/internal/paths"
	"loopsh/internal/secrets"
	"loopsh/sandbox/internal/backend"
	"loopsh/sandbox/internal/fsmonitor"
	"loopsh/sandbox/internal/plan"
	"loopsh/sandbox/internal/supervise"
)

// version changes when an older peer would misread a message, since a daemon outlives an upgrade.
const version = 4

// A Session tells which daemon is meant, and who is calling.
type Session struct {
	Dir    string
	Owner  int
	Places paths.Places
	Tools  backend.Tools
	// GitEnv is the caller's git.ConfigEnv. The daemon has no environment of its own.
	GitEnv []string
}

// A greeting opens a connection, and is answered by a Status. Requests follow.
type greeting struct {
	Version int
	Session Session
}

// A Status is the state of a session's sandbox.
type Status struct {
	// Trouble is why nothing can be confined. Degraded is why the sandbox offers less than it could.
	Trouble, Degraded *backend.Unavailable
	// Mounts and Holder are the backend's Features.
	Mounts bool
	Holder int
	// Swept is set if something has been set aside that no line has reported yet.
	Swept bool
}

// A request has one of its fields set.
type request struct {
	// Begin is answered by the line's lifeline, if it has one, and then by a Start.
	Begin *beginning
	// Proxy is answered by a socket for egress.Open, if there is one, and then by why there is none.
	Proxy bool
	// End is answered by an Aftermath.
	End *ending
	// Plan is answered by the plan of the latest line.
	Plan bool
	// Changes is answered by an fsmonitor.Answer.
	Changes *fsmonitor.Query
}

type beginning struct {
	Line   plan.Line
	Caller supervise.Inherited
}

// A Start is what the caller needs to run a line.
type Start struct {
	// Trouble is why the line cannot be confined.
	Trouble *backend.Unavailable
	// Patience is for supervise.Spec.
	Patience time.Duration
	// TempDir is where the line finds the session's /tmp.
	TempDir string
	// Env replaces the line's environment, if it is not nil.
	Env []string
	// Secrets are to be masked in the line's output.
	Secrets []secrets.Value
	// Views are the folders of the line's views of repositories. Each exists until it has been applied.
	Views []string
	// Alone is set if the session has no other line under way, and no confined job.
	Alone bool
}

type ending struct {
	// Ran is false if the line did not start.
	Ran bool
	// Jobs is set if processes of the line may live on, in the process group Group.
	Jobs  bool
	Group int
}

// An Aftermath is what the daemon saw of a line.
type Aftermath struct {
	Notes []string
	// Incomplete is set if some of the line's work on a repository was not applied. A note says why.
	Incomplete bool
}

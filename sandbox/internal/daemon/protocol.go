// Package daemon is the process that looks after a session from outside the
// sandbox, and the calls that lines make to it.
//
// The keeper owns the holder, the gateway, the session's /tmp and the watch on
// the workspace. It ends when the session's owners have, and clears up. It runs
// no command, and its socket lies in loopsh's state, which no line can see.
package daemon

import (
	"loopsh/internal/paths"
	"loopsh/sandbox/egress"
	"loopsh/sandbox/internal/backend"
	"loopsh/sandbox/internal/plan"
)

// version changes when an older peer would misread a message, since a keeper outlives an upgrade.
const version = 1

// A Session tells which keeper is meant, and who is calling.
type Session struct {
	Dir    string
	Owner  int
	Places paths.Places
	Tools  backend.Tools
	// GitEnv is the caller's git.ConfigEnv. The keeper has no environment of its own.
	GitEnv []string
}

// A request is answered by a Plan. If it has a Line, an ending and an Aftermath follow.
type request struct {
	Version int
	Session Session
	Line    *plan.Line
}

// A Plan says how to run a line.
type Plan struct {
	// Trouble is why nothing can be confined. Degraded is why there is no holder.
	Trouble, Degraded *backend.Trouble
	Holder            int
	Layout            plan.Layout
	// Proxy is the filtering proxy's URL, if the line is to use the session's.
	Proxy string
	// Zombies is set if nothing here reaps orphans, so a line must wait for its sandbox to be taken down.
	Zombies bool
	// Swept is set if something has been set aside that no line has reported yet.
	Swept bool
	// Unseen are tracked files with changes that git cannot show, as they are hidden.
	Unseen []string
}

type ending struct {
	// Jobs is set if processes of the line may live on, in the process group Group.
	Jobs  bool
	Group int
}

// An Aftermath is what the keeper saw of a line.
type Aftermath struct {
	Notes   []string
	Refusal *egress.Refusal
}

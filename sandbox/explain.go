package sandbox

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"loopsh/gate/action"
	"loopsh/internal/paths"
	"loopsh/sandbox/egress"
	"loopsh/sandbox/internal/daemon"
	"loopsh/sandbox/internal/supervise"
)

// generalHint is for a failure whose error could not be seen. It leaves out the limits that needs have lifted.
func generalHint(needs action.Needs) hint {
	var limits, wanted []string
	if !needs.Has(action.Network) {
		limits, wanted = append(limits, "has no network"), append(wanted, "LOOPSH_NEEDS=network")
	}
	if !needs.Has(action.Repo) {
		limits, wanted = append(limits, "keeps .git read-only"), append(wanted, "LOOPSH_NEEDS=repo")
	}
	const start = "the line ran in the sandbox, which "
	const rest = "shows little outside the workspace; if that is why it failed, name the path that it needs in the line"
	if len(limits) == 0 {
		return start + rest
	}
	return hint(start + strings.Join(limits, ", ") + " and " + rest +
		", or put " + strings.Join(wanted, " or ") + " in front of it")
}

// A baseline is the state of the session just before a line.
type baseline struct {
	time time.Time
	// unsent is countUnsent for the session's network, if counted is set.
	unsent  int
	counted bool
	// alone is set if the session has no other line or job.
	alone bool
}

func (r *run) takeBaseline(start daemon.Start) baseline {
	b := baseline{time: time.Now(), alone: start.Alone}
	if holder := r.daemon.Status.Holder; holder != 0 && !r.line.Reach.ReadOnly && !r.line.HostNetwork() {
		b.unsent, b.counted = countUnsent(holder)
	}
	return b
}

func (r *run) attemptSince(before baseline) attempt {
	if r.line.Reach.ReadOnly || r.line.HostNetwork() {
		return attemptNone
	}
	unsent, counted := countUnsent(r.daemon.Status.Holder)
	switch {
	case !counted || !before.counted:
		return attemptUnknown
	case unsent == before.unsent:
		return attemptNone
	case before.alone:
		return attemptByLine
	}
	return attemptByAny
}

// explain returns what the sandbox had to do with the errors of a line, whether or not that failed.
func (r *run) explain(result Result, outcome supervise.Outcome, before baseline) hint {
	if result.Signal != 0 {
		return ""
	}
	e := evidence{
		line: r.line, command: strings.Join(r.command.Args, " "), failed: result.Code != 0,
		notes: result.Notes, callerEnv: r.command.Env, withheld: r.withheld, refusal: r.refusal,
		mounts:    r.daemon.Status.Mounts,
		plan:      sync.OnceValue(r.daemon.Plan),
		attempt:   sync.OnceValue(func() attempt { return r.attemptSince(before) }),
		hostPorts: sync.OnceValue(r.hostPorts),
		gpus:      sync.OnceValue(paths.GPUs),
	}
	e.findMessages(string(outcome.Output), before.time)
	found := e.hint()
	if found != "" || !e.failed || r.line.Reach.ReadOnly {
		return found
	}
	// Many programs look for updates or send statistics, and do without. So this is said only once for each.
	programs := slices.Concat(r.line.Reach.Programs, r.line.Reach.Reads) // a script is among the reads
	if e.attempt() == attemptByLine && r.firstTime("network", programs...) {
		return "the line tried to connect, but " + e.noNetwork("if that is why it failed, ")
	}
	if !outcome.Observed && r.firstTime("general") {
		return generalHint(r.line.Needs)
	}
	return ""
}

// hostPorts returns the ports that are open on the host, less those that lead into the session.
func (r *run) hostPorts() []uint16 {
	own, all := egress.Listening(r.daemon.Status.Holder), egress.Listening(os.Getpid())
	return slices.DeleteFunc(all, func(port uint16) bool { return slices.Contains(own, port) })
}

// firstTime reports whether the session has not yet had a hint on this topic, with these details.
func (r *run) firstTime(topic string, details ...string) bool {
	name := fmt.Sprintf("hinted-%s-%.6x", topic, sha256.Sum256([]byte(strings.Join(details, "\x00"))))
	return os.Mkdir(filepath.Join(r.daemon.Folder(), name), 0o700) == nil
}

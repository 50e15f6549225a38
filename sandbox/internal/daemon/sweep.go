package daemon

import (
	"slices"

	"loopsh/gate/action"
	"loopsh/internal/process"
)

// sessionJobs shows a session's confined processes to its guard.
type sessionJobs struct{ *confinement }

func (j sessionJobs) Idle() bool { return j.idle() }
func (j sessionJobs) Kill()      { j.release() }

func (j sessionJobs) Proc() string {
	if j.holder == nil {
		return ""
	}
	return j.holder.Proc()
}

func (j sessionJobs) PIDs() []int {
	return slices.DeleteFunc(process.List(j.Proc()), func(pid int) bool { return pid == 1 })
}

func (k *keeper) unmark() {
	if !slices.ContainsFunc(k.running, func(l *line) bool { return l.Needs.Has(action.Repo) && !l.unconfined() }) {
		k.indexes.Unmark()
	}
}

// attend does what cannot wait for the next line.
func (k *keeper) attend() {
	if k.guard != nil {
		k.guard.Tick()
		k.tmp.Tick()
	}
	k.hostGroups = slices.DeleteFunc(k.hostGroups, ended) // before another process can get the number
	k.publish()
	k.unmark()
}

package backend

import (
	"os"
	"slices"
	"syscall"

	"loopsh/internal/process"
	"loopsh/sandbox/egress"
	"loopsh/sandbox/internal/ipc"
	"loopsh/sandbox/internal/plan"
	"loopsh/sandbox/internal/supervise"
)

// seatbelt is the Backend of macOS, which has no namespaces.
type seatbelt struct {
	program string
	// groups are the process groups of jobs.
	groups []int
}

func (b *seatbelt) Features() Features { return Features{Network: egress.Host{}} }

func (b *seatbelt) Start(p plan.Plan, caller supervise.Inherited) (*Sandbox, error) {
	c := newChild()
	self, err := os.Executable()
	if err == nil {
		err = c.start(slices.Concat(
			[]string{b.program}, seatbeltOptions(p, self), []string{self}, ipc.Confine.Args(ipc.FirstExtra)))
	}
	if err != nil {
		return nil, c.failure(err)
	}
	return &Sandbox{Reusable: true, child: c, setup: supervise.Setup{Inherited: caller}}, nil
}

func (b *seatbelt) Alive() bool { return true }

func (b *seatbelt) Adopt(group int) { b.groups = append(b.groups, group) }

func (b *seatbelt) PIDs() []int { return nil }

func (b *seatbelt) Idle() bool {
	b.groups = slices.DeleteFunc(b.groups, func(group int) bool { return process.Gone(-group) })
	return len(b.groups) == 0
}

func (b *seatbelt) Close() {
	if b.Idle() {
		return
	}
	for _, group := range b.groups {
		_ = syscall.Kill(-group, syscall.SIGKILL)
	}
}

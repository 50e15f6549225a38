package backend

import (
	"errors"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"

	"loopsh/internal/process"
	"loopsh/sandbox/egress"
	"loopsh/sandbox/internal/ipc"
	"loopsh/sandbox/internal/plan"
	"loopsh/sandbox/internal/supervise"
)

// bubblewrap is the Backend of Linux. Each sandbox has a user and a mount namespace of its own,
// or a line could reach another's mounts through /proc. The other namespaces are the holder's.
type bubblewrap struct {
	tools Tools
	// holder is nil where degraded says why. Each sandbox then has all of its namespaces to itself.
	holder   *holder
	degraded *Unavailable
	// sandboxes are those that may still be running.
	sandboxes []*Sandbox
}

func openBubblewrap(tools Tools, sharedMemory string) (Backend, error) {
	const effect = ", so each line gets a fresh sandbox and its background jobs end with it"
	alone := &bubblewrap{tools: tools}
	alone.degraded = &Unavailable{"nsenter is not installed" + effect, "install util-linux"}
	// Doing without a holder lasts for the whole session, so one killed process must not decide it.
	for attempt := 0; tools.Nsenter != "" && attempt < 3; attempt++ {
		h, err := startHolder(tools, sharedMemory)
		if err != nil {
			return nil, err
		}
		b := &bubblewrap{tools: tools, holder: h}
		trouble, failed := errors.AsType[*Unavailable](prove(b))
		if !failed {
			return b, nil
		}
		b.Close()
		alone.degraded = &Unavailable{"with nsenter, " + trouble.Cause + effect, trouble.Fix}
	}
	return alone, prove(alone)
}

func (b *bubblewrap) Features() Features {
	f := Features{Mounts: true, Degraded: b.degraded}
	if h := b.holder; h != nil {
		f.Network, f.Namespace, f.Holder = h.network, h, h.id.PID
		f.Root = "/proc/" + strconv.Itoa(f.Holder) + "/root"
		f.Proc = f.Root + "/proc"
	}
	return f
}

func (b *bubblewrap) Start(p plan.Plan, caller supervise.Inherited) (*Sandbox, error) {
	c := newChild()
	s := &Sandbox{child: c, Reusable: b.holder != nil, setup: supervise.Setup{
		Writable: p.Paths(plan.Kind.Writes), Mounts: requiredMounts(p), Inherited: caller, NoJobs: b.holder == nil,
	}}
	var enter, options []string
	role := ipc.Confine
	if b.holder != nil {
		// bubblewrap cannot join a network namespace, and Go, being threaded, cannot join a user one.
		target := strconv.Itoa(b.holder.id.PID)
		enter = []string{b.tools.Nsenter, "-t", target, "-U", "-m", "-p", "-i", "--preserve-credentials"}
		if !p.HostNetwork {
			enter = append(enter, "-n")
		}
		options = bubblewrapOptions(p, []string{"--bind", "/proc", "/proc"})
	} else {
		options = append(bubblewrapOptions(p, freshProc()), "--unshare-pid", "--as-pid-1", "--unshare-ipc")
		if !p.HostNetwork {
			supplier, _ := c.pair()
			options, role, s.Network = append(options, "--unshare-net"), ipc.Alone, egress.NewInside(supplier)
		}
	}
	// The options go through a socket, where `ps` and `pkill -f` in a line do not see them.
	optionsSocket, optionsFD := c.pair()
	err := c.start(slices.Concat(enter, []string{b.tools.Bubblewrap, "--args", optionsFD}, c.byDescriptor(role)))
	if err == nil {
		_, err = io.WriteString(optionsSocket, strings.Join(options, "\x00")+"\x00")
		optionsSocket.Close()
	}
	if err != nil {
		return nil, c.failure(err)
	}
	b.sandboxes = append(slices.DeleteFunc(b.sandboxes, func(old *Sandbox) bool { return old.child.ended() }), s)
	return s, nil
}

// requiredMounts returns what the supervisor checks before it runs anything.
func requiredMounts(p plan.Plan) []supervise.Mount {
	var mounts []supervise.Mount
	for _, m := range p.Mounts {
		if m.Kind != plan.Symlink {
			inPlace := m.Kind.Real() && p.Parent(m).Kind.Real()
			mounts = append(mounts, supervise.Mount{Path: m.Path, InPlace: inPlace})
		}
	}
	return mounts
}

// freshProc returns the options for a /proc in a new process namespace.
func freshProc() []string {
	if os.Geteuid() == 0 { // who needs no capability to change the kernel's settings
		return []string{"--proc", "/proc", "--ro-bind", "/proc/sys", "/proc/sys"}
	}
	return []string{"--proc", "/proc"}
}

func (b *bubblewrap) Alive() bool { return b.holder == nil || b.holder.resume() }

// Adopt has nothing to do: every job is in the holder's process namespace.
func (b *bubblewrap) Adopt(int) {}

func (b *bubblewrap) PIDs() []int {
	if b.holder == nil {
		return nil
	}
	own := []int{1}
	for _, s := range b.sandboxes {
		if remote := s.remote.Load(); remote != nil && !s.child.ended() {
			own = append(own, remote.Own[:]...)
		}
	}
	return slices.DeleteFunc(process.List(b.Features().Proc), func(pid int) bool { return slices.Contains(own, pid) })
}

func (b *bubblewrap) Idle() bool { return len(b.PIDs()) == 0 }

func (b *bubblewrap) Close() {
	if b.holder != nil {
		b.holder.kill()
	}
	for _, s := range b.sandboxes {
		if b.holder == nil {
			s.child.kill()
		}
		s.child.await()
	}
	if b.holder != nil {
		b.holder.child.await() // it is the last process to go
		b.holder.child.close()
	}
}

package daemon

import (
	"reflect"
	"slices"
	"time"

	"loopsh/sandbox/egress"
	"loopsh/sandbox/internal/backend"
	"loopsh/sandbox/internal/plan"
	"loopsh/sandbox/internal/supervise"
	"loopsh/sandbox/internal/workspace"
)

// maxWarm is how many idle sandboxes a session keeps: enough for lines that read, search and write.
const maxWarm = 3

// A confinement is a session's proven backend, with what lives only as long as that does.
type confinement struct {
	backend.Backend
	tools backend.Tools
	// gateway is nil if each sandbox has a network of its own.
	gateway *egress.Gateway
	// hostGateway has the proxy for lines that are on the host's network.
	hostGateway *egress.Gateway
	// socketCounts and published are from the latest time that publishIfDue found it due.
	socketCounts string
	published    time.Time
	// warm are the idle sandboxes, the latest used last.
	warm []*sandbox
}

// A sandbox is a backend's, with what it was built for.
type sandbox struct {
	*backend.Sandbox
	in     *confinement
	plan   plan.Plan
	caller supervise.Inherited
}

// confine makes sure that lines can be confined with tools, and replaces a backend that has died.
func (d *daemon) confine(tools backend.Tools) error {
	if c := d.confinement; c != nil {
		// Other tools are worth a try only where that costs no line or job its life.
		better := tools != c.tools && c.Features().Degraded != nil && len(d.running) == 0
		if c.Alive() && !better {
			return nil
		}
		jobs{d}.Kill()
	}
	b, err := backend.Open(tools, d.session.sharedMemory())
	if err != nil {
		return err
	}
	d.confinement = &confinement{Backend: b, tools: tools, hostGateway: egress.New(egress.Host{})}
	if network := b.Features().Network; network != nil {
		d.confinement.gateway = egress.New(network)
	}
	return nil
}

func (c *confinement) enforcement() workspace.Enforcement {
	if c.Features().Mounts {
		return workspace.ByMounts
	}
	return workspace.ByPaths
}

// takeWarm returns an idle sandbox that was built for the same plan and kind of caller, or nil.
func (c *confinement) takeWarm(p plan.Plan, caller supervise.Inherited) *sandbox {
	i := slices.IndexFunc(c.warm, func(s *sandbox) bool { return s.caller == caller && reflect.DeepEqual(s.plan, p) })
	if i < 0 {
		return nil
	}
	s := c.warm[i]
	c.warm = slices.Delete(c.warm, i, i+1)
	return s
}

// keepWarm keeps a sandbox whose line has left no process in it.
func (c *confinement) keepWarm(s *sandbox) {
	if len(c.warm) == maxWarm {
		c.warm[0].Close()
		c.warm = slices.Delete(c.warm, 0, 1)
	}
	c.warm = append(c.warm, s)
}

func (c *confinement) dropWarm() {
	for _, s := range c.warm {
		s.Close()
	}
	c.warm = nil
}

// publish opens the ports of the session's servers on the host. c may be nil.
func (c *confinement) publish() {
	if c != nil && c.Features().Holder != 0 {
		c.gateway.Publish(egress.Listening(c.Features().Holder))
	}
}

// publishIfDue is publish for each tick. That is costly once there is any socket, such as the proxy's,
// so it waits a while unless the number of sockets has changed.
func (c *confinement) publishIfDue() {
	if c == nil {
		return
	}
	const pause = 2 * time.Second
	counts := egress.SocketCounts(c.Features().Holder)
	if counts != c.socketCounts || time.Since(c.published) > pause {
		c.socketCounts, c.published = counts, time.Now()
		c.publish()
	}
}

// jobs shows a session's confined processes to its guard.
type jobs struct{ *daemon }

func (j jobs) Idle() bool {
	confined := func(l *line) bool { return !l.unconfined() }
	return j.confinement == nil || (!slices.ContainsFunc(j.running, confined) && j.confinement.Idle())
}

func (j jobs) PIDs() []int {
	if j.confinement == nil {
		return nil
	}
	return j.confinement.PIDs()
}

func (j jobs) Proc() string {
	if j.confinement == nil {
		return ""
	}
	return j.confinement.Features().Proc
}

func (j jobs) Kill() {
	c := j.confinement
	if c == nil {
		return
	}
	j.confinement = nil
	if c.gateway != nil {
		c.gateway.Close()
	}
	c.hostGateway.Close()
	c.dropWarm()
	c.Close()
}

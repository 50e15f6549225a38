package daemon

import (
	"os"
	"slices"
	"syscall"

	"loopsh/internal/process"
	"loopsh/sandbox/egress"
	"loopsh/sandbox/internal/backend"
)

// confinement is what the lines of a session share, and the proof that it works.
type confinement struct {
	// sign is the symlink from which a caller can read the holder's number before it asks.
	sign   string
	proven backend.Tools
	// holder is nil on macOS, and where degraded says why. In the second case so is gateway.
	holder   *backend.Holder
	degraded *backend.Trouble
	gateway  *egress.Gateway
	// groups are the process groups of jobs on macOS, which has no namespace to hold them.
	groups []int
}

// confine makes sure that lines can be confined with tools, and replaces a dead holder.
func (c *confinement) confine(s Session) error {
	tools := s.Tools
	if c.holder != nil && !c.holder.Alive() {
		c.release()
	}
	if c.holder != nil && tools.Nsenter == "" {
		return &backend.Trouble{Cause: "nsenter has gone since the session began", Fix: "install util-linux"}
	}
	if c.holder != nil || c.proven == tools {
		return nil
	}
	holder, degraded, err := backend.Establish(tools)
	if err != nil {
		return err
	}
	c.proven, c.holder, c.degraded = tools, holder, degraded
	if holder != nil {
		c.gateway, c.sign = egress.New(holder.Network), s.sign()
		id, _ := process.Find(holder.PID)
		s.noteHolder(id)
	} else if backend.Seatbelt && c.gateway == nil {
		c.gateway = egress.New(egress.Host{})
	}
	return nil
}

// idle reports whether no job of the session is alive.
func (c *confinement) idle() bool {
	c.groups = slices.DeleteFunc(c.groups, ended)
	return len(c.groups) == 0 && (c.holder == nil || c.holder.Idle())
}

func ended(group int) bool { return process.Gone(-group) }

func (c *confinement) publish() {
	if c.holder != nil {
		c.gateway.Publish(egress.Listening(c.holder.PID))
	}
}

// release kills every job.
func (c *confinement) release() {
	if c.gateway != nil {
		c.gateway.Close()
	}
	if c.holder != nil {
		_ = os.Remove(c.sign)
		c.holder.Stop()
	}
	for _, group := range c.groups {
		_ = syscall.Kill(-group, syscall.SIGKILL)
	}
	*c = confinement{}
}

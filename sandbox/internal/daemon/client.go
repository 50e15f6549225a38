package daemon

import (
	"errors"
	"fmt"
	"os"
	"sync/atomic"
	"syscall"
	"time"

	"loopsh/sandbox/internal/backend"
	"loopsh/sandbox/internal/ipc"
	"loopsh/sandbox/internal/plan"
	"loopsh/sandbox/internal/supervise"
)

// A Client calls a session's daemon, and starts one if need be. It serves one line at a time.
type Client struct {
	Session
	// Status is the daemon's latest.
	Status Status

	socket *os.File
	link   ipc.Link
}

// attempts is how often a Client connects. A daemon that is ending hangs up.
const attempts = 4

// Join makes sure that the session's sandbox works. An error is a *backend.Unavailable.
func (c *Client) Join() error { return c.connected(func() error { return nil }) }

// Begin announces a line. If that is confined, it returns the lifeline to its supervisor.
// Unless it fails, End must follow. An error is a *backend.Unavailable.
func (c *Client) Begin(line plan.Line) (start Start, lifeline *os.File, err error) {
	begin := &beginning{line, supervise.Inherit()}
	err = c.connected(func() error {
		return c.exchange(request{Begin: begin}, func() (err error) {
			lifeline.Close() // an earlier attempt's
			lifeline, err = ipc.ReceiveFile(c.socket)
			if err != nil {
				return err
			}
			return c.link.Decode(&start)
		})
	})
	if err == nil && start.Trouble != nil {
		err = start.Trouble
	}
	return start, lifeline, err
}

// Proxy gives the confined line that has begun the proxy, and returns a socket for egress.Open.
func (c *Client) Proxy() (control *os.File, err error) {
	var trouble string
	err = c.exchange(request{Proxy: true}, func() (err error) {
		control, err = ipc.ReceiveFile(c.socket)
		if err != nil {
			return err
		}
		return c.link.Decode(&trouble)
	})
	if err == nil && control == nil {
		err = errors.New(trouble)
	}
	return control, err
}

// End says how the line ended, or with a nil outcome that it did not start.
func (c *Client) End(outcome *supervise.Outcome) (after Aftermath, err error) {
	end := &ending{}
	if outcome != nil {
		end = &ending{Ran: true, Jobs: outcome.Jobs, Group: outcome.Group}
	}
	err = c.exchange(request{End: end}, func() error { return c.link.Decode(&after) })
	return after, err
}

// Plan returns the plan of the latest line, or an empty one if the daemon has gone.
func (c *Client) Plan() (p plan.Plan) {
	if c.socket != nil {
		_ = c.exchange(request{Plan: true}, func() error { return c.link.Decode(&p) })
	}
	return p
}

// Close hangs up. A later call connects again.
func (c *Client) Close() {
	c.socket.Close()
	c.socket = nil
}

// connected makes a call, on a new connection if there is none or if it breaks.
func (c *Client) connected(call func() error) error {
	var err error
	for range attempts {
		if c.socket == nil {
			c.socket, err = await(c.Session)
			if err != nil {
				break
			}
			c.link, c.Status = ipc.NewLink(c.socket), Status{}
			err = c.exchange(greeting{version, c.Session}, func() error { return c.link.Decode(&c.Status) })
		}
		if c.Status.Trouble != nil {
			c.Close()
			return c.Status.Trouble
		}
		if err == nil {
			err = call()
		}
		if _, final := errors.AsType[*backend.Unavailable](err); final || err == nil {
			return err
		}
	}
	cause := fmt.Sprintf("the session's sandbox cannot be reached (%v)", err)
	return &backend.Unavailable{Cause: cause, Fix: "check that " + c.Dir + " can be written"}
}

// The daemon is resumed if it has not answered after nudgeAfter, and given up after giveUpAfter.
// The first walk of a very large workspace can take many seconds.
const (
	nudgeAfter  = time.Second
	giveUpAfter = 2 * time.Minute
)

// exchange sends a message, and calls receive for the answer. After an error the connection is closed.
func (c *Client) exchange(message any, receive func() error) error {
	var gaveUp atomic.Bool
	socket, answered := c.socket, make(chan struct{})
	defer close(answered)
	defer time.AfterFunc(nudgeAfter, func() {
		if !c.resumeUntil(answered) {
			gaveUp.Store(true)
			ipc.HangUp(socket)
		}
	}).Stop()

	err := c.link.Encode(message)
	if err == nil {
		err = receive()
	}
	if err != nil {
		c.Close()
	}
	if err != nil && gaveUp.Load() {
		cause := fmt.Sprintf("the session's daemon has not answered for %v", giveUpAfter)
		return &backend.Unavailable{Cause: cause, Fix: fmt.Sprintf("kill process %d", c.processes().Daemon.PID)}
	}
	return err
}

// resumeUntil keeps the daemon from staying stopped, and reports whether it answered in time.
func (s Session) resumeUntil(answered <-chan struct{}) bool {
	timeout := time.After(giveUpAfter)
	for {
		if daemon := s.processes().Daemon; daemon.Alive() {
			_ = syscall.Kill(daemon.PID, syscall.SIGCONT)
		}
		select {
		case <-answered:
			return true
		case <-timeout:
			return false
		case <-time.After(nudgeAfter):
		}
	}
}

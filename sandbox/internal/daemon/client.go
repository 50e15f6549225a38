package daemon

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"loopsh/internal/lock"
	"loopsh/sandbox/internal/backend"
	"loopsh/sandbox/internal/ipc"
	"loopsh/sandbox/internal/plan"
	"loopsh/sandbox/internal/supervise"
)

// A Client calls a session's keeper, and starts one if need be. It serves one
// line at a time. Every error of its methods is a *backend.Trouble.
type Client struct {
	Session
	// Plan is the keeper's latest answer.
	Plan Plan

	link *ipc.Link
}

// Join makes sure that the session's sandbox works.
func (c *Client) Join() error { return c.ask(nil) }

// Begin announces a line, and fetches its Plan. Unless it fails, End must follow.
func (c *Client) Begin(line plan.Line) error { return c.ask(&line) }

func (c *Client) ask(line *plan.Line) error {
	var err error
	for range 4 { // a keeper that is ending hangs up
		if c.link == nil {
			var socket *os.File
			if socket, err = await(c.Session); err != nil {
				break
			}
			c.link = new(ipc.NewLink(socket))
		}
		var plan Plan
		if err = c.exchange(request{version, c.Session, line}, &plan); err != nil {
			continue
		}
		if plan.Trouble != nil {
			return plan.Trouble
		}
		c.Plan = plan
		return nil
	}
	return &backend.Trouble{Cause: fmt.Sprintf("the session's sandbox cannot be reached (%v)", err), Fix: "check that " + c.Dir + " can be written"}
}

// End says how the line ended.
func (c *Client) End(outcome supervise.Outcome) Aftermath {
	var after Aftermath
	if c.exchange(ending{outcome.Jobs, outcome.Group}, &after) != nil && len(c.Plan.Layout.Writable) > 0 {
		after.Notes = []string{"the session's sandbox ended while the line ran, so protected files that it created may still be in place"}
	}
	return after
}

// Close hangs up. A later call connects again.
func (c *Client) Close() {
	if c.link != nil {
		c.link.Close()
		c.link = nil
	}
}

func (c *Client) exchange(message, answer any) error {
	err := c.link.Encode(message)
	if err == nil {
		err = c.link.Decode(answer)
	}
	if err != nil {
		c.Close()
	}
	return err
}

var errBusy = errors.New("another keeper is starting or ending")

func await(s Session) (*os.File, error) {
	for deadline := time.Now().Add(10 * time.Second); ; time.Sleep(time.Millisecond) {
		if socket, err := connect(s); !errors.Is(err, errBusy) || time.Now().After(deadline) {
			return socket, err
		}
	}
}

// connect returns a connection to the session's keeper. Of many simultaneous
// callers, the one that gets the lock on the folder starts it, and passes the lock on.
func connect(s Session) (*os.File, error) {
	folder, err := os.Open(s.Folder())
	if errors.Is(err, os.ErrNotExist) {
		return nil, cmp.Or(os.MkdirAll(s.Folder(), 0o700), errBusy)
	} else if err != nil {
		return nil, err
	}
	defer folder.Close()
	address := &unix.SockaddrUnix{Name: filepath.Join(s.Folder(), "socket")}
	if !backend.Seatbelt {
		address.Name = fmt.Sprintf("/proc/self/fd/%d/socket", folder.Fd()) // the real path may be too long for an address
	}
	dial := func(fd int) error { return unix.Connect(fd, address) }
	if socket, err := ipc.Socket(dial); err == nil {
		return socket, nil
	}
	if lock.Try(folder) != nil {
		return nil, errBusy
	}
	_ = os.Remove(address.Name) // a killed keeper's
	listener, err := ipc.Socket(func(fd int) error { return cmp.Or(unix.Bind(fd, address), unix.Listen(fd, unix.SOMAXCONN)) })
	if errors.Is(err, os.ErrNotExist) {
		return nil, errBusy // the folder was that of a keeper that has just ended
	} else if err != nil {
		return nil, err
	}
	defer listener.Close()
	socket, err := ipc.Socket(dial)
	if err != nil {
		return nil, err
	}
	detach, err := start(ipc.Detach, listener, folder)
	if err == nil {
		err = detach.Wait()
	}
	if err != nil {
		socket.Close()
		return nil, fmt.Errorf("start the keeper: %w", err)
	}
	return socket, nil
}

func start(r ipc.Role, listener, folder *os.File) (*exec.Cmd, error) {
	self, err := ipc.Self()
	if err != nil {
		return nil, err
	}
	cmd := exec.Command(self, r.Args(ipc.FirstExtra)...)
	cmd.Args[0] = "loopsh"
	cmd.Env, cmd.Dir, cmd.ExtraFiles = []string{}, "/", []*os.File{listener, folder}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	return cmd, cmd.Start()
}

// Detach starts the keeper as an orphan with no descriptor of the line's. An
// agent that kills a line's descendants, or waits for its pipes, then spares it.
func Detach(listener *os.File) error {
	if err := ipc.SealDescriptors(); err != nil {
		return err
	}
	_, err := start(ipc.Keep, listener, ipc.Second())
	return err
}

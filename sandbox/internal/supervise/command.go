package supervise

import (
	"errors"
	"slices"
	"syscall"
	"time"

	"loopsh/sandbox/internal/ipc"
)

// grace is how long the processes of a signalled command have to end by themselves once bash has.
const grace = 500 * time.Millisecond

// A command is a running bash.
type command struct {
	pid         int
	sharedGroup bool
}

// attend passes signals on until the command ends. If one of them ended it, or
// if the lifeline breaks, no process of the command is left. resize is called when the terminal's size changes.
func (c command) attend(link ipc.Link, w witness, resize func()) Outcome {
	ended := make(chan syscall.WaitStatus, 1)
	go func() { ended <- c.wait() }()
	signals, over := make(chan syscall.Signal), make(chan struct{})
	defer close(over)
	go func() {
		defer close(signals)
		for sig := syscall.Signal(0); link.Decode(&sig) == nil; {
			select {
			case signals <- sig:
			case <-over:
			}
		}
	}()
	for signalled := false; ; {
		select {
		case status := <-ended:
			if signalled || (c.sharedGroup && status.Signaled() && w.saw(status.Signal())) {
				c.killAll(grace)
			}
			return Outcome{Status: status, Jobs: c.jobsLeft(), Group: c.pid}
		case sig, open := <-signals:
			if !open {
				c.send(syscall.SIGKILL)
				status := <-ended
				c.killAll(0)
				return Outcome{Status: status, Jobs: c.jobsLeft(), Group: c.pid}
			}
			if sig == syscall.SIGWINCH {
				resize()
			}
			signalled = signalled || slices.Contains(ending, sig)
			if !c.sharedGroup || !w.saw(sig) {
				c.send(sig)
			}
		}
	}
}

// wait reaps children, adopted ones too, until bash is among them.
func (c command) wait() syscall.WaitStatus {
	for {
		var status syscall.WaitStatus
		pid, err := syscall.Wait4(-1, &status, 0, nil)
		if pid == c.pid || errors.Is(err, syscall.ECHILD) {
			return status
		}
	}
}

func (c command) send(sig syscall.Signal) {
	// The group is gone if bash has moved to another.
	if c.sharedGroup || slices.Contains(private, sig) || syscall.Kill(-c.pid, sig) != nil {
		_ = syscall.Kill(c.pid, sig)
	}
}

// jobsLeft reports whether anything that bash started has outlived it.
func (c command) jobsLeft() bool {
	for {
		pid, err := syscall.Wait4(-1, nil, syscall.WNOHANG, nil)
		if err != nil {
			return !c.sharedGroup && syscall.Kill(-c.pid, 0) == nil
		}
		if pid == 0 {
			return true
		}
	}
}

// killAll kills what bash left, after waiting for it to go. Each round's
// orphans become children and die in the next, whatever session they made.
func (c command) killAll(wait time.Duration) {
	const pause = 2 * time.Millisecond
	for deadline := time.Now().Add(wait); c.jobsLeft() && time.Now().Before(deadline); {
		time.Sleep(pause)
	}
	for killed := true; killed && c.jobsLeft(); time.Sleep(pause) {
		killed = !c.sharedGroup && syscall.Kill(-c.pid, syscall.SIGKILL) == nil
		for _, pid := range children() {
			killed = syscall.Kill(pid, syscall.SIGKILL) == nil || killed
		}
	}
}

package supervise

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"syscall"
	"time"

	"loopsh/sandbox/internal/ipc"
)

// grace is how long the processes of a signalled command have to end by themselves once bash has.
const grace = 500 * time.Millisecond

// Serve plays the supervisor.
func Serve(lifeline *os.File) error {
	runtime.LockOSThread() // Landlock binds one thread, which must be the one that forks
	stdio, err := ipc.ReceiveFDs(lifeline)
	if err != nil || len(stdio) != 3 {
		return errors.New("no stdio on the lifeline")
	}
	link := ipc.NewLink(lifeline)
	var spec Spec
	if err := link.Decode(&spec); err != nil {
		return err
	}
	if err := prepare(spec, stdio); err != nil {
		return link.Encode(report{Failure: err.Error()})
	}
	if err := link.Encode(report{}); err != nil {
		return err
	}
	if spec.Path == "" {
		return link.Encode(report{})
	}
	direct := make(chan os.Signal, 16)
	if spec.SharedGroup {
		catch(direct, spec)
	}
	ignore(spec.Ignored)

	var stderr tap = blind{}
	if spec.Confined {
		stderr, stdio[2] = tapStderr(stdio[1], stdio[2])
	}
	pid, err := syscall.ForkExec(spec.Path, spec.Args, &syscall.ProcAttr{
		Dir: spec.Dir, Env: spec.Env, Sys: &syscall.SysProcAttr{Setpgid: !spec.SharedGroup},
		Files: []uintptr{uintptr(stdio[0]), uintptr(stdio[1]), uintptr(stdio[2])},
	})
	if err != nil {
		return link.Encode(report{Failure: fmt.Sprintf("start %s in %s: %v", spec.Path, spec.Dir, err)})
	}
	runtime.UnlockOSThread()
	if !spec.SharedGroup {
		// Some agents signal every descendant. To catch signals is slow, and to ignore them earlier would pass that on to bash.
		ignore(slices.Concat(ending, private))
	}
	for _, fd := range stdio {
		syscall.Close(fd)
	}
	outcome := command{pid, spec.SharedGroup}.attend(link, witness{direct, map[os.Signal]int{}})
	outcome.Stderr, outcome.Watched = stderr.tail()
	err = link.Encode(report{Outcome: outcome})
	stderr.linger()
	return err
}

func prepare(spec Spec, stdio []int) error {
	if err := adoptOrphans(); err != nil || !spec.Confined {
		return err
	}
	if err := ipc.SealDescriptors(); err != nil {
		return err
	}
	return restrict(spec.Writable, stdio)
}

// A command is a running bash.
type command struct {
	pid         int
	sharedGroup bool
}

// attend passes signals on until the command ends. If one of them ended it, or
// if the lifeline breaks, no process of the command is left.
func (c command) attend(link ipc.Link, w witness) Outcome {
	ended := make(chan syscall.WaitStatus, 1)
	go func() { ended <- c.wait() }()
	signals := make(chan syscall.Signal)
	go func() {
		defer close(signals)
		for sig := syscall.Signal(0); link.Decode(&sig) == nil; {
			signals <- sig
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
				return Outcome{Status: status}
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

// Package backend turns a plan into a running sandbox, with bubblewrap on Linux and Seatbelt on macOS.
package backend

import (
	"os"
	"sync/atomic"
	"syscall"
	"time"

	"loopsh/sandbox/egress"
	"loopsh/sandbox/internal/plan"
	"loopsh/sandbox/internal/private"
	"loopsh/sandbox/internal/supervise"
)

// A Backend confines the lines of one session. It is not safe for concurrent use.
type Backend interface {
	// Start begins to build a sandbox, and does not wait for that.
	Start(p plan.Plan, caller supervise.Inherited) (*Sandbox, error)
	// Features returns what the session has.
	Features() Features
	// Alive reports whether the backend still works. If not, close it and open another.
	Alive() bool
	// Adopt is told the process group of a line that has left jobs.
	Adopt(group int)
	// PIDs returns the processes of lines and jobs, and Idle reports whether there are none.
	// Where Features has no Proc, PIDs returns nothing.
	PIDs() []int
	Idle() bool
	// Close kills every job, and returns when they have gone.
	Close()
}

// Features are the ways in which backends differ.
type Features struct {
	// Mounts is set if a line can be shown one folder in place of another.
	// Without mounts, a plan becomes rules for paths, which need not exist.
	Mounts bool
	// Network is the one that the session's lines share. It is nil if each sandbox has its own.
	Network egress.Network
	// Holder is the process that holds the session's namespaces, or 0. Namespace is its mount
	// namespace, Root leads into that, and Proc lists the session's processes.
	Holder     int
	Namespace  private.Namespace
	Root, Proc string
	// Degraded says why the backend offers less than it could.
	Degraded *Unavailable
}

// Open returns the best backend that works here, which it proves by running a sandbox.
// sharedMemory is a folder that the lines will have as /dev/shm. An error is an *Unavailable.
func Open(tools Tools, sharedMemory string) (Backend, error) {
	if tools.Seatbelt != "" {
		b := &seatbelt{program: tools.Seatbelt}
		return b, prove(b)
	}
	return openBubblewrap(tools, sharedMemory)
}

// Probe finds out whether a sandbox works here. It leaves no file or process behind.
func Probe(tools Tools) error {
	if tools.Seatbelt != "" {
		return prove(&seatbelt{program: tools.Seatbelt})
	}
	return prove(&bubblewrap{tools: tools})
}

// prove builds a sandbox, runs nothing in it, and takes it down.
func prove(b Backend) error {
	everything := []plan.Mount{
		{Path: "/", Kind: plan.ReadOnly}, {Path: "/dev", Kind: plan.Dev}, {Path: "/proc", Kind: plan.Proc},
	}
	s, err := b.Start(plan.Make(everything, nil), supervise.Inherit())
	if err != nil {
		return err
	}
	lifeline, err := s.Lifeline()
	if err != nil {
		return err
	}
	lifeline.Close()
	s.Close()
	s.child.await()
	return nil
}

// A Sandbox is a confined supervisor, which runs one line at a time.
type Sandbox struct {
	// Network is the sandbox's own, if it has not joined the session's or the host's.
	Network egress.Network
	// Reusable is set if it can run another line after one that has left no process.
	Reusable bool

	child  *child
	setup  supervise.Setup
	remote atomic.Pointer[supervise.Remote]
}

// Lifeline waits until the sandbox has been built, and returns the socket for supervise.Call. If that has
// failed, the sandbox has been taken down, and the error is an *Unavailable. It may be called while the
// Backend is in use.
func (s *Sandbox) Lifeline() (*os.File, error) {
	if s.remote.Load() == nil {
		defer time.AfterFunc(time.Minute, s.child.kill).Stop()
		remote, err := supervise.Connect(s.child.socket, s.setup)
		if err != nil {
			return nil, s.child.failure(err)
		}
		s.child.begin()
		s.remote.Store(remote)
	}
	return s.remote.Load().Lifeline()
}

// Close has the sandbox end once its line has. The line's jobs go on.
func (s *Sandbox) Close() {
	s.child.close()
	s.child.signal(syscall.SIGCONT) // a stopped supervisor would keep the stdio that it has been sent
}

package supervise

import (
	"errors"
	"os"

	"loopsh/sandbox/internal/ipc"
)

// A Setup is what the supervisor of a sandbox is told once.
type Setup struct {
	// Writable are the only places where Landlock lets a command write or connect to a socket.
	Writable []string
	// Mounts are the mounts that the sandbox must have.
	Mounts    []Mount
	Inherited Inherited
	// NoJobs has every process of a command killed when bash ends.
	NoJobs bool
}

// A greeting is the supervisor's answer to its Setup.
type greeting struct {
	Failure string
	// Own are the supervisor and its parent, by their numbers in the sandbox.
	Own [2]int
}

// ServeSandbox plays the supervisor of a sandbox. It takes one lifeline after another from control.
// It ends when control does, when a command has left a process, and when the sandbox's mounts have changed.
// So a command never shares its sandbox, and never runs in one that has lost a protection.
func ServeSandbox(control *os.File) error {
	link := ipc.NewLink(control)
	s := supervisor{sandbox: &Setup{}}
	if err := link.Decode(s.sandbox); err != nil {
		return err
	}
	mounts, err := watchMounts(s.sandbox.Mounts)
	err = errors.Join(err, adoptOrphans(), ipc.SealDescriptors(), forbidTracing())
	if err != nil {
		return link.Encode(greeting{Failure: err.Error()})
	}
	if err := link.Encode(greeting{Own: [2]int{os.Getpid(), os.Getppid()}}); err != nil {
		return err
	}
	for first := true; ; first = false {
		lifeline, _ := ipc.ReceiveFile(control)
		if lifeline == nil || (!first && mounts.changed()) || !s.serve(lifeline) {
			return nil
		}
	}
}

// A Remote is the daemon's end of the supervisor of a sandbox.
type Remote struct {
	control *os.File
	// Own are the supervisor and its parent, by their numbers in the sandbox.
	Own [2]int
}

// Connect sets up the supervisor at the other end of control, and waits until its sandbox is complete.
func Connect(control *os.File, setup Setup) (*Remote, error) {
	link := ipc.NewLink(control)
	var answer greeting
	if link.Encode(setup) != nil || link.Decode(&answer) != nil {
		return nil, ErrNotStarted
	}
	if answer.Failure != "" {
		return nil, errors.New(answer.Failure)
	}
	return &Remote{control, answer.Own}, nil
}

// Lifeline returns a socket for Call. It does not wait for the supervisor. If that has ended, or does
// not take the command, Call returns ErrNotStarted, and the Remote is of no more use.
func (r *Remote) Lifeline() (*os.File, error) {
	lifeline, far, err := ipc.Pair()
	if err != nil {
		return nil, err
	}
	defer far.Close()
	_ = ipc.SendFile(r.control, far) // Call finds the lifeline broken
	return lifeline, nil
}

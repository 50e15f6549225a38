// Package supervise runs bash so that it behaves as if it were the calling
// process, whether or not a sandbox lies between the two.
//
// The caller holds one end of a socket, the lifeline, and a supervisor process
// holds the other. Stdio, the command and signals go down it, and the outcome
// comes back. If it breaks, the supervisor kills all that the command started.
package supervise

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"syscall"

	"loopsh/sandbox/internal/ipc"

	"golang.org/x/sys/unix"
)

// A Spec is what the supervisor is to run. With no Path it only sets itself up
// and reports success, which proves that the sandbox around it works.
type Spec struct {
	Path      string
	Args, Env []string
	Dir       string
	// Confined withholds inherited descriptors and watches stderr.
	Confined bool
	// Writable are the only places where Landlock lets a confined command write
	// or connect to a socket.
	Writable []string
	// Ignored are the signals that were ignored when the caller started.
	Ignored []syscall.Signal
	// SharedGroup keeps the command in the caller's process group, and so on its terminal.
	SharedGroup bool
}

// An Outcome is how a command ended.
type Outcome struct {
	Status syscall.WaitStatus
	// Watched reports whether stderr could be seen, and Stderr is then its end.
	Watched bool
	Stderr  []byte
	// Jobs reports whether processes of the command may live on, and Group is its process group.
	Jobs  bool
	Group int
}

// A report goes up the lifeline twice: before the command starts, and when it has ended.
type report struct {
	Failure string
	Outcome Outcome
}

// ErrNotStarted means that no part of the command ran.
var ErrNotStarted = errors.New("the supervisor did not start")

// Streams has the fields of sandbox.Streams, which documents them and converts to it.
type Streams struct {
	Stdin, Stdout, Stderr *os.File
	Stop                  <-chan struct{}
}

// Call has the supervisor at the other end of lifeline run spec. If apart is nil, it
// runs on this process's stdio, and is passed this process's signals until it ends.
// begun is called once the supervisor has answered.
func Call(lifeline *os.File, spec Spec, apart *Streams, begun func()) (Outcome, error) {
	link := ipc.NewLink(lifeline)
	signals := make(chan os.Signal, 16)
	stdio := []int{0, 1, 2}
	if apart != nil {
		stdio = []int{int(apart.Stdin.Fd()), int(apart.Stdout.Fd()), int(apart.Stderr.Fd())}
	} else if spec.Path != "" {
		spec.Ignored = ignoredOnEntry()
		catch(signals, spec)
	}
	defer func() {
		go func() { // it takes a switch of threads for each signal
			signal.Stop(signals)
			close(signals)
		}()
	}()

	var ready, ended report
	if ipc.SendFDs(lifeline, stdio...) != nil || link.Encode(spec) != nil || link.Decode(&ready) != nil {
		return unstarted(signals)
	}
	begun()
	if ready.Failure != "" {
		return Outcome{}, fmt.Errorf("%w: %s", ErrNotStarted, ready.Failure)
	}
	if apart != nil {
		go kill(apart.Stop, signals, link)
	} else {
		go forward(signals, link)
	}
	if link.Decode(&ended) != nil {
		// The supervisor was killed, alone or with the whole sandbox.
		return Outcome{Status: syscall.WaitStatus(syscall.SIGKILL), Jobs: true}, nil
	}
	if ended.Failure != "" {
		return Outcome{}, errors.New(ended.Failure)
	}
	return ended.Outcome, nil
}

// unstarted is the end of a command whose supervisor has not answered. A signal
// that was meant for the command may be why, and then it must not be tried again.
func unstarted(signals <-chan os.Signal) (Outcome, error) {
	for len(signals) > 0 {
		if sig := (<-signals).(syscall.Signal); slices.Contains(ending, sig) {
			return Outcome{Status: syscall.WaitStatus(sig)}, nil
		}
	}
	return Outcome{}, ErrNotStarted
}

// Unconfined runs spec with no sandbox, and with every descriptor that this process inherited.
func Unconfined(spec Spec) (Outcome, error) {
	self, err := ipc.Self()
	if err != nil {
		return Outcome{}, err
	}
	lifeline, far, err := ipc.Pair()
	if err != nil {
		return Outcome{}, err
	}
	defer lifeline.Close()
	// ExtraFiles would put the lifeline over an inherited descriptor 3. A copy is inherited where it is.
	fd, err := unix.Dup(int(far.Fd()))
	far.Close()
	if err != nil {
		return Outcome{}, os.NewSyscallError("dup", err)
	}
	spec.SharedGroup = hasTerminal()
	supervisor := exec.Command(self, ipc.Supervise.Args(fd)...)
	supervisor.Env = []string{}
	supervisor.SysProcAttr = &syscall.SysProcAttr{Setpgid: !spec.SharedGroup}
	err = supervisor.Start()
	unix.Close(fd)
	if err != nil {
		return Outcome{}, err
	}
	outcome, err := Call(lifeline, spec, nil, func() {})
	_ = supervisor.Wait() // its own status says nothing about the command
	return outcome, err
}

func hasTerminal() bool {
	fd, err := unix.Open("/dev/tty", unix.O_RDONLY|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	if err == nil {
		unix.Close(fd)
	}
	return err == nil
}

// Package supervise runs bash so that it behaves as if it were the calling
// process, whether or not a sandbox lies between the two.
//
// The caller holds one end of a socket, the lifeline, and a supervisor process
// holds the other. Stdio, the command and signals go down it, and the outcome
// comes back. If it breaks, the supervisor kills all that the command started.
//
// An unconfined command gets a supervisor of its own. The supervisor of a sandbox
// takes one lifeline after another from the session's daemon; see Remote.
package supervise

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"loopsh/internal/secrets"
	"loopsh/sandbox/internal/ipc"
)

// A Spec is what the supervisor is to run.
type Spec struct {
	Path      string
	Args, Env []string
	Dir       string
	// Secrets are masked in what the command writes to the caller's stdout and stderr.
	Secrets []secrets.Value
	// Observe asks for Outcome.Output.
	Observe bool
	// Patience is how long the supervisor has to get ready. Zero is a minute.
	Patience time.Duration
	// Ignored are the signals that the command starts out ignoring. Call fills it in.
	Ignored []syscall.Signal
	// SharedGroup keeps the command in the caller's process group, and so on its terminal.
	SharedGroup bool
}

// An Outcome is how a command ended.
type Outcome struct {
	Status syscall.WaitStatus
	// Output is the end of stdout and then of stderr, with secrets masked.
	// Observed is false if stderr could not be seen, as on a terminal.
	Output   []byte
	Observed bool
	// Jobs reports whether processes of the command may live on, and Group is its process group.
	Jobs  bool
	Group int
}

// A report goes up the lifeline twice: before the command starts, and when it has ended.
type report struct {
	Failure string
	Outcome Outcome
}

// goAhead follows the Spec, once the caller can pass signals on. Those follow in turn.
const goAhead = syscall.Signal(0)

// ErrNotStarted means that no part of the command ran.
var ErrNotStarted = errors.New("the supervisor did not start")

// Streams is what a command has in place of this process's stdio and signals.
type Streams struct {
	// The caller closes these once the command has ended.
	Stdin, Stdout, Stderr *os.File
	// When Stop is closed, the command is killed with all that it started.
	Stop <-chan struct{}
}

// Call has the supervisor at the other end of lifeline run spec. If streams is nil, the
// command runs on this process's stdio, and is passed this process's signals until it ends.
func Call(lifeline *os.File, spec Spec, streams *Streams) (Outcome, error) {
	link := ipc.NewLink(lifeline)
	signals := make(chan os.Signal, 16)
	stdio := []int{0, 1, 2}
	if streams != nil {
		stdio = []int{int(streams.Stdin.Fd()), int(streams.Stdout.Fd()), int(streams.Stderr.Fd())}
	} else {
		spec.Ignored = ignoredOnEntry()
	}
	defer func() {
		go func() { // it takes a switch of threads for each signal
			signal.Stop(signals)
			close(signals)
		}()
	}()

	// The supervisor starts nothing unless it has sent its first report, which it cannot after a hang-up.
	watchdog := time.AfterFunc(cmp.Or(spec.Patience, time.Minute), func() { ipc.HangUp(lifeline) })
	sent := ipc.SendFDs(lifeline, stdio...) == nil && link.Encode(spec) == nil
	if streams == nil {
		catch(signals, spec) // it is slow, so it is done while the supervisor gets ready
	}
	var ready, ended report
	answered := sent && link.Encode(goAhead) == nil && link.Decode(&ready) == nil
	watchdog.Stop()
	if !answered {
		return unstarted(signals)
	}
	if ready.Failure != "" {
		return Outcome{}, fmt.Errorf("%w: %s", ErrNotStarted, ready.Failure)
	}
	if streams != nil {
		go kill(streams.Stop, signals, link)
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
		sig := (<-signals).(syscall.Signal)
		if slices.Contains(ending, sig) {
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
	outcome, err := Call(lifeline, spec, nil)
	reap := func() { _ = supervisor.Wait() } // its own status says nothing about the command
	if outcome.Jobs && len(spec.Secrets) > 0 {
		go reap() // it stays to mask the output of the jobs
	} else {
		reap()
	}
	return outcome, err
}

func hasTerminal() bool {
	fd, err := unix.Open("/dev/tty", unix.O_RDONLY|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	if err == nil {
		unix.Close(fd)
	}
	return err == nil
}

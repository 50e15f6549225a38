package supervise

import (
	"os"
	"os/signal"
	"slices"
	"syscall"
	"time"

	"loopsh/sandbox/internal/ipc"
)

// Terminals and agents send the ending and job-control signals to a whole
// process group, so those go to the command's group. The rest go to bash alone.
var (
	ending     = []syscall.Signal{syscall.SIGHUP, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM}
	jobControl = []syscall.Signal{syscall.SIGTSTP, syscall.SIGCONT, syscall.SIGWINCH}
	private    = []syscall.Signal{syscall.SIGUSR1, syscall.SIGUSR2, syscall.SIGALRM, syscall.SIGABRT}
)

// ignoredOnEntry knows of SIGHUP and SIGINT, as nohup and & ignore them. Go
// replaces the others' handlers before any code of ours runs, and does not say what they were.
func ignoredOnEntry() []syscall.Signal {
	return slices.DeleteFunc(slices.Clone(ending), func(sig syscall.Signal) bool { return !signal.Ignored(sig) })
}

// catch sends to signals those that the command should get in this process's stead.
func catch(signals chan<- os.Signal, spec Spec) {
	caught := slices.Concat(ending, private)
	if !spec.SharedGroup {
		caught = append(caught, jobControl...)
	}
	var wanted []os.Signal
	for _, sig := range caught {
		if !slices.Contains(spec.Ignored, sig) {
			wanted = append(wanted, sig)
		}
	}
	signal.Notify(signals, wanted...)
}

func ignore(signals []syscall.Signal) {
	for _, sig := range signals {
		signal.Ignore(sig)
	}
}

func forward(signals <-chan os.Signal, link ipc.Link) {
	for sig := range signals {
		if link.Encode(sig.(syscall.Signal)) == nil && sig == syscall.SIGTSTP {
			_ = syscall.Kill(os.Getpid(), syscall.SIGSTOP) // so that the person's shell sees the job stop
		}
	}
}

// kill ends the command when stop is closed, unless ended is closed first.
func kill(stop <-chan struct{}, ended <-chan os.Signal, link ipc.Link) {
	select {
	case <-stop:
		// After an ending signal the supervisor leaves no process. A broken link has the same effect.
		_, _ = link.Encode(syscall.SIGTERM), link.Encode(syscall.SIGKILL)
	case <-ended:
	}
}

// A witness tells a signal that was sent to the caller alone from one that was
// sent to the group that caller, supervisor and command share. The command
// already has the second kind, and so has the supervisor.
type witness struct {
	direct <-chan os.Signal
	seen   map[os.Signal]int
}

// saw reports whether the supervisor got sig too.
func (w *witness) saw(sig syscall.Signal) bool {
	patience := time.After(100 * time.Millisecond)
	for w.seen[sig] == 0 {
		select {
		case got := <-w.direct:
			w.seen[got]++
		case <-patience:
			return false
		}
	}
	w.seen[sig]--
	return true
}

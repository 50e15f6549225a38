package install

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"syscall"

	"golang.org/x/sys/unix"

	"loopsh/internal/process"
	"loopsh/sandbox"
)

// forwarded are the signals that are passed on to the agent.
var forwarded = []os.Signal{
	unix.SIGINT, unix.SIGQUIT, unix.SIGTERM, unix.SIGHUP, unix.SIGUSR1, unix.SIGUSR2, unix.SIGCONT,
}

// environ returns the environment that the agent starts in.
func (l *Launch) environ() []string { return slices.Concat(os.Environ(), l.env, l.sessionEnv) }

// Run starts the agent on this process's terminal, waits for it and removes its stand-ins.
func (l *Launch) Run() (sandbox.Result, error) {
	defer l.Discard()
	signals := make(chan os.Signal, 8)
	for _, s := range forwarded {
		if !signal.Ignored(s) { // as under nohup
			signal.Notify(signals, s)
		}
	}
	agent := exec.Command(l.program, l.args...)
	agent.Env = l.environ()
	agent.Stdin, agent.Stdout, agent.Stderr = os.Stdin, os.Stdout, os.Stderr
	if err := agent.Start(); err != nil {
		return sandbox.Result{}, err
	}
	go forward(signals, agent.Process)
	return wait(agent.Process.Pid)
}

// forward passes signals on, except those that the terminal has sent the agent too.
func forward(signals <-chan os.Signal, agent *os.Process) {
	for s := range signals {
		if (s != unix.SIGINT && s != unix.SIGQUIT) || !inForeground() {
			_ = agent.Signal(s) // it may have ended
		}
	}
}

func inForeground() bool {
	tty, err := os.Open("/dev/tty")
	if err != nil {
		return false
	}
	defer tty.Close()
	return process.InForeground(tty)
}

// wait returns how the agent ended. When it suspends itself, so does this
// process, or the user's shell would not take the terminal back.
func wait(pid int) (sandbox.Result, error) {
	for {
		var status syscall.WaitStatus
		_, err := syscall.Wait4(pid, &status, syscall.WUNTRACED, nil)
		switch {
		case errors.Is(err, syscall.EINTR):
		case err != nil:
			return sandbox.Result{}, fmt.Errorf("waiting for the agent: %w", err)
		case status.Signaled(), status.Exited():
			return sandbox.ResultOf(status), nil
		case inForeground():
			_ = unix.Kill(os.Getpid(), unix.SIGTSTP)
		}
	}
}

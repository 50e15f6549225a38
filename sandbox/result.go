package sandbox

import (
	"os"
	"strconv"
	"syscall"

	"loopsh/sandbox/internal/supervise"
)

// A Result is how a line ended. Its texts may hold anything that the line chose
// to put in a file name, so escape them before printing.
type Result struct {
	// Code is the exit status as bash reports it: 128+n for signal n.
	Code int
	// Signal is set when bash itself died of one.
	Signal syscall.Signal
	// Jobs is set if processes of the line may live on.
	Jobs bool
	// Notes say what the sandbox did to the workspace, such as setting a file aside.
	Notes []string
	// Hint says what the sandbox blocked and how to ask for it. It is empty if
	// the sandbox caused no error. A line can have one although it succeeded.
	Hint string
	// HintNeeds is set if Hint suggests the network or host need.
	HintNeeds bool
}

// ResultOf returns the Result of a process that has ended so.
func ResultOf(status syscall.WaitStatus) Result {
	if status.Signaled() {
		return Result{Code: 128 + int(status.Signal()), Signal: status.Signal()}
	}
	return Result{Code: status.ExitStatus()}
}

func resultOf(outcome supervise.Outcome) Result {
	result := ResultOf(outcome.Status)
	result.Jobs = outcome.Jobs
	return result
}

// Exit ends this process the way bash ended, by the same signal if it died of one.
func (r Result) Exit() {
	if r.Signal != 0 {
		// Go answers many signals with a stack trace, and cannot be told not to. After exec they are plain again.
		_ = syscall.Setrlimit(syscall.RLIMIT_CORE, &syscall.Rlimit{})
		script := "kill -" + strconv.Itoa(int(r.Signal)) + " $$; exit " + strconv.Itoa(r.Code)
		_ = syscall.Exec("/bin/sh", []string{"sh", "-c", script}, nil)
	}
	os.Exit(r.Code)
}

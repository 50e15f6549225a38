package supervise

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"syscall"

	"loopsh/internal/secrets"
	"loopsh/sandbox/internal/ipc"
)

// Serve plays the supervisor of one unconfined command.
func Serve(lifeline *os.File) error {
	s := supervisor{}
	if err := adoptOrphans(); err != nil {
		return err
	}
	s.serve(lifeline)
	return nil
}

// A supervisor runs one command at a time.
type supervisor struct {
	// sandbox is nil if the commands are unconfined.
	sandbox *Setup
	// masker masks the latest command's secrets.
	secrets []secrets.Value
	masker  *secrets.Masker
	// signals receives those that are sent to the supervisor itself. It is nil until they are caught.
	signals chan os.Signal
}

// serve runs the command that comes down lifeline, and closes that. It reports whether the command has
// left no process. If it has left some, serve returns only when none of them needs its output relayed.
func (s *supervisor) serve(lifeline *os.File) (clean bool) {
	defer lifeline.Close()
	defer ipc.HangUp(lifeline)
	stdio, err := ipc.ReceiveFDs(lifeline)
	if err != nil || len(stdio) != 3 {
		closeAll(stdio)
		return true
	}
	link := ipc.NewLink(lifeline)
	var spec Spec
	if link.Decode(&spec) != nil {
		closeAll(stdio)
		return true
	}
	if !slices.Equal(spec.Secrets, s.secrets) {
		s.secrets, s.masker = spec.Secrets, secrets.NewMasker(spec.Secrets)
	}
	out, err := relayOutput(&spec, stdio, s.masker)
	defer out.finish()
	var running command
	if err == nil {
		running, err = s.start(spec, stdio, link)
	}
	closeAll(stdio)
	if err != nil {
		_ = link.Encode(report{Failure: err.Error()}) // the caller may have gone
		return true
	}

	outcome := running.attend(link, witness{s.signals, map[os.Signal]int{}}, out.resize)
	if outcome.Jobs && s.sandbox != nil && s.sandbox.NoJobs {
		running.killAll(0)
		outcome.Jobs = false
	}
	out.deliver(&outcome)
	_ = link.Encode(report{Outcome: outcome}) // as above
	return !outcome.Jobs
}

// start tells the caller that the command is about to run, and starts it.
func (s *supervisor) start(spec Spec, stdio []int, link ipc.Link) (command, error) {
	if spec.SharedGroup {
		s.catchSignals(spec)
	}
	ignore(spec.Ignored)
	var pid int
	done := make(chan error)
	go func() {
		// Landlock and the priority bind one thread, which must be the one that forks. It ends with this goroutine.
		runtime.LockOSThread()
		if s.sandbox != nil {
			s.sandbox.Inherited.apply()
			if err := restrict(s.sandbox.Writable, stdio); err != nil {
				done <- err
				return
			}
		}
		var word syscall.Signal
		if link.Decode(&word) != nil || word != goAhead || link.Encode(report{}) != nil {
			done <- errors.New("the caller has gone")
			return
		}
		var err error
		pid, err = syscall.ForkExec(spec.Path, spec.Args, &syscall.ProcAttr{
			Dir: spec.Dir, Env: spec.Env, Sys: &syscall.SysProcAttr{Setpgid: !spec.SharedGroup},
			Files: []uintptr{uintptr(stdio[0]), uintptr(stdio[1]), uintptr(stdio[2])},
		})
		if err != nil {
			err = fmt.Errorf("start %s in %s: %w", spec.Path, spec.Dir, err)
		}
		done <- err
	}()
	err := <-done
	s.catchSignals(spec) // it is slow, so it comes after the start where it can
	return command{pid, spec.SharedGroup}, err
}

// catchSignals keeps the supervisor alive when an agent signals every descendant, or a line its whole
// sandbox. To ignore the signals instead would pass that on to bash.
func (s *supervisor) catchSignals(spec Spec) {
	if s.signals == nil {
		s.signals = make(chan os.Signal, 16)
		catch(s.signals, spec)
	}
}

func closeAll(fds []int) {
	for _, fd := range fds {
		syscall.Close(fd)
	}
}

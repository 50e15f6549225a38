package bash

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"os/exec"
	"slices"
	"sync"
	"syscall"
	"time"

	"loopsh/gate/action"
	"loopsh/gate/audit"
	"loopsh/sandbox"
	"loopsh/shim"
)

// gracePeriod is how long a command gets to clean up after SIGTERM.
const gracePeriod = 2 * time.Second

// A process is the loopsh that runs one line.
type process struct {
	pid    int
	output excerpt
	// decided is closed once the line has its verdict, and done once loopsh has exited and its output is read.
	decided, done chan struct{}
	// status is the exit status, as bash would report it. It is set before done is closed.
	status int

	// mu guards what loopsh has reported: the line's verdict, the folder that
	// it ended in, and the ids of the requests that wait for the person.
	mu      sync.Mutex
	row     *audit.Row
	dir     string
	pending []string
}

// start runs a line in dir. Its output also goes to live, and loopsh's reports to tell.
func (s *Shell) start(line, dir string, live io.Writer, tell func(shim.Report)) (*process, error) {
	output, outputEnd, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer outputEnd.Close()
	reports, reportsEnd, err := os.Pipe()
	if err != nil {
		return nil, errors.Join(err, output.Close())
	}
	defer reportsEnd.Close()

	cmd := exec.CommandContext(context.Background(), s.Program, "-c", "--", line)
	cmd.Dir = dir
	cmd.Env = append(cmd.Environ(), s.Options().Environ()...)
	cmd.Stdout, cmd.Stderr = outputEnd, outputEnd
	cmd.ExtraFiles = []*os.File{reportsEnd}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} // so that the line has no terminal to read or write
	if err := cmd.Start(); err != nil {
		return nil, errors.Join(err, output.Close(), reports.Close())
	}
	p := &process{
		pid: cmd.Process.Pid, output: excerpt{headSize: headSize, tailSize: tailSize},
		decided: make(chan struct{}), done: make(chan struct{}),
	}
	var reading sync.WaitGroup
	reading.Go(func() { copyOutput(io.MultiWriter(&p.output, live), output) })
	reading.Go(func() { p.readReports(reports, tell) })
	go func() {
		_ = cmd.Wait() // a failure shows in the status
		p.status = sandbox.ResultOf(cmd.ProcessState.Sys().(syscall.WaitStatus)).Code
		_ = output.SetReadDeadline(time.Now()) // this fails if the pipe has ended already
		reading.Wait()
		for _, id := range p.pendingRequests() {
			s.Requests.Remove(id)
			tell(shim.Report{Answered: id})
		}
		close(p.done)
	}()
	return p, nil
}

// copyOutput copies until the pipe's read deadline, and then what the pipe still holds. After that it discards
// what comes, because a process that the line left running would get SIGPIPE if the pipe were closed.
func copyOutput(to io.Writer, pipe *os.File) {
	_, _ = io.Copy(to, pipe) // it ends with the deadline
	if raw, err := pipe.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) {
			rest := make([]byte, 1<<20) // no pipe holds more
			if n, _ := syscall.Read(int(fd), rest); n > 0 {
				_, _ = to.Write(rest[:n])
			}
		})
	}
	_ = pipe.SetReadDeadline(time.Time{})
	go func() {
		defer pipe.Close()
		_, _ = io.Copy(io.Discard, pipe)
	}()
}

func (p *process) readReports(pipe *os.File, tell func(shim.Report)) {
	defer pipe.Close()
	for reports := json.NewDecoder(pipe); ; {
		var r shim.Report
		if reports.Decode(&r) != nil {
			return
		}
		p.mu.Lock()
		first := r.Decided != nil && r.Decided.Parent == "" && p.row == nil
		switch {
		case r.Decided != nil && r.Decided.Parent == "": // a second verdict comes if the checkpoint is incomplete
			p.row = r.Decided
		case r.Asking != nil:
			p.pending = append(p.pending, r.Asking.ID)
		case r.Answered != "":
			p.pending = slices.DeleteFunc(p.pending, func(id string) bool { return id == r.Answered })
		case r.Dir != "":
			p.dir = r.Dir
		}
		p.mu.Unlock()
		tell(r)
		if first {
			close(p.decided)
		}
	}
}

func (p *process) verdict() *audit.Row {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.row
}

func (p *process) pendingRequests() []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.pending)
}

// running reports whether the line has been allowed, and does not wait for the person.
func (p *process) running() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.row != nil && p.row.Decision == action.Allow && len(p.pending) == 0
}

func (p *process) ended() bool {
	select {
	case <-p.done:
		return true
	default:
		return false
	}
}

// stop ends a process, as gently as it allows, so that loopsh can log what became of the line.
func (s *Shell) stop(p *process) {
	requests := p.pendingRequests()
	for _, id := range requests {
		s.Requests.Remove(id)
	}
	signals := []syscall.Signal{syscall.SIGTERM, syscall.SIGKILL}
	if len(requests) > 0 && !p.running() {
		// Signal 0 does nothing. It gives loopsh time to see that its request is withdrawn, and to exit by itself.
		signals = slices.Insert(signals, 0, 0)
	}
	for _, signal := range signals {
		if p.ended() {
			return
		}
		_ = syscall.Kill(-p.pid, signal) // it may just have ended
		select {
		case <-p.done:
		case <-time.After(gracePeriod):
		}
	}
	<-p.done
}

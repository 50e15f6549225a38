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

// A process is one call of loopsh.
type process struct {
	pid    int
	output excerpt
	// decided is closed once the line has its verdict, and done once loopsh has ended and its output is in.
	decided, done chan struct{}
	// status is set by then, as bash would report it.
	status int

	mu  sync.Mutex
	row *audit.Row
	dir string
	// pending holds the ids of the requests that wait for the person.
	pending []string
}

// start runs a line in dir. Its output also goes to live, and its reports to tell.
func (s *Shell) start(line, dir string, live io.Writer, tell func(shim.Report)) (*process, error) {
	host, err := json.Marshal(s.Client())
	if err != nil {
		return nil, err
	}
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
	cmd.Dir, cmd.Stdout, cmd.Stderr, cmd.ExtraFiles = dir, outputEnd, outputEnd, []*os.File{reportsEnd}
	// In a session of its own, the line has no terminal to read or write.
	cmd.Env, cmd.SysProcAttr = append(cmd.Environ(), shim.ClientVariable+"="+string(host)), &syscall.SysProcAttr{Setsid: true}
	if err := cmd.Start(); err != nil {
		return nil, errors.Join(err, output.Close(), reports.Close())
	}
	p := &process{
		pid: cmd.Process.Pid, output: excerpt{headSize: headSize, tailSize: tailSize}, decided: make(chan struct{}), done: make(chan struct{}),
	}
	var reading sync.WaitGroup
	reading.Go(func() { copyOutput(io.MultiWriter(&p.output, live), output) })
	reading.Go(func() { p.readReports(reports, tell) })
	go func() {
		_ = cmd.Wait() // the status says it all
		p.status = sandbox.ResultOf(cmd.ProcessState.Sys().(syscall.WaitStatus)).Code
		_ = output.SetReadDeadline(time.Now()) // it may have ended already
		reading.Wait()
		for _, id := range p.pendingRequests() {
			s.Requests.Withdraw(id)
			tell(shim.Report{Answered: id})
		}
		close(p.done)
	}()
	return p, nil
}

// copyOutput copies until the pipe's deadline, and then what is still in it. A job
// that the line left behind may hold the pipe, and must not die of writing to it.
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
		case r.Decided != nil && r.Decided.Parent == "": // a line whose checkpoint falls short is judged again
			p.row = r.Decided
		case r.Asking != nil:
			p.pending = append(p.pending, r.Asking.ID)
		case r.Answered != "":
			p.pending = slices.DeleteFunc(p.pending, func(id string) bool { return id == r.Answered })
		case r.Dir != "":
			p.dir = r.Dir
		}
		p.mu.Unlock()
		if tell(r); first {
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

// running reports whether the line has been let run, and does not wait for the person.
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
		s.Requests.Withdraw(id)
	}
	signals := []syscall.Signal{0, syscall.SIGTERM, syscall.SIGKILL}
	if len(requests) == 0 || p.running() {
		signals = signals[1:]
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

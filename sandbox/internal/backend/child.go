package backend

import (
	"io"
	"os"
	"os/exec"
	"strconv"
	"sync/atomic"
	"syscall"
	"time"

	"loopsh/sandbox/internal/ipc"
)

// A child is a confiner, bubblewrap or sandbox-exec, that is to start this program in a role.
type child struct {
	exec.Cmd
	// socket is this end of the role's socket.
	socket *os.File
	// output is where the confiner complains.
	output *os.File
	// near are this process's ends of the descriptors in ExtraFiles.
	near []*os.File
	err  error
	// begun is set once the role is being played, and reaped is closed once the confiner has ended.
	begun  atomic.Bool
	reaped chan struct{}
}

func newChild() *child {
	c := &child{reaped: make(chan struct{})}
	// A session of its own keeps it from typing into the terminal. It gets none of
	// the line's variables, which could load code into it.
	c.Env, c.Dir, c.SysProcAttr = []string{}, "/", &syscall.SysProcAttr{Setsid: true}
	c.socket, _ = c.pair()
	return c
}

// pass hands file to the child, and returns the number that it has there.
func (c *child) pass(file *os.File, err error) string {
	if err != nil {
		c.err = err
	}
	c.ExtraFiles = append(c.ExtraFiles, file)
	return strconv.Itoa(ipc.FirstExtra + len(c.ExtraFiles) - 1)
}

// pair returns a socket, and the number of the child's end.
func (c *child) pair() (*os.File, string) {
	near, far, err := ipc.Pair()
	c.near = append(c.near, near)
	return near, c.pass(far, err)
}

// byDescriptor returns the command with which bubblewrap starts r.
// This program is passed as a descriptor, as its path may be out of view.
func (c *child) byDescriptor(r ipc.Role) []string {
	self := "/proc/self/fd/" + c.pass(os.Open("/proc/self/exe"))
	return append([]string{self}, r.Args(ipc.FirstExtra)...)
}

func (c *child) start(argv []string) error {
	output, input, err := os.Pipe()
	if c.err == nil {
		c.err = err
	}
	c.Path, c.Args, c.Stderr, c.output = argv[0], argv, input, output
	c.near = append(c.near, output)
	if c.err == nil {
		c.err = c.Start()
	}
	for _, far := range append(c.ExtraFiles, input) {
		far.Close()
	}
	if c.err == nil {
		go c.reap()
	}
	return c.err
}

// reap waits for the confiner. If bubblewrap is killed just after it has forked, the
// other half waits for it for ever, with the socket open. So an early end takes that along.
func (c *child) reap() {
	_ = c.Wait() // what matters is said on the socket
	if !c.begun.Load() {
		_ = syscall.Kill(-c.Process.Pid, syscall.SIGKILL)
	}
	close(c.reaped)
}

func (c *child) begin() { c.begun.Store(true) }

func (c *child) ended() bool {
	select {
	case <-c.reaped:
		return true
	default:
		return false
	}
}

// signal reaches the confiner and the role that it has started, but no line.
func (c *child) signal(sig syscall.Signal) {
	if !c.ended() {
		_ = syscall.Kill(-c.Process.Pid, sig) // they may have just gone
	}
}

func (c *child) kill() { c.signal(syscall.SIGKILL) }

// await returns when a child that has been told to end has done so. It resumes one that has been stopped, and
// kills it only as a last resort: without nsenter, it would be up to the machine's init to reap bubblewrap.
func (c *child) await() {
	defer time.AfterFunc(5*time.Second, c.kill).Stop()
	for {
		c.signal(syscall.SIGCONT)
		select {
		case <-c.reaped:
			return
		case <-time.After(50 * time.Millisecond):
		}
	}
}

// failure ends the child, and explains why it did not get as far as its role.
func (c *child) failure(err error) error {
	c.socket.Close()
	var output []byte
	if c.Process != nil {
		c.await()
		output, _ = io.ReadAll(c.output)
	}
	c.close()
	return thisMachine().diagnose(string(output) + "\n" + err.Error())
}

func (c *child) close() {
	for _, near := range c.near {
		near.Close()
	}
}

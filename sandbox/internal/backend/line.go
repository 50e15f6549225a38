package backend

import (
	"errors"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/term"

	"loopsh/sandbox/egress"
	"loopsh/sandbox/internal/ipc"
	"loopsh/sandbox/internal/plan"
	"loopsh/sandbox/internal/supervise"
)

// A Line is the sandbox of one command. Its first programs load while its layout is being worked out.
type Line struct {
	// Network is the line's own, if it has no holder's to join. It is nil otherwise.
	Network egress.Network
	// Orphanable lets Run return before the sandbox has been taken down.
	Orphanable bool

	tools Tools
	child *child
	apart *supervise.Streams
	// options is where bubblewrap waits for its options. There, `ps` and `pkill -f` in the line do not see them.
	options *os.File
	// namespaces are the last of those.
	namespaces []string
	// alone is set if the sandbox, with every job in it, ends with the command.
	alone    bool
	openings []string
}

// A Net is the network that a line is on.
type Net bool

// The two networks.
const (
	OwnNet  Net = false
	HostNet Net = true
)

// Start begins a sandbox in the namespaces of the process holder, or in new ones
// if that is 0. Build and Run must follow, or Abandon.
func Start(tools Tools, holder int, net Net, apart *supervise.Streams) (*Line, error) {
	c := newChild()
	line := &Line{tools: tools, child: c, apart: apart}
	if Seatbelt {
		return line, nil
	}
	var enter []string
	part := ipc.Supervise
	if line.alone = holder == 0; line.alone {
		line.namespaces = append(freshProc(), "--unshare-pid", "--unshare-ipc", "--die-with-parent")
		if net == OwnNet {
			supplier, _ := c.pair()
			line.namespaces, part, line.Network = append(line.namespaces, "--unshare-net"), ipc.Alone, egress.NewInside(supplier)
		}
	} else {
		// bubblewrap cannot join a network namespace, and Go, being threaded, cannot join a user one.
		enter = []string{tools.Nsenter, "-t", strconv.Itoa(holder), "-U", "-m", "-p", "-i", "--preserve-credentials"}
		if net == OwnNet {
			enter = append(enter, "-n")
		}
		line.namespaces = []string{"--bind", "/proc", "/proc"}
	}
	if apart == nil && term.IsTerminal(1) {
		c.Stdout = os.Stdout // bubblewrap then gives the terminal a name in /dev
	}
	var optionsFD string
	line.options, optionsFD = c.pair()
	if err := c.start(slices.Concat(enter, []string{tools.Confiner, "--args", optionsFD}, c.playing(part))); err != nil {
		return nil, c.failure(err)
	}
	return line, nil
}

// Build has the sandbox laid out as l. It does not wait for that.
func (line *Line) Build(l plan.Layout) error {
	line.openings = l.Openings()
	if Seatbelt {
		self := line.child.playing(ipc.Supervise)
		return line.child.start(slices.Concat([]string{line.tools.Confiner}, l.Seatbelt(self[0]), self))
	}
	_, err := io.WriteString(line.options, strings.Join(append(l.Bubblewrap(), line.namespaces...), "\x00")+"\x00")
	return errors.Join(err, line.options.Close())
}

// Run runs spec in the sandbox. If it returns a *Trouble, nothing has run.
func (line *Line) Run(spec supervise.Spec) (supervise.Outcome, error) {
	spec.Confined, spec.Writable = true, line.openings
	outcome, err := supervise.Call(line.child.socket, spec, line.apart, line.child.begin)
	if errors.Is(err, supervise.ErrNotStarted) {
		return outcome, line.Abandon(err)
	}
	line.child.close()
	if line.alone {
		_ = line.child.Process.Kill() // --die-with-parent does the rest
	}
	// Taking the sandbox down is slow, and the supervisor stays while a job needs its stderr.
	if !outcome.Jobs && !line.Orphanable {
		<-line.child.reaped
	}
	return outcome, err
}

// Abandon takes the sandbox down unused, and explains err.
func (line *Line) Abandon(err error) error {
	line.options.Close()
	return line.child.failure(err)
}

// Discard takes down a sandbox that has not been built.
func (line *Line) Discard() {
	// With no options at all, bubblewrap would go on to build an empty one.
	_, _ = io.WriteString(line.options, "--discarded\x00")
	line.options.Close()
	<-line.child.reaped
	line.child.close()
}

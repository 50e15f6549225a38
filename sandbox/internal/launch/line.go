package launch

import (
	"errors"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/term"

	"loopsh/sandbox/internal/gateway"
	"loopsh/sandbox/internal/layout"
	"loopsh/sandbox/internal/role"
	"loopsh/sandbox/internal/supervise"
)

// A Line is a sandbox that is being built for one command.
type Line struct {
	// Network is the line's own, if it has no holder's to join. It is nil otherwise.
	Network gateway.Network

	child  *child
	layout layout.Layout
	// alone is set if the sandbox, with every job in it, ends with the command.
	alone bool
}

// Start builds l in the namespaces of the process holder, or in new ones if that is 0.
func Start(tools Tools, holder int, l layout.Layout) (*Line, error) {
	c := newChild()
	line := &Line{child: c, layout: l, alone: holder == 0 && !Seatbelt}
	var err error
	if Seatbelt {
		self := c.playing(role.Supervise)
		err = c.start(slices.Concat([]string{tools.Confiner}, l.Seatbelt(self[0]), self))
	} else {
		err = line.bubblewrap(tools, holder)
	}
	if err != nil {
		return nil, c.failure(err)
	}
	return line, nil
}

func (line *Line) bubblewrap(tools Tools, holder int) error {
	c, args, part := line.child, line.layout.Bubblewrap(), role.Supervise
	var enter []string
	if holder == 0 {
		args = append(args, "--unshare-pid", "--unshare-ipc", "--die-with-parent")
		if !line.layout.HostNetwork {
			supplier, _ := c.pair()
			args, part, line.Network = append(args, "--unshare-net"), role.Alone, gateway.NewInside(supplier)
		}
	} else {
		// bubblewrap cannot join a network namespace, and Go, being threaded, cannot join a user one.
		enter = []string{tools.Nsenter, "-t", strconv.Itoa(holder), "-U", "-m", "-p", "-i", "--preserve-credentials"}
		if !line.layout.HostNetwork {
			enter = append(enter, "-n")
		}
	}
	if term.IsTerminal(1) {
		c.Stdout = os.Stdout // bubblewrap then gives the terminal a name in /dev
	}
	// The options go by a socket, where `ps` and `pkill -f` in the line do not see them.
	options, optionsFD := c.pair()
	if err := c.start(slices.Concat(enter, []string{tools.Confiner, "--args", optionsFD}, c.playing(part))); err != nil {
		return err
	}
	defer options.Close()
	_, err := io.WriteString(options, strings.Join(args, "\x00")+"\x00")
	return err
}

// Run runs spec in the sandbox. If it returns a *Trouble, nothing has run.
func (line *Line) Run(spec supervise.Spec) (supervise.Outcome, error) {
	spec.Confined, spec.Writable = true, line.layout.Openings()
	outcome, err := supervise.Call(line.child.socket, spec)
	if errors.Is(err, supervise.ErrNotStarted) {
		return outcome, line.child.failure(err)
	}
	line.child.close()
	if line.alone {
		_ = line.child.Process.Kill() // --die-with-parent does the rest
	}
	if outcome.Jobs && !line.alone {
		go line.reap() // the supervisor stays for as long as a job needs its stderr
	} else {
		line.reap()
	}
	return outcome, err
}

// Abandon takes the sandbox down unused, and explains err.
func (line *Line) Abandon(err error) error { return line.child.failure(err) }

func (line *Line) reap() { _ = line.child.Wait() }

// Prove shows that the sandbox works by running it, with a holder or without.
func Prove(tools Tools, holder int) error {
	line, err := Start(tools, holder, layout.Layout{Tmp: "/tmp"})
	if err == nil {
		_, err = line.Run(supervise.Spec{})
	}
	return err
}

// Establish sets up the best sandbox that works here. On Linux that has a
// holder, or else a Trouble says why each line gets a sandbox of its own.
func Establish(tools Tools) (*Holder, *Trouble, error) {
	if Seatbelt {
		return nil, nil, Prove(tools, 0)
	}
	const effect = ", so each line gets a fresh sandbox and its background jobs end with it"
	if tools.Nsenter == "" {
		return nil, &Trouble{"nsenter is not installed" + effect, "install util-linux"}, Prove(tools, 0)
	}
	holder, err := startHolder(tools)
	if err != nil {
		return nil, nil, err
	}
	trouble, failed := errors.AsType[*Trouble](Prove(tools, holder.PID))
	if !failed {
		return holder, nil, nil
	}
	holder.Stop()
	return nil, &Trouble{"with nsenter, " + trouble.Cause + effect, trouble.Fix}, Prove(tools, 0)
}

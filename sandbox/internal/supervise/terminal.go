package supervise

import (
	"errors"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"
)

// A terminal lets a command whose output is relayed go on seeing a terminal. It writes to an inner one,
// and still reads from the outer one. The methods of a nil terminal do nothing, and all do what they can.
type terminal struct {
	// inner is the master of the command's terminal, and outer is the caller's terminal.
	inner, outer int
	// modes are the inner terminal's, as last seen.
	modes unix.Termios
}

// openTerminal returns both sides of a new terminal.
func openTerminal() (master, slave int, err error) {
	near, far, err := pty.Open()
	if err != nil {
		return 0, 0, err
	}
	defer near.Close()
	defer far.Close()
	master, errMaster := duplicate(int(near.Fd()))
	slave, errSlave := duplicate(int(far.Fd()))
	return master, slave, errors.Join(errMaster, errSlave)
}

// imitate gives the inner terminal the outer one's size and modes.
func (t *terminal) imitate() {
	if t == nil {
		return
	}
	t.resize()
	if modes, err := unix.IoctlGetTermios(t.outer, getTerminalModes); err == nil {
		modes.Oflag &^= unix.OPOST // the outer terminal translates newlines
		_ = unix.IoctlSetTermios(t.inner, setTerminalModes, modes)
		t.modes = *modes
	}
}

func (t *terminal) resize() {
	if t == nil {
		return
	}
	if size, err := unix.IoctlGetWinsize(t.outer, unix.TIOCGWINSZ); err == nil {
		_ = unix.IoctlSetWinsize(t.inner, unix.TIOCSWINSZ, size)
	}
}

// followModes passes on a change to how input is read. Programs that use curses make it through stdout.
func (t *terminal) followModes() {
	if t == nil {
		return
	}
	inner, err := unix.IoctlGetTermios(t.inner, getTerminalModes)
	if err != nil || *inner == t.modes {
		return
	}
	t.modes = *inner
	if outer, err := unix.IoctlGetTermios(t.outer, getTerminalModes); err == nil {
		outer.Iflag, outer.Lflag, outer.Cc = inner.Iflag, inner.Lflag, inner.Cc
		_ = unix.IoctlSetTermios(t.outer, setTerminalModes, outer)
	}
}

package ask

import (
	"errors"
	"io"
	"os"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"loopsh/internal/lazy"
)

const (
	// pause is the silence that tells a key pressed by itself from a letter of some text.
	pause = 500 * time.Millisecond
	// poll is how long a read waits for input before its caller looks at other things.
	poll = 50 * time.Millisecond
	// maxBurst bounds what is kept of a burst. One key is all that can matter.
	maxBurst = 4 << 10
)

// The ways in which a question ends without an answer.
var (
	errInterrupted = errors.New("interrupted")
	errWithdrawn   = errors.New("withdrawn")
)

// controlSequence matches what a terminal sends for an arrow key or a change of focus.
var controlSequence = lazy.Regexp(`\x1b(\[[0-?]*[ -/]*[@-~]|O[A-Z])`)

// A keyboard reads a raw terminal in bursts: runs of input with no pause in them.
type keyboard struct{ tty *os.File }

// burst waits up to wait for input, and returns all that comes until the next pause, without
// control sequences. It gives up when open returns false, and at once on Ctrl-C or Ctrl-D.
func (k keyboard) burst(wait time.Duration, open func() bool) (string, error) {
	var text []byte
	for open() {
		input, err := k.read(min(wait, poll))
		switch {
		case err != nil:
			return "", err
		case strings.ContainsAny(input, "\x03\x04"):
			return "", errInterrupted
		case input != "":
			text = append(text, input...)
			text = text[:min(len(text), maxBurst)]
			wait = pause
		case wait <= poll:
			return controlSequence().ReplaceAllString(string(text), ""), nil
		default:
			// Silence is counted in polls, so that a stall of this process does not pass for a pause.
			wait -= poll
		}
	}
	return "", errWithdrawn
}

// drain removes what has been typed so far, and returns the last of it.
func (k keyboard) drain() (last string) {
	for {
		input, err := k.read(0)
		if err != nil || input == "" {
			return last
		}
		last = input
	}
}

// read returns the input that is ready within wait, or "" if there is none.
func (k keyboard) read(wait time.Duration) (string, error) {
	fd := int(k.tty.Fd())
	var ready unix.FdSet
	ready.Set(fd)
	timeout := unix.NsecToTimeval(wait.Nanoseconds())
	n, err := unix.Select(fd+1, &ready, nil, nil, &timeout)
	if errors.Is(err, unix.EINTR) {
		return k.read(wait)
	}
	if err != nil || n == 0 {
		return "", err
	}
	var input [256]byte
	n, err = io.ReadAtLeast(k.tty, input[:], 1)
	return string(input[:n]), err
}

// keyOf returns a burst in lower case, without the Enter that many people add from habit.
func keyOf(burst string) string { return strings.ToLower(strings.TrimRight(burst, "\r\n")) }

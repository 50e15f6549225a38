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
	// pause is how long input must stop for a key to count as pressed by itself, and not as part of some text.
	pause = 500 * time.Millisecond
	// pollInterval is how often a wait for input checks whether to give up.
	pollInterval = 50 * time.Millisecond
	// maxBurst bounds how much of a burst is kept. Only a burst of one key can be an answer.
	maxBurst = 4 << 10
)

// The ways in which a prompt ends without an answer.
var (
	errInterrupted = errors.New("interrupted")
	errWithdrawn   = errors.New("withdrawn")
)

// controlSequence matches what a terminal sends for an arrow key or a change of focus.
var controlSequence = lazy.Regexp(`\x1b(\[[0-?]*[ -/]*[@-~]|O[A-Z])`)

// A keyboard reads a raw terminal in bursts: runs of input with no pause in them.
// That way the "y" in typed or pasted text is never taken for an answer.
type keyboard struct{ tty *os.File }

// readBurst waits up to wait for input, and returns all that comes until the next pause, without
// control sequences. It gives up when stillOpen returns false, and at once on Ctrl-C or Ctrl-D.
func (k keyboard) readBurst(wait time.Duration, stillOpen func() bool) (string, error) {
	var text []byte
	for stillOpen() {
		input, err := k.read(min(wait, pollInterval))
		switch {
		case err != nil:
			return "", err
		case strings.ContainsAny(input, "\x03\x04"):
			return "", errInterrupted
		case input != "":
			text = append(text, input...)
			text = text[:min(len(text), maxBurst)]
			wait = pause
		case wait <= pollInterval:
			return controlSequence().ReplaceAllString(string(text), ""), nil
		default:
			// Count polls and not the clock, so that a stall of this process is not taken for a pause.
			wait -= pollInterval
		}
	}
	return "", errWithdrawn
}

// always is the stillOpen of a read that is never given up.
func always() bool { return true }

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

// normalizeKey returns a burst in lower case, without the Enter that many people add from habit.
func normalizeKey(burst string) string { return strings.ToLower(strings.TrimRight(burst, "\r\n")) }

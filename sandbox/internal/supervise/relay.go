package supervise

import (
	"bufio"
	"cmp"
	"errors"
	"io"
	"os"
	"slices"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
	"golang.org/x/term"

	"loopsh/internal/secrets"
)

const (
	// tailSize is how much of each stream is kept for Outcome.Output.
	tailSize = 32 << 10
	// bufferSize is how much a relay copies at a time.
	bufferSize = 256 << 10
)

var buffers = sync.Pool{New: func() any { return new([bufferSize]byte) }}

// A relay copies what a command writes to where the caller wants it, masks secrets in it, and keeps its end.
type relay struct {
	from, to *os.File
	// terminal is set if from is a terminal's master, and not a pipe.
	terminal *terminal
	// masked is nil if there are no secrets.
	masked *secrets.Stream
	// joined makes one write of what masking passes on in two, so that the other stream cannot come between.
	joined *bufio.Writer
	tail   []byte
	// caughtUp gets the tail when a deadline has asked for it. done is closed when the relay has ended.
	caughtUp chan []byte
	done     chan struct{}
}

// startRelay returns a relay to the descriptor to, which it takes over, and the descriptor that feeds it.
func startRelay(to int, masker *secrets.Masker) (r *relay, input int, err error) {
	r = &relay{caughtUp: make(chan []byte, 1), done: make(chan struct{})}
	var from int
	if term.IsTerminal(to) {
		from, input, err = openTerminal()
		r.terminal = &terminal{inner: from, outer: to}
	} else {
		from, input, err = openPipe()
		enlarge(to, bufferSize) // so that a write does not wait for the reader several times
	}
	if err != nil {
		return nil, 0, err
	}
	r.terminal.imitate()
	_ = unix.SetNonblock(from, true) // for deadlines; it cannot fail on an open descriptor
	r.from, r.to = os.NewFile(uintptr(from), "relay"), os.NewFile(uintptr(to), "output")
	r.joined = bufio.NewWriter(writerFunc(r.emit))
	if masker != nil {
		r.masked = masker.Writer(r.joined)
	}
	go r.run()
	return r, input, nil
}

func openPipe() (output, input int, err error) {
	var fds [2]int
	if err := syscall.Pipe(fds[:]); err != nil {
		return 0, 0, os.NewSyscallError("pipe", err)
	}
	unix.CloseOnExec(fds[0])
	unix.CloseOnExec(fds[1])
	enlarge(fds[0], bufferSize)
	return fds[0], fds[1], nil
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(text []byte) (int, error) { return f(text) }

// emit writes text that needs no more masking.
func (r *relay) emit(text []byte) (int, error) {
	if len(r.tail) > 2*tailSize {
		r.tail = append(r.tail[:0], r.tail[len(r.tail)-tailSize:]...)
	}
	r.tail = append(r.tail, text[max(0, len(text)-tailSize):]...)
	return r.to.Write(text)
}

// run copies until the last writer has gone. If the reader goes first, the command finds that out as the pipe closes.
func (r *relay) run() {
	defer close(r.done)
	defer r.to.Close()
	defer r.from.Close()
	defer r.joined.Flush()
	var to io.Writer = writerFunc(r.emit)
	if r.masked != nil {
		to = r.masked
		defer r.masked.Close()
	}
	buffer := buffers.Get().(*[bufferSize]byte)
	defer buffers.Put(buffer)
	for {
		size, err := r.from.Read(buffer[:])
		switch {
		case errors.Is(err, os.ErrDeadlineExceeded):
			err = r.catchUp(to, buffer[:])
		case size > 0:
			r.terminal.followModes()
			_, err = to.Write(buffer[:size])
		}
		// Held back, the end of a word would show after what the other stream writes next.
		if err == nil && r.masked != nil && r.masked.Pending() && r.waiting() == 0 {
			err = r.masked.Idle()
		}
		if err != nil || r.joined.Flush() != nil {
			return
		}
	}
}

// waiting returns how many bytes can be read now.
func (r *relay) waiting() (size int) {
	if raw, err := r.from.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) { size, _ = unix.IoctlGetInt(int(fd), bytesWaiting) })
	}
	return size
}

// catchUp passes on what is waiting, and answers deliver.
func (r *relay) catchUp(to io.Writer, buffer []byte) error {
	_ = r.from.SetReadDeadline(time.Time{}) // from is open, so this cannot fail
	_, err := io.CopyBuffer(to, io.LimitReader(r.from, int64(r.waiting())), buffer)
	if err == nil && r.masked != nil {
		err = r.masked.Idle()
	}
	err = cmp.Or(err, r.joined.Flush())
	r.caughtUp <- slices.Clone(r.tail)
	return err
}

// deliver returns once all that has been written so far has been passed on. It returns the end of that.
// It may be called once.
func (r *relay) deliver() []byte {
	_ = r.from.SetReadDeadline(time.Now()) // it fails only if the relay has ended
	select {
	case tail := <-r.caughtUp:
		return tail
	case <-r.done:
		return r.tail
	}
}

// endsSoon reports whether the relay ends within a moment, as it does once no process can write to it.
func (r *relay) endsSoon() bool {
	select {
	case <-r.done:
		return true
	case <-time.After(200 * time.Millisecond):
		return false
	}
}

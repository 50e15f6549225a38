package supervise

import (
	"errors"
	"io"
	"os"
	"strconv"
	"time"

	"golang.org/x/sys/unix"
)

// tailSize is how much of stderr is kept to look for a cause in.
const tailSize = 32 << 10

// A tap sees what a command writes to stderr.
type tap interface {
	// tail returns the last of it, once bash has ended, and whether it could be seen.
	tail() ([]byte, bool)
	// linger returns when no job depends on the tap.
	linger()
}

// tapStderr returns a tap and the descriptor to give the command as stderr.
// Nothing comes between the command and a terminal, a file, or a stream that
// stdout shares, so the order of the two is never changed.
func tapStderr(stdout, stderr int) (tap, int) {
	var out, errs unix.Stat_t
	if unix.Fstat(stdout, &out) != nil || unix.Fstat(stderr, &errs) != nil {
		return blind{}, stderr
	}
	switch errs.Mode & unix.S_IFMT {
	case unix.S_IFREG:
		if file, err := os.Open("/dev/fd/" + strconv.Itoa(stderr)); err == nil {
			return rereader{file, errs.Size}, stderr
		}
	case unix.S_IFIFO, unix.S_IFSOCK:
		if out.Dev != errs.Dev || out.Ino != errs.Ino {
			return startRelay(stderr)
		}
	}
	return blind{}, stderr
}

type blind struct{}

func (blind) tail() ([]byte, bool) { return nil, false }
func (blind) linger()              {}

// A rereader reads back what was added to a file.
type rereader struct {
	file  *os.File
	start int64
}

func (r rereader) tail() ([]byte, bool) {
	info, err := r.file.Stat()
	if err != nil {
		return nil, false
	}
	text, err := io.ReadAll(io.NewSectionReader(r.file, max(r.start, info.Size()-tailSize), tailSize))
	return text, err == nil
}

func (rereader) linger() {}

// A relay copies a pipe to the real stderr, for as long as any job holds the pipe.
type relay struct {
	from, to *os.File
	kept     []byte
	paused   chan struct{}
}

func startRelay(stderr int) (tap, int) {
	from, pipe, err := os.Pipe()
	if err != nil {
		return blind{}, stderr
	}
	defer pipe.Close()
	fd, err := unix.FcntlInt(pipe.Fd(), unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		return blind{}, stderr
	}
	r := &relay{from: from, to: os.NewFile(uintptr(stderr), "stderr"), paused: make(chan struct{})}
	go func() {
		defer close(r.paused)
		r.copy(r.from)
	}()
	return r, fd
}

func (r *relay) Write(text []byte) (int, error) {
	r.kept = append(r.kept, text...)
	r.kept = r.kept[max(0, len(r.kept)-tailSize):]
	return r.to.Write(text)
}

func (r *relay) copy(from io.Reader) {
	if _, err := io.Copy(r, from); err != nil && !errors.Is(err, os.ErrDeadlineExceeded) {
		r.from.Close() // the reader has gone, and now the command finds that out too
	}
}

// tail first delivers what is in the pipe, but waits for nothing that a job writes later.
func (r *relay) tail() ([]byte, bool) {
	_ = r.from.SetReadDeadline(time.Now()) // fails only if the pipe is closed, as do the calls below
	<-r.paused
	_ = r.from.SetReadDeadline(time.Time{})
	if raw, err := r.from.SyscallConn(); err == nil {
		var waiting int
		_ = raw.Control(func(fd uintptr) { waiting, _ = unix.IoctlGetInt(int(fd), bytesWaiting) })
		r.copy(io.LimitReader(r.from, int64(waiting)))
	}
	return r.kept, true
}

func (r *relay) linger() { r.copy(r.from) }

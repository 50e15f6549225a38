package ipc

import (
	"bufio"
	"cmp"
	"encoding/gob"
	"errors"
	"io"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// A Link exchanges values over a stream. It uses gob because paths, arguments
// and variables are bytes, which JSON would alter.
type Link struct {
	*gob.Decoder
	io.Closer
	encoder *gob.Encoder
	pending *bufio.Writer
}

// NewLink returns a Link over stream.
func NewLink(stream io.ReadWriteCloser) Link {
	pending := bufio.NewWriter(stream)
	return Link{gob.NewDecoder(stream), stream, gob.NewEncoder(pending), pending}
}

// Encode sends a value together with the types that describe it, so that the other end wakes once.
func (l Link) Encode(value any) error { return cmp.Or(l.encoder.Encode(value), l.pending.Flush()) }

// Pair returns two connected sockets.
func Pair() (near, far *os.File, err error) {
	syscall.ForkLock.RLock() // macOS cannot make a socket close-on-exec in one step
	defer syscall.ForkLock.RUnlock()
	fds, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM, 0)
	if err != nil {
		return nil, nil, os.NewSyscallError("socketpair", err)
	}
	unix.CloseOnExec(fds[0])
	unix.CloseOnExec(fds[1])
	return os.NewFile(uintptr(fds[0]), "socket"), os.NewFile(uintptr(fds[1]), "socket"), nil
}

// SendFDs passes copies of fds, which may be none, to the other end of socket.
func SendFDs(socket *os.File, fds ...int) error {
	var rights []byte
	if len(fds) > 0 {
		rights = unix.UnixRights(fds...)
	}
	return os.NewSyscallError("sendmsg", unix.Sendmsg(int(socket.Fd()), []byte{0}, rights, nil, 0))
}

// ReceiveFDs takes what one SendFDs sent, up to three descriptors.
func ReceiveFDs(socket *os.File) ([]int, error) {
	control := make([]byte, unix.CmsgSpace(3*4))
	n, size, _, _, err := unix.Recvmsg(int(socket.Fd()), make([]byte, 1), control, 0)
	switch {
	case errors.Is(err, unix.EINTR):
		return ReceiveFDs(socket)
	case err != nil:
		return nil, os.NewSyscallError("recvmsg", err)
	case n == 0:
		return nil, io.EOF
	}
	messages, err := unix.ParseSocketControlMessage(control[:size])
	if err != nil || len(messages) == 0 {
		return nil, err
	}
	fds, err := unix.ParseUnixRights(&messages[0])
	for _, fd := range fds {
		unix.CloseOnExec(fd)
	}
	return fds, err
}

// Socket returns a new local socket that prepare has connected or bound.
func Socket(prepare func(fd int) error) (*os.File, error) {
	syscall.ForkLock.RLock()
	fd, err := unix.Socket(unix.AF_UNIX, unix.SOCK_STREAM, 0)
	unix.CloseOnExec(fd)
	syscall.ForkLock.RUnlock()
	if err != nil {
		return nil, os.NewSyscallError("socket", err)
	}
	if err := prepare(fd); err != nil {
		unix.Close(fd)
		return nil, err
	}
	return os.NewFile(uintptr(fd), "socket"), nil
}

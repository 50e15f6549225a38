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
	encoder *gob.Encoder
	pending *bufio.Writer
}

// NewLink returns a Link over stream. It reads ahead, so a peer that also sends descriptors
// on the stream must do that before its value, and only when no other value is on its way.
func NewLink(stream io.ReadWriter) Link {
	pending := bufio.NewWriter(stream)
	return Link{gob.NewDecoder(stream), gob.NewEncoder(pending), pending}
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
	return use(socket, "sendmsg", func(fd int) error { return unix.Sendmsg(fd, []byte{0}, rights, nil, 0) })
}

// use makes a system call on a socket that another goroutine may close. An interrupted call is made again.
func use(socket *os.File, name string, call func(fd int) error) error {
	raw, err := socket.SyscallConn()
	if err != nil {
		return err
	}
	closed := raw.Control(func(fd uintptr) {
		for err = unix.EINTR; errors.Is(err, unix.EINTR); {
			err = call(int(fd))
		}
	})
	return cmp.Or(closed, os.NewSyscallError(name, err))
}

// ReceiveFDs takes what one SendFDs sent, up to three descriptors.
func ReceiveFDs(socket *os.File) ([]int, error) {
	control := make([]byte, unix.CmsgSpace(3*4))
	var n, size int
	err := use(socket, "recvmsg", func(fd int) (err error) {
		n, size, _, _, err = unix.Recvmsg(fd, make([]byte, 1), control, 0)
		return err
	})
	if err != nil || n == 0 {
		return nil, cmp.Or(err, io.EOF)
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

// SendFile passes a copy of file to the other end of socket. file may be nil.
func SendFile(socket, file *os.File) error {
	if file == nil {
		return SendFDs(socket)
	}
	return SendFDs(socket, int(file.Fd()))
}

// ReceiveFile takes what one SendFile sent.
func ReceiveFile(socket *os.File) (*os.File, error) {
	fds, err := ReceiveFDs(socket)
	if len(fds) == 0 {
		return nil, err
	}
	return os.NewFile(uintptr(fds[0]), "received"), nil
}

// HangUp ends a connection, and wakes whoever is waiting on it. The socket still has to be closed.
func HangUp(socket *os.File) {
	_ = use(socket, "shutdown", func(fd int) error { return unix.Shutdown(fd, unix.SHUT_RDWR) }) // it may be closed
}

// HangUpWriting tells the other end that nothing more will come. Its own messages can still be read.
func HangUpWriting(socket *os.File) {
	_ = use(socket, "shutdown", func(fd int) error { return unix.Shutdown(fd, unix.SHUT_WR) }) // it may have hung up
}

// Listen returns a new local socket that accepts connections at address.
func Listen(address *unix.SockaddrUnix) (*os.File, error) {
	return Socket(func(fd int) error {
		return cmp.Or(unix.Bind(fd, address), unix.Listen(fd, unix.SOMAXCONN))
	})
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

// Accept waits for a connection to a listening socket.
func Accept(listener *os.File) (*os.File, error) {
	waiting := []unix.PollFd{{Fd: int32(listener.Fd()), Events: unix.POLLIN}}
	for {
		if _, err := unix.Poll(waiting, -1); !errors.Is(err, unix.EINTR) {
			break
		}
	}
	syscall.ForkLock.RLock() // it is not held while waiting, or nothing could be started
	defer syscall.ForkLock.RUnlock()
	fd, _, err := unix.Accept(int(listener.Fd()))
	if err != nil {
		return nil, os.NewSyscallError("accept", err)
	}
	unix.CloseOnExec(fd)
	return os.NewFile(uintptr(fd), "socket"), nil
}

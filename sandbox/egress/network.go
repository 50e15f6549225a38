package egress

import (
	"errors"
	"io"
	"net"
	"net/netip"
	"os"
	"sync"

	"golang.org/x/sys/unix"

	"loopsh/sandbox/internal/ipc"
)

// A Network is one side of the gateway.
type Network interface {
	Listen(netip.AddrPort) (net.Listener, error)
	Dial(netip.AddrPort) (net.Conn, error)
}

// Host is the network of this process.
type Host struct{}

// Listen opens a TCP port.
func (Host) Listen(at netip.AddrPort) (net.Listener, error) { return net.Listen("tcp", at.String()) }

// Dial connects to a TCP port.
func (Host) Dial(at netip.AddrPort) (net.Conn, error) { return net.Dial("tcp", at.String()) }

// Inside is the network of a sandbox. A socket belongs for good to the network
// in which it was made, so all it takes is a process in there that calls Supply.
type Inside struct {
	mu       sync.Mutex
	supplier *os.File
}

// NewInside returns the network of the process at the other end of supplier.
func NewInside(supplier *os.File) *Inside { return &Inside{supplier: supplier} }

// Supply makes a TCP socket for each request, until the other end hangs up.
func Supply(requests *os.File) {
	family := make([]byte, 1)
	for {
		if _, err := io.ReadFull(requests, family); err != nil {
			return
		}
		// If an answer cannot be sent, the next read fails too.
		fd, err := unix.Socket(int(family[0]), unix.SOCK_STREAM, 0)
		if err != nil {
			_ = ipc.SendFDs(requests)
			continue
		}
		unix.CloseOnExec(fd)
		_ = ipc.SendFDs(requests, fd)
		unix.Close(fd)
	}
}

func sockaddr(at netip.AddrPort) (family int, address unix.Sockaddr) {
	if at.Addr().Is4() {
		return unix.AF_INET, &unix.SockaddrInet4{Port: int(at.Port()), Addr: at.Addr().As4()}
	}
	return unix.AF_INET6, &unix.SockaddrInet6{Port: int(at.Port()), Addr: at.Addr().As16()}
}

// socket gets a new socket from the sandbox, and has use bind or connect it.
func (in *Inside) socket(at netip.AddrPort, use func(fd int, address unix.Sockaddr) error) (*os.File, error) {
	family, address := sockaddr(at)
	in.mu.Lock()
	_, _ = in.supplier.Write([]byte{byte(family)}) // a failure shows in the answer
	fds, err := ipc.ReceiveFDs(in.supplier)
	in.mu.Unlock()
	if len(fds) != 1 {
		return nil, errors.Join(errors.New("the sandbox supplied no socket"), err)
	}
	if err := use(fds[0], address); err != nil {
		unix.Close(fds[0])
		return nil, err
	}
	return os.NewFile(uintptr(fds[0]), at.String()), nil
}

// Listen opens a TCP port.
func (in *Inside) Listen(at netip.AddrPort) (net.Listener, error) {
	socket, err := in.socket(at, func(fd int, address unix.Sockaddr) error {
		if err := unix.SetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_REUSEADDR, 1); err != nil {
			return err
		}
		if err := unix.Bind(fd, address); err != nil {
			return err
		}
		return unix.Listen(fd, unix.SOMAXCONN)
	})
	if err != nil {
		return nil, err
	}
	defer socket.Close()
	return net.FileListener(socket)
}

// Dial connects to a TCP port.
func (in *Inside) Dial(at netip.AddrPort) (net.Conn, error) {
	socket, err := in.socket(at, unix.Connect)
	if err != nil {
		return nil, err
	}
	defer socket.Close()
	return net.FileConn(socket)
}

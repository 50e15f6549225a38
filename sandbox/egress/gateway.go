// Package egress is a sandbox's only way out. It joins the sandbox's loopback to the host's,
// port by port, and is the HTTP proxy.
//
// The proxy passes on, unread, what goes to a domain that the settings list. It reads the requests
// for which a line has a grant: a service under internal checks each, and adds the person's credential.
// For any other host it asks the person, if one is there. docs/remote.md has the full account.
package egress

import (
	"errors"
	"net"
	"net/netip"
	"os"
	"slices"
	"syscall"
	"time"

	"loopsh/gate/action"
	"loopsh/internal/netguard"
	"loopsh/sandbox/internal/ipc"
)

// Upstream is how the proxy reaches the network. Tests put their own in its place.
var Upstream = netguard.System

var loopbacks = []netip.Addr{netip.AddrFrom4([4]byte{127, 0, 0, 1}), netip.IPv6Loopback()}

// A Gateway is all that connects one sandbox to the host's network. It is not safe for concurrent use.
type Gateway struct {
	inside Network
	// published are the sandbox's ports that the host can reach, and local the reverse.
	published, local forwards

	// proxy is nil until a line has used it.
	proxy *proxy
}

// New returns a Gateway to inside, with nothing open.
func New(inside Network) *Gateway {
	return &Gateway{inside: inside, published: forwards{}, local: forwards{}}
}

// Admit opens exactly these ports of the host to the sandbox, and exactly these domains to a workspace.
func (g *Gateway) Admit(workspace string, domains action.Domains, ports []uint16) {
	if _, shared := g.inside.(Host); !shared {
		// A port that is published leads back into the sandbox.
		ports = slices.DeleteFunc(slices.Clone(ports), func(port uint16) bool { return g.published[port] != nil })
		g.local.set(ports, g.inside, Host{})
	}
	if g.proxy != nil {
		g.proxy.setDomains(workspace, domains)
	}
}

// Attend gives a line the proxy, with these domains. It returns a socket for Open, and does not wait.
func (g *Gateway) Attend(l Line, domains action.Domains) (*os.File, error) {
	if g.proxy == nil {
		listener, err := g.inside.Listen(netip.AddrPortFrom(loopbacks[0], 0))
		if err != nil {
			return nil, err
		}
		g.proxy = newProxy(g.inside, listener)
	}
	g.proxy.setDomains(l.Places.Root, domains)
	near, far, err := ipc.Pair()
	if err == nil {
		go g.proxy.attend(near, l)
	}
	return far, err
}

// Publish opens exactly these ports of the sandbox on the host's loopback, except
// the gateway's own and those that the host is using.
func (g *Gateway) Publish(ports []uint16) {
	g.published.set(slices.DeleteFunc(ports, g.listensInside), Host{}, g.inside)
}

// listensInside reports whether a port of the sandbox is the gateway's own.
func (g *Gateway) listensInside(port uint16) bool {
	isProxy := g.proxy != nil && int(port) == g.proxy.listener.Addr().(*net.TCPAddr).Port
	return isProxy || g.local[port] != nil
}

// Close stops listening. Open connections go on.
func (g *Gateway) Close() {
	g.published.set(nil, nil, nil)
	g.local.set(nil, nil, nil)
	if g.proxy != nil {
		g.proxy.listener.Close()
	}
}

// forwards holds the listeners of each forwarded port.
type forwards map[uint16][]net.Listener

// set forwards exactly these ports, from one network to the other.
func (f forwards) set(ports []uint16, from, to Network) {
	for port, listeners := range f {
		if !slices.Contains(ports, port) {
			closeAll(listeners)
			delete(f, port)
		}
	}
	for _, port := range ports {
		if f[port] != nil {
			continue
		}
		for _, listener := range listen(from, port) {
			f[port] = append(f[port], listener)
			go forward(listener, to, port)
		}
	}
}

// listen takes a port on both loopback addresses or on neither. To take the
// free one of the two would divert connections that are meant for the server on the other.
func listen(network Network, port uint16) []net.Listener {
	var listeners []net.Listener
	for _, address := range loopbacks {
		listener, err := network.Listen(netip.AddrPortFrom(address, port))
		if errors.Is(err, syscall.EADDRINUSE) {
			closeAll(listeners)
			return nil
		}
		if err == nil {
			listeners = append(listeners, listener)
		}
	}
	return listeners
}

func closeAll(listeners []net.Listener) {
	for _, listener := range listeners {
		listener.Close()
	}
}

func forward(listener net.Listener, to Network, port uint16) {
	for {
		client, err := listener.Accept()
		if errors.Is(err, net.ErrClosed) {
			return
		}
		if err != nil {
			time.Sleep(50 * time.Millisecond) // out of descriptors, for now
			continue
		}
		go func() {
			defer client.Close()
			if server, err := dialLoopback(to, port); err == nil {
				defer server.Close()
				Join(client, server)
			}
		}()
	}
}

// dialLoopback connects to a port on either loopback address.
func dialLoopback(network Network, port uint16) (conn net.Conn, err error) {
	for _, address := range loopbacks {
		conn, err = network.Dial(netip.AddrPortFrom(address, port))
		if err == nil {
			break
		}
	}
	return conn, err
}

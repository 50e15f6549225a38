package web

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"time"

	"code.dny.dev/ssrf"
)

// A Network is how a Client reaches the internet.
type Network struct {
	Lookup func(ctx context.Context, host string) ([]netip.Addr, error)
	Dial   func(ctx context.Context, address netip.AddrPort) (net.Conn, error)
	// Own returns this machine's addresses. A public one leads here too, past any firewall.
	Own func() ([]net.Addr, error)
}

// System is the machine's own resolver and network.
var System = Network{
	Lookup: func(ctx context.Context, host string) ([]netip.Addr, error) {
		addresses, err := net.DefaultResolver.LookupNetIP(ctx, "ip", host)
		for i := range addresses {
			addresses[i] = addresses[i].Unmap() // the resolver gives plain IPv4 answers in either form
		}
		return addresses, err
	},
	Dial: func(ctx context.Context, address netip.AddrPort) (net.Conn, error) {
		return (&net.Dialer{Timeout: 8 * time.Second}).DialContext(ctx, "tcp", address.String())
	},
	Own: net.InterfaceAddrs,
}

// ErrNotPublic is why an address was not dialled.
var ErrNotPublic = errors.New("is not on the public internet, and no rule lets WebFetch go there: for a local server, use curl in Bash")

// guardian refuses IANA's special-purpose ranges and all IPv6 outside 2000::/3,
// so mapped and NAT64 forms too. Azure's host service has an ordinary address.
var guardian = ssrf.New(ssrf.WithDeniedV4Prefixes(netip.MustParsePrefix("168.63.129.16/32")))

func public(address netip.Addr) bool { return address.IsValid() && guardian.SafeAddr(address) == nil }

// dial connects to the very address that it checked, so a second answer from DNS changes nothing.
func (n Network) dial(ctx context.Context, _, target string) (net.Conn, error) {
	host, service, err := net.SplitHostPort(target)
	if err != nil {
		return nil, err
	}
	port, err := strconv.ParseUint(service, 10, 16)
	if err != nil {
		return nil, fmt.Errorf("%s is not a port", service)
	}
	literal, err := netip.ParseAddr(host)
	addresses := []netip.Addr{literal}
	if err != nil {
		if addresses, err = n.Lookup(ctx, host); err != nil {
			return nil, err
		}
	}
	own, err := n.Own()
	if err != nil {
		return nil, err
	}
	err = fmt.Errorf("%s %w", host, ErrNotPublic)
	// IPv4 goes first, as a broken IPv6 route is common and would use up the time.
	for _, address := range slices.SortedStableFunc(slices.Values(addresses), func(a, b netip.Addr) int { return a.BitLen() - b.BitLen() }) {
		if !public(address) || slices.ContainsFunc(own, func(a net.Addr) bool {
			network, ok := a.(*net.IPNet)
			return ok && network.IP.Equal(address.AsSlice())
		}) {
			continue
		}
		var conn net.Conn
		if conn, err = n.Dial(ctx, netip.AddrPortFrom(address, uint16(port))); err == nil {
			return conn, nil
		}
	}
	return nil, err
}

package proxy

import (
	"context"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"time"
)

// An Upstream is how a Proxy reaches the network.
type Upstream struct {
	Lookup func(ctx context.Context, host string) ([]netip.Addr, error)
	Dial   func(ctx context.Context, address netip.AddrPort) (net.Conn, error)
}

// System is the host's own resolver and network.
var System = Upstream{
	Lookup: func(ctx context.Context, host string) ([]netip.Addr, error) {
		return net.DefaultResolver.LookupNetIP(ctx, "ip", host)
	},
	Dial: func(ctx context.Context, address netip.AddrPort) (net.Conn, error) {
		return (&net.Dialer{Timeout: 10 * time.Second}).DialContext(ctx, "tcp", address.String())
	},
}

// dial connects to the very address that it checked, so a second answer from DNS changes nothing.
func (u Upstream) dial(ctx context.Context, _, target string) (net.Conn, error) {
	host, service, err := net.SplitHostPort(target)
	if err != nil {
		return nil, err
	}
	port, err := strconv.ParseUint(service, 10, 16)
	if err != nil {
		return nil, err
	}
	addresses, err := u.Lookup(ctx, host)
	if err != nil {
		return nil, err
	}
	err = Refusal{Host: host, Private: true}
	for _, address := range addresses {
		if public(address) {
			var conn net.Conn
			if conn, err = u.Dial(ctx, netip.AddrPortFrom(address.Unmap(), uint16(port))); err == nil {
				return conn, nil
			}
		}
	}
	return nil, err
}

// public reports whether an address is on the internet, not on this machine or a network around it.
func public(address netip.Addr) bool {
	address = address.Unmap().WithZone("")
	if netip.MustParsePrefix("64:ff9b::/96").Contains(address) { // NAT64 carries an IPv4 address
		return public(netip.AddrFrom4([4]byte(address.AsSlice()[12:])))
	}
	inner := []string{"0.0.0.0/8", "100.64.0.0/10", "192.0.0.0/24", "240.0.0.0/4", "::/96", "64:ff9b:1::/48", "2002::/16", "fec0::/10"}
	return address.IsGlobalUnicast() && !address.IsPrivate() &&
		!slices.ContainsFunc(inner, func(prefix string) bool { return netip.MustParsePrefix(prefix).Contains(address) })
}

// Package netguard is the only check for private addresses. The sandbox's proxy
// and WebFetch both connect through it, so neither reaches this machine, its
// local network or a cloud's metadata service.
//
//	transport := &http.Transport{DialContext: netguard.System.DialPublic}
package netguard

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"time"

	"code.dny.dev/ssrf"
)

// ErrNotPublic is in the error for a hostname that has no public address.
var ErrNotPublic = errors.New("is not on the public internet")

// A Network is a resolver and a dialer. Tests supply their own.
type Network struct {
	Lookup func(ctx context.Context, hostname string) ([]netip.Addr, error)
	Dial   func(ctx context.Context, address netip.AddrPort) (net.Conn, error)
	// Own returns this machine's addresses. A public one is refused too, since it leads here past any firewall.
	Own func() ([]net.Addr, error)
}

// System is the machine's own resolver and network.
var System = Network{Lookup: systemLookup, Dial: systemDial, Own: net.InterfaceAddrs}

func systemLookup(ctx context.Context, hostname string) ([]netip.Addr, error) {
	addresses, err := net.DefaultResolver.LookupNetIP(ctx, "ip", hostname)
	for i := range addresses {
		addresses[i] = addresses[i].Unmap() // the resolver gives plain IPv4 answers in either form
	}
	return addresses, err
}

func systemDial(ctx context.Context, address netip.AddrPort) (net.Conn, error) {
	dialer := net.Dialer{Timeout: 8 * time.Second}
	return dialer.DialContext(ctx, "tcp", address.String())
}

// DialPublic connects to the first public address of target that answers. It
// dials the very address that it checked, so a second answer from DNS changes nothing.
func (n Network) DialPublic(ctx context.Context, _, target string) (net.Conn, error) {
	hostname, service, err := net.SplitHostPort(target)
	if err != nil {
		return nil, err
	}
	port, err := strconv.ParseUint(service, 10, 16)
	if err != nil {
		return nil, fmt.Errorf("%s is not a port", service)
	}
	addresses, err := n.resolve(ctx, hostname)
	if err != nil {
		return nil, err
	}
	own, err := n.Own()
	if err != nil {
		return nil, err
	}
	lastErr := fmt.Errorf("%s %w", hostname, ErrNotPublic)
	for _, address := range addresses {
		if !public(address) || isAmong(own, address) {
			continue
		}
		conn, err := n.Dial(ctx, netip.AddrPortFrom(address, uint16(port)))
		if err == nil {
			return conn, nil
		}
		lastErr = err
	}
	return nil, lastErr
}

// KnownPrivate reports whether a hostname has addresses, and none of them is public.
func (n Network) KnownPrivate(ctx context.Context, hostname string) bool {
	addresses, _ := n.resolve(ctx, hostname) // a name that cannot be looked up is not known
	return len(addresses) > 0 && !slices.ContainsFunc(addresses, public)
}

// resolve puts IPv4 first, because a broken IPv6 route is common and would use up the caller's time.
func (n Network) resolve(ctx context.Context, hostname string) ([]netip.Addr, error) {
	if literal, err := netip.ParseAddr(hostname); err == nil {
		return []netip.Addr{literal}, nil
	}
	addresses, err := n.Lookup(ctx, hostname)
	slices.SortStableFunc(addresses, func(a, b netip.Addr) int { return a.BitLen() - b.BitLen() })
	return addresses, err
}

// public refuses IANA's special-purpose ranges. It also refuses all IPv6 outside 2000::/3,
// and with that the IPv4-mapped and NAT64 forms.
func public(address netip.Addr) bool {
	azureHostService := netip.MustParsePrefix("168.63.129.16/32") // an ordinary address, as far as IANA knows
	return address.IsValid() && ssrf.New(ssrf.WithDeniedV4Prefixes(azureHostService)).SafeAddr(address) == nil
}

func isAmong(interfaces []net.Addr, address netip.Addr) bool {
	return slices.ContainsFunc(interfaces, func(a net.Addr) bool {
		network, ok := a.(*net.IPNet)
		return ok && network.IP.Equal(address.AsSlice())
	})
}

// Loopback reports whether a hostname or address is a loopback one. For a confined line,
// that leads to the sandbox's own network and not to the host.
func Loopback(hostname string) bool {
	hostname = strings.ToLower(strings.TrimSuffix(hostname, "."))
	if hostname == "localhost" || strings.HasSuffix(hostname, ".localhost") {
		return true
	}
	address, err := netip.ParseAddr(hostname)
	return err == nil && (address.IsLoopback() || address.IsUnspecified())
}

// CheckName returns ErrNotPublic for a loopback name, or a literal address that is not public. It does no look-up.
func CheckName(hostname string) error {
	literal, err := netip.ParseAddr(hostname)
	if Loopback(hostname) || (err == nil && !public(literal)) {
		return fmt.Errorf("%s %w", hostname, ErrNotPublic)
	}
	return nil
}

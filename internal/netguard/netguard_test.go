package netguard_test

import (
	"context"
	"errors"
	"net"
	"net/netip"
	"slices"
	"strings"
	"testing"

	"loopsh/internal/netguard"
)

const ownAddress = "93.184.215.15"

var errNoAnswer = errors.New("no answer")

// attempts returns the addresses that are tried for a hostname that has these. No connection is made.
func attempts(t *testing.T, hostname string, addresses ...string) (tried []string, err error) {
	network := netguard.Network{
		Lookup: func(context.Context, string) (found []netip.Addr, _ error) {
			for _, address := range addresses {
				found = append(found, netip.MustParseAddr(address))
			}
			return found, nil
		},
		Dial: func(_ context.Context, address netip.AddrPort) (net.Conn, error) {
			tried = append(tried, address.String())
			return nil, errNoAnswer
		},
		Own: func() ([]net.Addr, error) { return []net.Addr{&net.IPNet{IP: net.ParseIP(ownAddress)}}, nil },
	}
	_, err = network.DialPublic(t.Context(), "tcp", net.JoinHostPort(hostname, "80"))
	return tried, err
}

func TestPrivateAddressesAreNeverDialled(t *testing.T) {
	for address := range strings.FieldsSeq(ownAddress + `
		127.0.0.1 127.9.9.9 0.0.0.0 0.1.2.3 10.0.0.1 172.31.0.1 192.168.1.1 169.254.0.1 100.64.0.1 192.0.0.192
		168.63.129.16 198.18.0.1 203.0.113.1 224.0.0.1 255.255.255.255
		::1 :: fe80::1 fe80::1%eth0 fd00::1 fec0::1 ff02::1 2001:db8::1
		::ffff:127.0.0.1 ::127.0.0.1 64:ff9b::10.0.0.1 64:ff9b:1::1 2002:7f00:1:: 2001::1`) {
		for _, hostname := range []string{"inner.test", address} {
			tried, err := attempts(t, hostname, address)
			if len(tried) > 0 || !errors.Is(err, netguard.ErrNotPublic) {
				t.Errorf("%s at %s: tried %v, got %v", hostname, address, tried, err)
			}
		}
	}
}

func TestPublicAddressesAreTriedWithIPv4First(t *testing.T) {
	tried, err := attempts(t, "mixed.test", "2606:2800::1", "10.0.0.1", "93.184.215.14")
	if !slices.Equal(tried, []string{"93.184.215.14:80", "[2606:2800::1]:80"}) || !errors.Is(err, errNoAnswer) {
		t.Errorf("tried %v, got %v", tried, err)
	}
}

func TestLoopback(t *testing.T) {
	for hostname, want := range map[string]bool{
		"localhost": true, "app.localhost": true, "LOCALHOST.": true, "127.0.0.2": true, "::1": true, "0.0.0.0": true,
		"localhost.example.com": false, "10.0.0.1": false,
	} {
		if got := netguard.Loopback(hostname); got != want {
			t.Errorf("Loopback(%q) = %v", hostname, got)
		}
	}
}

package netguard

import (
	"fmt"
	"net/netip"
	"strings"
)

// Loopback reports whether a hostname or address names this machine, which in the sandbox is the sandbox.
func Loopback(hostname string) bool {
	hostname = strings.ToLower(strings.TrimSuffix(hostname, "."))
	if hostname == "localhost" || strings.HasSuffix(hostname, ".localhost") {
		return true
	}
	address, err := netip.ParseAddr(hostname)
	return err == nil && (address.IsLoopback() || address.IsUnspecified())
}

// CheckName returns ErrNotPublic if a hostname or address can be seen, with no look-up, not to be public.
func CheckName(hostname string) error {
	literal, err := netip.ParseAddr(hostname)
	if Loopback(hostname) || (err == nil && !public(literal)) {
		return fmt.Errorf("%s %w", hostname, ErrNotPublic)
	}
	return nil
}

package netguard

import (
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

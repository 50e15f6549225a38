package netguard_test

import (
	"testing"

	"loopsh/internal/netguard"
)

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

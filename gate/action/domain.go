package action

import (
	"path"
	"strings"
)

// A Domain is a pattern for host names. "*" is every host, a leading "*." is
// any subdomain, and any other star stays within one label.
type Domain string

// Covers reports whether d matches host, ignoring case and a final dot.
func (d Domain) Covers(host string) bool {
	if d == "*" {
		return host != ""
	}
	pattern, anyDepth := strings.CutPrefix(canonicalHost(string(d)), "*.")
	want, labels := strings.Split(pattern, "."), strings.Split(canonicalHost(host), ".")
	extra := len(labels) - len(want)
	if extra < 0 || anyDepth != (extra > 0) {
		return false
	}
	for i, label := range labels[extra:] {
		if ok, _ := path.Match(want[i], label); !ok {
			return false
		}
	}
	return true
}

// Domains is a list of patterns that covers what any of them covers.
type Domains []Domain

// Covers reports whether any pattern covers host.
func (ds Domains) Covers(host string) bool {
	for _, d := range ds {
		if d.Covers(host) {
			return true
		}
	}
	return false
}

func canonicalHost(host string) string { return strings.ToLower(strings.TrimSuffix(host, ".")) }

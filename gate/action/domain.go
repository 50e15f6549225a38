package action

import (
	"path"
	"slices"
	"strings"
)

// A Domain is a pattern for hostnames. "*" is every hostname, a leading "*." is
// any subdomain, and any other star stays within one label.
type Domain string

// Covers reports whether d matches hostname, ignoring case and a final dot.
func (d Domain) Covers(hostname string) bool {
	if d == "*" {
		return hostname != ""
	}
	pattern, anyDepth := strings.CutPrefix(canonical(string(d)), "*.")
	want := strings.Split(pattern, ".")
	labels := strings.Split(canonical(hostname), ".")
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

// Covers reports whether any pattern covers hostname.
func (ds Domains) Covers(hostname string) bool {
	return slices.ContainsFunc(ds, func(d Domain) bool { return d.Covers(hostname) })
}

func canonical(hostname string) string { return strings.ToLower(strings.TrimSuffix(hostname, ".")) }

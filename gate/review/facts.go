package review

import (
	"regexp"
	"slices"
	"strings"

	"loopsh/gate"
	"loopsh/gate/action"
	"loopsh/internal/netguard"
)

// maxFactText is the most bytes that one text among the facts may have.
const maxFactText = 300

// bounded returns the facts as they are sent.
func bounded(f gate.Facts, environment []Item) gate.Facts {
	text := func(s *string) { *s = excerpt(*s, maxFactText) }
	text(&f.Why)
	text(&f.Workspace)
	f.Commands = few(f.Commands, &f.Omitted, func(c *gate.CommandFacts) { text(&c.Words); text(&c.DryRun) })
	f.Paths = few(f.Paths, &f.Omitted, func(p *gate.PathFacts) { text(&p.Path); text(&p.Link) })
	f.Destinations = few(f.Destinations, &f.Omitted, func(h *gate.Destination) {
		h.Loopback, h.Listed = netguard.Loopback(h.Name), slices.ContainsFunc(environment, func(item Item) bool { return namedBy(*h, item) })
		text(&h.Name)
	})
	f.Remotes, f.Unknown = few(f.Remotes, &f.Omitted, text), few(f.Unknown, &f.Omitted, text)
	return f
}

// few returns a copy of the first items, each passed through bound.
func few[T any](items []T, omitted *int, bound func(*T)) []T {
	kept := slices.Clone(items[:min(len(items), gate.MaxFacts)])
	*omitted += len(items) - len(kept)
	for i := range kept {
		bound(&kept[i])
	}
	return kept
}

// namedBy reports whether an added item has the host as a word, alone or in an address.
func namedBy(h gate.Destination, item Item) bool {
	if item.Source == Baseline {
		return false
	}
	scheme, name, bucket := strings.Cut(h.Name, "://")
	for _, word := range regexp.MustCompile(`(\w+://)?([\w.*-]*[\w*])`).FindAllStringSubmatch(item.Text, -1) {
		domain := action.Domain(word[2])
		if bucket && word[1] == scheme+"://" && domain.Covers(name) {
			return true
		}
		if !bucket && strings.Contains(word[2], ".") && domain.Covers(h.Name) {
			return true
		}
	}
	return false
}

package review

import (
	"slices"
	"strings"

	"loopsh/gate"
	"loopsh/gate/action"
	"loopsh/internal/lazy"
	"loopsh/internal/netguard"
)

// maxFactText is the most bytes that one text among the facts may have.
const maxFactText = 300

// factsToSend returns a copy of the facts that is redacted and bounded in size,
// and that says of each destination whether the trusted environment names it.
func factsToSend(f gate.Facts, environment []Item) gate.Facts {
	shorten := func(text *string) { *text = excerpt(*text, maxFactText) }
	shorten(&f.Why)
	shorten(&f.Loss)
	shorten(&f.Workspace)
	f.Grants = firstFacts(f.Grants, &f.Omitted, func(g *action.Grant) { shorten(&g.Path) })
	f.Commands = firstFacts(f.Commands, &f.Omitted, func(c *gate.CommandFacts) {
		shorten(&c.Words)
		shorten(&c.DryRun)
	})
	f.Paths = firstFacts(f.Paths, &f.Omitted, func(p *gate.PathFacts) {
		shorten(&p.Path)
		shorten(&p.Link)
	})
	f.Destinations = firstFacts(f.Destinations, &f.Omitted, func(d *gate.Destination) {
		d.Loopback = netguard.Loopback(d.Name)
		d.Listed = namedIn(environment, d.Name)
		shorten(&d.Name)
	})
	f.Remotes = firstFacts(f.Remotes, &f.Omitted, shorten)
	f.Unknown = firstFacts(f.Unknown, &f.Omitted, shorten)
	return f
}

// firstFacts returns an edited copy of the first gate.MaxFacts items, and adds the number of the rest to omitted.
func firstFacts[T any](items []T, omitted *int, edit func(*T)) []T {
	kept := slices.Clone(items[:min(len(items), gate.MaxFacts)])
	*omitted += len(items) - len(kept)
	for i := range kept {
		edit(&kept[i])
	}
	return kept
}

// addressPattern matches a word that may be a domain or a bucket, and the scheme before it.
var addressPattern = lazy.Regexp(`(\w+://)?([\w.*-]*[\w*])`)

// namedIn reports whether an item that the settings add has the destination as a word, alone or in a URL.
// A destination is a hostname, or a bucket such as "s3://reports".
func namedIn(environment []Item, destination string) bool {
	scheme, bucket, isBucket := strings.Cut(destination, "://")
	for _, item := range environment {
		if item.Source == baselineSource {
			continue
		}
		for _, match := range addressPattern().FindAllStringSubmatch(item.Text, -1) {
			prefix, name := match[1], match[2]
			if isBucket && prefix == scheme+"://" && action.Domain(name).Covers(bucket) {
				return true
			}
			if !isBucket && strings.Contains(name, ".") && action.Domain(name).Covers(destination) {
				return true
			}
		}
	}
	return false
}

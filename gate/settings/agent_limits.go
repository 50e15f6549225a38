package settings

import (
	"fmt"
	"slices"
	"strings"

	"loopsh/gate/action"
	"loopsh/gate/rules"
	"loopsh/internal/paths"
)

// applyLimits tightens the settings to an agent's own limits. It comes after
// all the layers, so that none of them can lift a limit.
func (s *Settings) applyLimits(all []action.Limits) {
	s.Limits = all
	for _, limits := range all {
		s.addLimitRules(&s.Deny, action.Deny, limits.Deny, limits.Source)
		s.addLimitRules(&s.Ask, action.Ask, limits.Ask, limits.Source)
		if limits.Sandbox != nil {
			s.Sandbox.Enabled, s.Sandbox.FailIfUnavailable = true, true
			s.limitPaths(limits.Sandbox, limits.Source)
			s.Sandbox.limitNetwork(limits.Sandbox)
		}
	}
	if s.LimitsForbidReads() {
		s.Sandbox.Reads = nil
	}
}

// LimitsForbidReads reports whether an agent's limits keep allowReads from counting.
// A service has no fixed list of hosts, so any limit on the network does.
func (s *Settings) LimitsForbidReads() bool {
	return slices.ContainsFunc(s.Limits, func(limits action.Limits) bool {
		return limits.Sandbox != nil && !limits.Sandbox.OpenNetwork
	})
}

func (s *Settings) addLimitRules(list *rules.List, effect action.Decision, texts []string, source string) {
	for _, text := range texts {
		if err := addRule(list, effect, Entry{Value: text, Source: source, anchors: s.Anchors()}); err != nil {
			s.failf(source, "%w", err)
		}
	}
}

func (s *Settings) limitPaths(limits *action.SandboxLimits, source string) {
	deny := func(tool action.Tool, name keyName, pattern paths.Glob, except paths.Globs) {
		rule, err := rules.DenyPath(tool, string(pattern), s.Anchors())
		if err != nil {
			s.failf(source, "%q %w", pattern, err)
			return
		}
		rule.Text = fmt.Sprintf("%s(%s)", name.base(), s.Places.Display(string(pattern)))
		rule.Source = source
		rule.Exempt(except)
		s.Deny = append(s.Deny, rule)
	}
	for _, hidden := range limits.DenyRead {
		deny(action.Read, denyReadKey, hidden.Pattern, hidden.Except)
	}
	for _, pattern := range limits.DenyWrite {
		deny(action.Edit, denyWriteKey, pattern, nil)
	}
	s.Places.Worktrees = slices.DeleteFunc(slices.Clone(s.Places.Worktrees), func(tree string) bool {
		return !slices.ContainsFunc(limits.Writable, func(folder string) bool { return paths.Within(folder, tree) })
	})
	s.Places.Additional = intersection(s.Places.Additional, limits.Writable, paths.Within)
	s.Places.AllowWrite = intersection(s.Places.AllowWrite, limits.Writable, paths.Within)
}

func (s *Sandbox) limitNetwork(limits *action.SandboxLimits) {
	if limits.OpenNetwork {
		return
	}
	if s.Network { // an open network becomes lists that allow everything, which can then be narrowed
		s.Network = false
		s.Domains = action.Domains{"*"}
		s.LocalPorts = limits.LocalPorts
	}
	s.LocalPorts = intersection(s.LocalPorts, limits.LocalPorts, func(a, b uint16) bool { return a == b })
	s.Domains = intersection(s.Domains, limits.AllowedDomains, func(outer, inner action.Domain) bool {
		return outer.Covers(string(inner))
	})
	// The proxy has no list of denied domains, so a pattern that may cover one is removed as a whole.
	s.Domains = slices.DeleteFunc(s.Domains, func(allowed action.Domain) bool {
		return indexOverlap(limits.DeniedDomains, allowed) >= 0
	})
}

// intersection returns each item of either list that an item of the other covers.
func intersection[S ~[]T, T comparable](a, b S, covers func(outer, inner T) bool) (both S) {
	for _, x := range a {
		for _, y := range b {
			switch {
			case covers(y, x) && !slices.Contains(both, x):
				both = append(both, x)
			case covers(x, y) && !slices.Contains(both, y):
				both = append(both, y)
			}
		}
	}
	return both
}

// indexOverlap returns the index of the first pattern in list that overlaps domain, or -1.
func indexOverlap(list action.Domains, domain action.Domain) int {
	return slices.IndexFunc(list, func(other action.Domain) bool { return overlap(other, domain) })
}

// overlap reports whether some hostname may match both patterns.
func overlap(a, b action.Domain) bool {
	if !strings.Contains(string(a), "*") || !strings.Contains(string(b), "*") {
		return a.Covers(string(b)) || b.Covers(string(a))
	}
	fixedSuffix := func(d action.Domain) string {
		pattern := strings.ToLower(strings.TrimSuffix(string(d), "."))
		return pattern[strings.LastIndexByte(pattern, '*')+1:]
	}
	return strings.HasSuffix(fixedSuffix(a), fixedSuffix(b)) || strings.HasSuffix(fixedSuffix(b), fixedSuffix(a))
}

// LimitsHide reports whether an agent's limits keep a variable from its commands.
func (s *Settings) LimitsHide(variable string) bool {
	return slices.ContainsFunc(s.Limits, func(limits action.Limits) bool {
		return limits.Sandbox != nil && slices.Contains(limits.Sandbox.DenyEnv, variable)
	})
}

// ForAgentTools returns the settings that an agent's own tools are held to:
// these, less the limits that were on its commands alone.
func (s *Settings) ForAgentTools() *Settings {
	forTools := *s
	forTools.Deny = slices.Clone(s.Deny)
	for _, limits := range s.Limits {
		if limits.Sandbox != nil && limits.Sandbox.CommandsOnly {
			fromLimits := func(rule rules.Rule) bool { return rule.Source == limits.Source }
			forTools.Deny = slices.DeleteFunc(forTools.Deny, fromLimits)
		}
	}
	return &forTools
}

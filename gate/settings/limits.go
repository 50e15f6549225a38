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
		if box := limits.Sandbox; box != nil {
			s.Sandbox.Enabled, s.Sandbox.FailIfUnavailable = true, true
			s.limitPaths(box, limits.Source)
			s.limitNetwork(box)
		}
	}
}

func (s *Settings) addLimitRules(to *rules.List, effect action.Decision, texts []string, source string) {
	for _, text := range texts {
		rule, err := rules.Parse(text, effect, s.Anchors())
		if err != nil {
			s.fail(fmt.Errorf("%s: %w", source, err))
			continue
		}
		rule.Source = source
		*to = append(*to, rule)
	}
}

func (s *Settings) limitPaths(box *action.SandboxLimits, source string) {
	deny := func(tool action.Tool, key string, pattern paths.Glob, except paths.Globs) {
		rule, err := rules.DenyPath(tool, string(pattern), s.Anchors())
		if err != nil {
			s.fail(fmt.Errorf("%s: %q %w", source, pattern, err))
			return
		}
		rule.Text, rule.Source = fmt.Sprintf("%s(%s)", key, s.Places.Display(string(pattern))), source
		rule.Exempt(except)
		s.Deny = append(s.Deny, rule)
	}
	for _, hidden := range box.DenyRead {
		deny(action.Read, "denyRead", hidden.Pattern, hidden.Except)
	}
	for _, pattern := range box.DenyWrite {
		deny(action.Edit, "denyWrite", pattern, nil)
	}
	s.Places.Additional = intersection(s.Places.Additional, box.Writable, paths.Within)
	s.Places.AllowWrite = intersection(s.Places.AllowWrite, box.Writable, paths.Within)
}

func (s *Settings) limitNetwork(box *action.SandboxLimits) {
	if box.OpenNetwork {
		return
	}
	own := &s.Sandbox
	if own.Network {
		own.Network, own.Domains, own.LocalPorts = false, action.Domains{"*"}, box.LocalPorts
	}
	own.LocalPorts = intersection(own.LocalPorts, box.LocalPorts, func(a, b uint16) bool { return a == b })
	own.Domains = intersection(own.Domains, box.AllowedDomains, func(outer, inner action.Domain) bool {
		return outer.Covers(string(inner))
	})
	// The proxy has no list of denied hosts, so a pattern that may cover one goes as a whole.
	own.Domains = slices.DeleteFunc(own.Domains, func(allowed action.Domain) bool {
		return slices.ContainsFunc(box.DeniedDomains, func(denied action.Domain) bool {
			return overlap(allowed, denied)
		})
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

// overlap reports whether some host may match both patterns.
func overlap(a, b action.Domain) bool {
	if !strings.Contains(string(a), "*") || !strings.Contains(string(b), "*") {
		return a.Covers(string(b)) || b.Covers(string(a))
	}
	fixedEnd := func(d action.Domain) string {
		pattern := strings.ToLower(strings.TrimSuffix(string(d), "."))
		return pattern[strings.LastIndexByte(pattern, '*')+1:]
	}
	return strings.HasSuffix(fixedEnd(a), fixedEnd(b)) || strings.HasSuffix(fixedEnd(b), fixedEnd(a))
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
	forTools.Deny = slices.DeleteFunc(slices.Clone(s.Deny), func(rule rules.Rule) bool {
		return slices.ContainsFunc(s.Limits, func(limits action.Limits) bool {
			return limits.Source == rule.Source && limits.Sandbox != nil && limits.Sandbox.CommandsOnly
		})
	})
	return &forTools
}

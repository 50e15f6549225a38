package settings

import (
	"fmt"
	"slices"

	"loopsh/gate/action"
	"loopsh/gate/effects"
	"loopsh/gate/rules"
)

// AllWarnings returns the Warnings, and one for each allow rule that can never
// apply. Finding those means trying every rule, so Load leaves it to those who report.
func (s *Settings) AllWarnings() []string {
	warnings := slices.Clone(s.Warnings)
	restricting := slices.Concat(s.Deny, s.Ask)
	start := effects.Start{Places: s.Places, Dir: s.Places.Root}
	for _, e := range slices.Concat(s.InForce, s.Waiting) {
		if e.Key != allowKey {
			continue
		}
		rule, err := rules.Parse(e.Value, action.Allow, e.at)
		if err != nil {
			continue
		}
		if why := rule.Unusable(restricting, start, s.MatchEachCommand); why != "" {
			warnings = append(warnings, fmt.Sprintf("%s: rule %q %s", e.position, rule.Text, why))
		}
	}
	return warnings
}

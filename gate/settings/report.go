package settings

import (
	"fmt"
	"slices"

	"loopsh/gate/action"
	"loopsh/gate/effects"
	"loopsh/gate/rules"
)

// A Report is the settings as "loopsh permissions" shows them. No list is nil, so that none is null in JSON.
type Report struct {
	Workspace string      `json:"workspace"`
	Mode      action.Mode `json:"mode"`
	// Rules are in the order they are tried, and Settings are the other entries in force.
	Rules    []ReportedRule `json:"rules"`
	Settings []Entry        `json:"settings"`
	Waiting  []Entry        `json:"waiting"`
	Warnings []string       `json:"warnings"`
	Error    string         `json:"error"`
}

// A ReportedRule is a rule with the file that it came from.
type ReportedRule struct {
	Decision action.Decision `json:"decision"`
	Rule     string          `json:"rule"`
	Source   string          `json:"source"`
}

// Report returns what is in force, and what waits for trust.
func (s *Settings) Report() Report {
	r := Report{
		Workspace: s.Places.Root,
		Mode:      s.Mode,
		Rules:     []ReportedRule{},
		Settings:  []Entry{},
		Waiting:   append([]Entry{}, s.Waiting...),
		Warnings:  append([]string{}, s.AllWarnings()...),
	}
	decisions := map[keyName]action.Decision{denyKey: action.Deny, askKey: action.Ask, allowKey: action.Allow}
	listed := map[action.Decision][]ReportedRule{}
	for _, e := range s.InForce {
		if decision, isRule := decisions[e.key.name]; isRule {
			listed[decision] = append(listed[decision], ReportedRule{decision, e.Value, e.Source})
		} else {
			r.Settings = append(r.Settings, e)
		}
	}
	r.Rules = append(r.Rules, slices.Concat(listed[action.Deny], listed[action.Ask], listed[action.Allow])...)
	if s.Broken != nil {
		r.Error = s.Broken.Error()
	}
	return r
}

// AllWarnings returns the Warnings, and one for each allow rule that can never
// apply. Finding those means trying every rule, which is too slow for Load.
func (s *Settings) AllWarnings() []string {
	warnings := slices.Clone(s.Warnings)
	restricting := slices.Concat(s.Deny, s.Ask)
	start := effects.Start{Places: s.Places, Dir: s.Places.Root}
	for _, e := range slices.Concat(s.InForce, s.Waiting) {
		if rule, ok := e.allowRule(); ok {
			if why := rule.Unusable(restricting, start, s.MatchEachCommand); why != "" {
				warnings = append(warnings, fmt.Sprintf("%s: rule %q %s", e.position, rule.Text, why))
			}
		}
	}
	return warnings
}

// WaitingRules returns the allow rules that would count once the project is trusted.
func (s *Settings) WaitingRules() (waiting rules.List) {
	for _, e := range s.Waiting {
		if rule, ok := e.allowRule(); ok {
			waiting = append(waiting, rule)
		}
	}
	return waiting
}

// allowRule returns the entry's rule, if it is an item of the allow list.
func (e Entry) allowRule() (rule rules.Rule, ok bool) {
	if e.key.name != allowKey {
		return rule, false
	}
	rule, err := rules.Parse(e.Value, action.Allow, e.anchors)
	return rule, err == nil
}

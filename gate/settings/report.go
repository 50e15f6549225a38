package settings

import (
	"slices"

	"loopsh/gate/action"
)

// A Report is the settings as a person is shown them, and as "loopsh permissions --json" prints them. No list is nil.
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
		Workspace: s.Places.Root, Mode: s.Mode, Rules: []ReportedRule{},
		Settings: append([]Entry{}, s.InForce...), Waiting: append([]Entry{}, s.Waiting...), Warnings: append([]string{}, s.AllWarnings()...),
	}
	for _, decision := range []action.Decision{action.Deny, action.Ask, action.Allow} {
		r.Settings = slices.DeleteFunc(r.Settings, func(e Entry) bool {
			isRule := e.Key == "permissions."+string(decision)
			if isRule {
				r.Rules = append(r.Rules, ReportedRule{decision, e.Value, e.Source})
			}
			return isRule
		})
	}
	if s.Broken != nil {
		r.Error = s.Broken.Error()
	}
	return r
}

package settings

import (
	"loopsh/gate/action"
	"loopsh/gate/rules"
)

// WaitingRules returns the allow rules that would count once the project is trusted.
func (s *Settings) WaitingRules() rules.List {
	var waiting rules.List
	for _, e := range s.Waiting {
		if e.Key != allowKey {
			continue
		}
		if rule, err := rules.Parse(e.Value, action.Allow, e.at); err == nil {
			waiting = append(waiting, rule)
		}
	}
	return waiting
}

package gate

import (
	"slices"

	"loopsh/gate/action"
	"loopsh/gate/rules"
	"loopsh/gate/settings"
)

// maxCommandsTried bounds the commands of a line for which rules are tried one by one.
const maxCommandsTried = 200

// A ruleSuggester tells the person, on an ask, which rules would let the action through.
type ruleSuggester struct {
	settings *settings.Settings
	// current matches the rules in force, and matcherFor makes a matcher for others.
	current    allowMatcher
	matcherFor func(list rules.List, eachCommand bool) allowMatcher
}

// suggest returns the rules that "always" saves, and those that would serve instead under matchEachCommand.
// Each is tried out, so that what is offered always lets the action through.
func (s ruleSuggester) suggest(a *analysis) (saved, withEach []string) {
	var candidates [][]string
	switch a.Tool {
	case action.WebFetch:
		candidates = [][]string{{rules.ForHostname(a.hostname)}}
	case action.Read, action.Edit:
		target := rules.ForPath(a.Tool, a.files[0].Path, s.settings.Anchors())
		link := rules.ForPath(a.Tool, a.files[0].Name, s.settings.Anchors())
		candidates = [][]string{{target}, {target, link}}
	case action.Bash:
		if a.isSingleCommand() {
			candidates = [][]string{{rules.ForCommand(a.fx.Commands[0])}}
		} else if each := s.rulesForEach(a); s.current.eachCommand {
			candidates = [][]string{each}
		} else if s.passesWith(a, each, true) {
			withEach = each
		}
		candidates = append(candidates, []string{rules.ForLine(a.Input)})
	}
	for _, candidate := range candidates {
		if s.passesWith(a, candidate, s.current.eachCommand) {
			return candidate, withEach
		}
	}
	return []string{}, nil
}

// rulesForEach returns one rule for each command that would ask by itself, or nil if that cannot serve.
func (s ruleSuggester) rulesForEach(line *analysis) []string {
	const maxRules = 8
	if len(line.fx.Commands) > maxCommandsTried {
		return nil
	}
	var texts []string
	_, failing := s.current.matchParts(line)
	for _, part := range failing {
		if len(part.fx.Commands) == 0 {
			return nil // no Bash rule covers a redirection
		}
		cmd := part.fx.Commands[0]
		text := rules.ForCommand(cmd)
		if m, ok := s.adding([]string{text}, true); !ok || m.commandRule(part, m.bashRules()) == nil {
			text = rules.ForLine(cmd.Source)
		}
		if !slices.Contains(texts, text) {
			texts = append(texts, text)
		}
	}
	if len(texts) > maxRules {
		return nil
	}
	return texts
}

// adding returns a matcher with further allow rules. It fails if a text is not a rule.
func (s ruleSuggester) adding(texts []string, eachCommand bool) (m allowMatcher, ok bool) {
	list := slices.Clip(s.current.rules)
	for _, text := range texts {
		rule, err := rules.Parse(text, action.Allow, s.settings.Anchors())
		if err != nil {
			return allowMatcher{}, false
		}
		list = append(list, rule)
	}
	return s.matcherFor(list, eachCommand), true
}

func (s ruleSuggester) passesWith(a *analysis, texts []string, eachCommand bool) bool {
	m, ok := s.adding(texts, eachCommand)
	return ok && len(texts) > 0 && m.match(a) != nil
}

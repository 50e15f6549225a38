package gate

import (
	"slices"

	"loopsh/gate/action"
	"loopsh/gate/rules"
)

// remember returns the rules that "always" saves, and those that would serve
// instead under matchEachCommand. Each is tried out, so that what is offered
// always lets the action through.
func (c *trial) remember() (saved, withEach []string) {
	var candidates [][]string
	switch c.Tool {
	case action.WebFetch:
		candidates = [][]string{{rules.ForHostname(c.host)}}
	case action.Read, action.Edit:
		f := c.files[0]
		target, link := rules.ForPath(c.Tool, f.Path, c.Settings.Anchors()), rules.ForPath(c.Tool, f.Name, c.Settings.Anchors())
		candidates = [][]string{{target}, {target, link}}
	case action.Bash:
		if c.fx.Simple && len(c.fx.Commands) == 1 {
			candidates = [][]string{{rules.ForCommand(c.fx.Commands[0])}}
		} else if each := c.rulesForEach(); c.each {
			candidates = [][]string{each}
		} else if c.passesWith(each, true) {
			withEach = each
		}
		candidates = append(candidates, []string{rules.ForLine(c.Input)})
	}
	for _, candidate := range candidates {
		if c.passesWith(candidate, c.each) {
			return candidate, withEach
		}
	}
	return []string{}, nil
}

// rulesForEach returns one rule for each command that would ask by itself.
func (c *trial) rulesForEach() []string {
	const most = 8
	if len(c.fx.Commands) > 200 {
		return nil
	}
	var texts []string
	_, asking := c.eachAlone()
	for _, part := range asking {
		if len(part.fx.Commands) == 0 {
			return nil // no Bash rule covers a redirection
		}
		cmd := part.fx.Commands[0]
		text := rules.ForCommand(cmd)
		if tried := part.with([]string{text}, true); tried == nil || tried.commandRule() == nil {
			text = rules.ForLine(cmd.Source)
		}
		if !slices.Contains(texts, text) {
			texts = append(texts, text)
		}
	}
	if len(texts) > most {
		return nil
	}
	return texts
}

// with returns the trial under further allow rules, or nil if they are not rules.
func (c trial) with(texts []string, each bool) *trial {
	list := slices.Clip(c.allow.List)
	for _, text := range texts {
		rule, err := rules.Parse(text, action.Allow, c.Settings.Anchors())
		if err != nil {
			return nil
		}
		list = append(list, rule)
	}
	c.allow, c.each = newAllowance(list, c.places), each
	return &c
}

func (c *trial) passesWith(texts []string, each bool) bool {
	tried := c.with(texts, each)
	return len(texts) > 0 && tried != nil && tried.allowingRule() != nil
}

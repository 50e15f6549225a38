package gate

// This file tells the person, on an ask, which rules would let the action through, and which nearly do.

import (
	"cmp"
	"path/filepath"
	"slices"

	"loopsh/gate/action"
	"loopsh/gate/effects"
	"loopsh/gate/rules"
	"loopsh/internal/paths"
)

// maxCommandsTried bounds the commands of a line for which rules are tried one by one.
const maxCommandsTried = 200

// maxRulesSaved bounds the rules that one answer saves.
const maxRulesSaved = 8

// suggest returns the rules that "always" saves, and those that would serve instead under matchEachCommand.
// Each is tried out, so that what is offered always lets the action through.
func (j judge) suggest(a *analysis) (saved, withEach []string) {
	var candidates [][]string
	switch a.Tool {
	case action.WebFetch:
		candidates = [][]string{{rules.ForHostname(a.hostname)}}
	case action.Read, action.Edit:
		target := rules.ForPath(a.Tool, a.files[0].Path, j.gate.Settings.Anchors())
		link := rules.ForPath(a.Tool, a.files[0].Name, j.gate.Settings.Anchors())
		candidates = [][]string{{target}, {target, link}}
	case action.Bash:
		if texts := j.suggestForPaths(a); texts != nil {
			return texts, nil
		}
		if a.isSingleCommand() {
			candidates = [][]string{{rules.ForCommand(a.fx.Commands[0])}}
		} else if each := j.rulesForEach(a); j.allow.eachCommand {
			candidates = [][]string{each}
		} else if j.passesWith(a, each, true) {
			withEach = each
		}
		candidates = append(candidates, []string{rules.ForLine(a.Input)})
	}
	for _, candidate := range candidates {
		if j.passesWith(a, candidate, j.allow.eachCommand) {
			return candidate, withEach
		}
	}
	return []string{}, nil
}

// suggestForPaths returns Read and Edit rules for the paths that a confined line asks for, with a
// rule for its command if that is needed too. It returns nil if those would not let the line through.
func (j judge) suggestForPaths(a *analysis) []string {
	if !a.confined || len(a.askedFiles) == 0 {
		return nil
	}
	var texts []string
	for _, f := range a.askedFiles {
		text := j.ruleForPath(f)
		if !slices.Contains(texts, text) {
			texts = append(texts, text)
		}
		if text == "" || len(texts) > maxRulesSaved {
			return nil
		}
	}
	candidates := [][]string{texts}
	if a.isSingleCommand() {
		candidates = append(candidates, append(slices.Clip(texts), rules.ForCommand(a.fx.Commands[0])))
	}
	for _, candidate := range candidates {
		with, ok := j.adding(candidate, j.allow.eachCommand)
		if ok && with.decide(with.needs.alone(a, a.fx)).decision == action.Allow {
			return candidate
		}
	}
	return nil
}

// ruleForPath returns the rule for the folder of f, or for f alone if its folder holds
// the workspace or credentials, as home does. It returns "" if f is itself such a folder.
func (j judge) ruleForPath(f effects.File) string {
	places, anchors := j.files.places, j.gate.Settings.Anchors()
	if f.Unknown || places.Sensitive(f.Path) {
		return ""
	}
	tool := action.Read
	if f.Access.Changes() {
		tool = action.Edit
	}
	folder := f.Path
	if !paths.IsFolder(folder) {
		folder = filepath.Dir(folder)
	}
	inFolder := func(path string) bool { return paths.Within(folder, path) }
	switch {
	case !slices.ContainsFunc(append(places.Credentials(), places.Root), inFolder):
		return rules.ForFolder(tool, folder, anchors)
	case folder != f.Path:
		return rules.ForPath(tool, f.Path, anchors)
	}
	return ""
}

// rulesForEach returns one rule for each command that would ask by itself, or nil if that cannot serve.
func (j judge) rulesForEach(line *analysis) []string {
	if len(line.fx.Commands) > maxCommandsTried {
		return nil
	}
	var texts []string
	_, failing := j.allow.matchParts(line)
	for _, part := range failing {
		if len(part.fx.Commands) == 0 {
			return nil // no Bash rule covers a redirection
		}
		cmd := part.fx.Commands[0]
		text := rules.ForCommand(cmd)
		with, ok := j.adding([]string{text}, true)
		if !ok || with.allow.commandRule(part, with.allow.bashRules()) == nil {
			text = rules.ForLine(cmd.Source)
		}
		if !slices.Contains(texts, text) {
			texts = append(texts, text)
		}
	}
	if len(texts) > maxRulesSaved {
		return nil
	}
	return texts
}

// adding returns a judge with further allow rules. It fails if a text is not a rule.
func (j judge) adding(texts []string, eachCommand bool) (with judge, ok bool) {
	list := slices.Clip(j.allow.rules)
	for _, text := range texts {
		rule, err := rules.Parse(text, action.Allow, j.gate.Settings.Anchors())
		if err != nil {
			return judge{}, false
		}
		list = append(list, rule)
	}
	return j.withAllowRules(list, eachCommand), true
}

func (j judge) passesWith(a *analysis, texts []string, eachCommand bool) bool {
	with, ok := j.adding(texts, eachCommand)
	return ok && len(texts) > 0 && with.allow.match(a) != nil
}

// nearMiss tells a person who expects a rule to cover the action why it does not, or returns "".
func (j judge) nearMiss(a *analysis) string {
	if waiting := j.gate.Settings.WaitingRules(); len(waiting) > 0 {
		trusting := j.withAllowRules(slices.Concat(j.allow.rules, waiting), j.allow.eachCommand)
		if rule := trusting.allow.match(trusting.needs.alone(a, a.fx)); rule != nil {
			return rule.Text + " would allow it, but the project's rules wait for loopsh trust"
		}
	}
	if a.Tool != action.Bash || len(j.allow.bashRules())+len(j.allow.confined) == 0 {
		return ""
	}
	rule, obstacle := j.allow.nearestRule(a)
	if rule == nil {
		rule, obstacle = j.allow.nearestConfined(a)
	}
	if rule == nil || obstacle == "" {
		return ""
	}
	return rule.Text + " does not cover it: " + obstacle
}

// codeToSendApart names the command that is all that keeps matchEachCommand from allowing a line,
// because it would gain a neighbour's need, as the first one in "npm test && git commit" would. Else it returns "".
func (j judge) codeToSendApart(a *analysis, o *outcome) string {
	if a.Tool != action.Bash || !j.allow.eachCommand || o.rule != nil || a.noRule != "" || !a.confined {
		return ""
	}
	_, failing := j.allow.matchParts(a)
	if len(failing) != 1 {
		return ""
	}
	part := failing[0]
	if len(part.fx.Commands) == 0 || !codeGainsNeeds(a, part) || !j.policy.passesWithoutRule(part) {
		return ""
	}
	return part.fx.Commands[0].Name
}

// nearestRule returns a Bash rule that matches the words of the line or of one of its commands, and its obstacle.
func (m allowMatcher) nearestRule(line *analysis) (rule *rules.Rule, obstacle string) {
	list := m.rulesFor(line)
	if rule := m.lineRule(line); rule != nil {
		return rule, cmp.Or(agentCode(line), line.noRule)
	}
	if rule := list.Exact(line.Input); rule != nil && !m.spelledOut(line) {
		return rule, "a link, a glob or the working folder makes the line reach more than it spells out"
	}
	if rule, obstacle := m.variableRule(line, list); rule != nil {
		return rule, obstacle
	}
	if rule, obstacle := m.chainRule(line, list); rule != nil {
		return rule, obstacle
	}
	index := list.Index()
	compound := !line.fx.Simple
	for _, cmd := range line.fx.Commands[:min(len(line.fx.Commands), maxCommandsTried)] {
		fx := commandAlone(cmd)
		fx.Doubts = line.fx.Doubts
		part := m.needs.part(line, fx)
		near := index.NearCommand(cmd)
		covering := m.commandRule(part, near)
		matching, obstacle := near.Nearest(cmd)
		switch {
		case covering == nil && matching == nil:
			continue
		case compound && m.policy.passesWithoutRule(part):
			continue // this is not the command that asks
		case covering == nil:
			return matching, cmp.Or(obstacle, m.obstacle(part, matching))
		case compound && !m.eachCommand:
			return covering, "the rule is for one command, and the line chains, substitutes or redirects"
		}
	}
	return nil, ""
}

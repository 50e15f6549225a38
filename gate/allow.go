package gate

import (
	"cmp"
	"slices"
	"strings"

	"loopsh/gate/action"
	"loopsh/gate/effects"
	"loopsh/gate/rules"
)

// An allowMatcher matches the allow rules. Package rules says whether a rule matches a command's words.
// The matcher adds whether the rule also covers what those words do here. What keeps it from that is
// called an obstacle, and is given as a clause for the person.
type allowMatcher struct {
	rules rules.List
	// confined are the rules of allowConfined.
	confined rules.List
	// eachCommand is the setting matchEachCommand.
	eachCommand bool
	// undo is nil if there is none, or the person has switched it off. A rule is then all that they rely on.
	undo Undo

	files  *fileChecker
	needs  *needFinder
	policy *policy
}

// allows applies the allow rules.
func (m allowMatcher) allows(a *analysis) *outcome {
	if rule := m.match(a); rule != nil {
		return allowedBy(rule)
	}
	return nil
}

func allowedBy(rule *rules.Rule) *outcome {
	return allow(action.ByRule, "allowed by "+cite(rule)).citing(rule)
}

// match returns a rule that lets the action through, or nil.
func (m allowMatcher) match(a *analysis) *rules.Rule {
	if len(m.rules)+len(m.confined) == 0 {
		return nil
	}
	switch a.Tool {
	case action.WebFetch:
		return m.rules.For(action.WebFetch).Hostname(a.hostname)
	case action.Bash:
		if rule := m.lineRule(a); rule != nil && agentCode(a) == "" && a.noRule == "" {
			return rule
		}
	}
	// A line of plain reads and edits passes if Read and Edit rules cover what would not pass by itself.
	if doubt, rule := m.policy.findDoubt(a, editsByRule); doubt == "" {
		return rule
	}
	return nil
}

func (m allowMatcher) bashRules() rules.List { return m.rules.For(action.Bash) }

// lineRule returns a Bash rule that covers the line, or nil.
func (m allowMatcher) lineRule(a *analysis) *rules.Rule {
	list := m.rulesFor(a)
	if rule := list.Exact(a.Input); rule != nil && m.spelledOut(a) {
		return rule
	}
	if a.isSingleCommand() {
		if rule := m.commandRule(a, list); rule != nil {
			return rule
		}
		return m.confinedRule(a)
	}
	if rule, obstacle := m.variableRule(a, list); rule != nil && obstacle == "" {
		return rule
	}
	if rule, obstacle := m.chainRule(a, list); rule != nil && obstacle == "" {
		return rule
	}
	if m.eachCommand {
		if rule, failing := m.matchParts(a); len(failing) == 0 {
			return rule
		}
	}
	return nil
}

// commandRule returns the rule of the list that covers a's only command, or nil.
func (m allowMatcher) commandRule(a *analysis, list rules.List) *rules.Rule {
	cmd := a.fx.Commands[0]
	if rule := list.ExactCommand(cmd); rule != nil {
		// After a cd the same words can mean other files, so an exact rule then grants nothing for a path.
		pathsAsMeant := cmd.Dir == a.Dir || (!a.pathNeed && m.files.exposedSecret(a) == "")
		if pathsAsMeant && m.spelledOut(a) {
			return rule
		}
	}
	if rule := list.Wildcard(cmd); rule != nil && m.obstacle(a, rule) == "" {
		return rule
	}
	return nil
}

// variableRule is for one command with a variable in front that holds another, as GIT_SSH_COMMAND does.
// It returns the rule that matches the words, with its obstacle, if any.
func (m allowMatcher) variableRule(a *analysis, list rules.List) (rule *rules.Rule, obstacle string) {
	if !a.fx.Simple || len(a.fx.Commands) < 2 {
		return nil, ""
	}
	// The commands in variables come first. Without an expansion, nothing else can add one.
	cmd := a.fx.Commands[len(a.fx.Commands)-1]
	if len(cmd.Assigned) == 0 || cmd.Source != strings.TrimSpace(a.Input) || strings.ContainsAny(cmd.Source, "$`") {
		return nil, ""
	}
	rule, obstacle = list.Nearest(cmd)
	switch {
	case rule == nil || obstacle != "":
		return rule, obstacle
	case !rule.SpellsOutValues(cmd):
		return rule, "a variable holds a command, which the rule must spell out"
	}
	return rule, m.obstacle(a, rule)
}

// obstacle says why a wildcard rule that matches a's words does not cover what they do, or returns "".
func (m allowMatcher) obstacle(a *analysis, rule *rules.Rule) string {
	isProject := func(cmd *effects.Command) bool { return cmd.ProjectCode }
	inGit := m.gitObstacle(a, rule)
	switch {
	case a.pathNeed:
		return "a path that the sandbox does not open takes a Read or Edit rule, or an exact one"
	case len(a.fx.Doubts) > 0:
		return a.fx.Doubts[0]
	case slices.ContainsFunc(a.files, func(f effects.File) bool { return f.Unknown }):
		return "a path is decided at run time"
	case a.needs.Has(action.Host|action.Repo|action.Remote) && slices.ContainsFunc(a.commands, isProject):
		return "the program is in a folder that the agent can change"
	case a.needs.Has(action.Host) && rule.StartsWithWildcard():
		return "only a rule that names the program lets it leave the sandbox"
	case a.needs.Has(action.Remote) && rule.StartsWithWildcard():
		return "only a rule that names the program lets it use your credentials"
	case m.files.exposedSecret(a) != "":
		return "a sensitive file takes a Read or Edit rule"
	case slices.ContainsFunc(a.commands, func(cmd *effects.Command) bool { return m.argumentsAddHost(a, cmd, rule) }):
		return "the need comes from arguments that the rule leaves open"
	case inGit != "":
		return inGit
	case m.undo != nil:
		return unrestorable(a, m.undo, m.files.trees)
	}
	return ""
}

// argumentsAddHost reports whether a command that can run project code needs the host only because of
// words that a rule for its subcommand leaves open, as "mvn test deploy" and "git commit -S" do.
func (m allowMatcher) argumentsAddHost(a *analysis, cmd *effects.Command, rule *rules.Rule) bool {
	const maxRuleWords = 12
	transfers := cmd.Name == "git push" || cmd.Name == "git pull"
	runsHooks := cmd.Git != nil && (cmd.Git.Commits || (transfers && !usesOnlyRemoteNames(cmd)))
	needsHost := cmd.Needs.Has(action.Host) && a.needs.Has(action.Host)
	onlyATool := cmd.Utility && !runsHooks && (cmd.GH == nil || m.needs.remotePart(a, cmd).plainOnHost)
	if !needsHost || cmd.Prefix < 2 || onlyATool {
		return false
	}
	// Find the shortest start of the command that the rule matches, and see what that needs.
	var words []string
	for _, word := range cmd.Words[:min(len(cmd.Words), maxRuleWords)] {
		words = append(words, word.Text)
		start := effects.OfCommand(words, effects.Start{Places: a.places, Dir: a.Dir})
		if len(start.Commands) == 1 && (rules.List{*rule}).Wildcard(start.Commands[0]) != nil {
			return len(words) >= cmd.Prefix && !m.needs.alone(a, start).needs.Has(action.Host)
		}
	}
	return false
}

// matchParts tries the redirections and each command by themselves, for matchEachCommand.
// It returns the first rule that let one through, and the parts that do not pass.
func (m allowMatcher) matchParts(line *analysis) (first *rules.Rule, failing []*analysis) {
	if rest := m.needs.part(line, withoutCommands(line.fx)); !m.policy.passesWithoutRule(rest) {
		failing = append(failing, rest)
	}
	index := m.bashRules().Index()
	for _, cmd := range line.fx.Commands {
		part := m.needs.part(line, commandAlone(cmd))
		rule := m.commandRule(part, index.NearCommand(cmd))
		if rule == nil {
			rule = m.confinedRule(part)
		}
		switch {
		case codeGainsNeeds(line, part):
			failing = append(failing, part)
		case rule != nil:
			first = cmp.Or(first, rule)
		case !m.policy.passesWithoutRule(part):
			failing = append(failing, part)
		}
	}
	return first, failing
}

// codeGainsNeeds reports whether a part would run project code with a need or a grant that only the rest has.
func codeGainsNeeds(line, part *analysis) bool {
	lacks := func(g action.Grant) bool { return !part.granted(g.Path, g.Access) }
	gainsRemote := line.needs.Has(action.Remote) && line.remote.String() != part.remote.String()
	gains := line.needs&^part.needs != 0 || gainsRemote || (line.pathNeed && slices.ContainsFunc(line.grants, lacks))
	return gains && line.hasSandbox && !part.needs.Has(action.Host) && part.runsProjectCode()
}

package gate

import (
	"cmp"
	"slices"
	"strings"

	"loopsh/gate/action"
	"loopsh/gate/effects"
	"loopsh/gate/effects/program"
	"loopsh/gate/rules"
	"loopsh/internal/paths"
)

// allowedByRule is step 8.
func (c *trial) allowedByRule() *ruling {
	rule := c.allowingRule()
	if rule == nil {
		return nil
	}
	return &ruling{decision: action.Allow, stage: action.ByRule, reason: "allowed by " + cite(rule), rule: rule}
}

func (c *trial) allowingRule() *rules.Rule {
	if len(c.allow.List) == 0 {
		return nil
	}
	own := c.allow.For(c.Tool)
	switch c.Tool {
	case action.WebFetch:
		return own.Hostname(c.host)
	case action.Bash:
		if rule := c.lineRule(own); rule != nil && c.planted() == "" {
			return rule
		}
	}
	// A line of plain reads and edits passes if Read and Edit rules cover what would not pass by itself.
	if rule, doubt := c.plain(editsByRule); doubt == "" {
		return rule
	}
	return nil
}

// lineRule returns the one of the Bash rules that covers the line's words, or nil.
func (c *trial) lineRule(own rules.List) *rules.Rule {
	if rule := own.Exact(c.Input); rule != nil && c.spelledOut() {
		return rule
	}
	if c.fx.Simple && len(c.fx.Commands) == 1 {
		return c.commandRule()
	}
	if rule, obstacle := c.variableRule(own); rule != nil && obstacle == "" {
		return rule
	}
	if rule, obstacle := c.chainRule(own); rule != nil && obstacle == "" {
		return rule
	}
	if c.each {
		if rule, asking := c.eachAlone(); len(asking) == 0 {
			return rule
		}
	}
	return nil
}

// variableRule is for one command with a variable in front that holds another, as GIT_SSH_COMMAND
// does. It returns the rule that matches the words, and the obstacle if that does not cover the line.
func (c *trial) variableRule(own rules.List) (rule *rules.Rule, obstacle string) {
	if !c.fx.Simple || len(c.fx.Commands) < 2 {
		return nil, ""
	}
	// The commands in variables come first. Without an expansion, nothing else can add one.
	cmd := c.fx.Commands[len(c.fx.Commands)-1]
	if len(cmd.Assigned) == 0 || cmd.Source != strings.TrimSpace(c.Input) || strings.ContainsAny(cmd.Source, "$`") {
		return nil, ""
	}
	rule, obstacle = own.Nearest(cmd)
	switch {
	case rule == nil || obstacle != "":
		return rule, obstacle
	case !rule.SpellsOutValues(cmd):
		return rule, "a variable holds a command, which the rule must spell out"
	}
	return rule, c.obstacle(rule)
}

// commandRule returns the Bash rule that covers the trial's only command, or nil.
func (c *trial) commandRule() *rules.Rule { return c.commandRuleIn(c.allow.For(action.Bash)) }

func (c *trial) commandRuleIn(own rules.List) *rules.Rule {
	cmd := c.fx.Commands[0]
	// The same words can mean other files after a cd, so in a longer line even an exact rule grants no need of a path.
	if rule := own.ExactCommand(cmd); rule != nil && (cmd.Dir == c.Dir || (!c.pathNeed && c.sensitive() == "")) && c.spelledOut() {
		return rule
	}
	rule := own.Wildcard(cmd)
	if rule == nil || c.obstacle(rule) != "" {
		return nil
	}
	return rule
}

// obstacle says why a wildcard rule that covers the trial's words does not cover what they do, or returns "".
func (c *trial) obstacle(rule *rules.Rule) string {
	isProject := func(cmd *effects.Command) bool { return cmd.Project }
	switch {
	case c.pathNeed:
		return "only an exact rule covers a need that comes from a path"
	case len(c.fx.Doubts) > 0:
		return c.fx.Doubts[0]
	case slices.ContainsFunc(c.files, func(f effects.File) bool { return f.Unknown }):
		return "a path is decided at run time"
	case c.needs.Has(action.Host|action.Repo) && slices.ContainsFunc(c.commands, isProject):
		return "the program is in a folder that the agent can change"
	case c.needs.Has(action.Host) && rule.StartsWithWildcard():
		return "only a rule that names the program lets it leave the sandbox"
	case c.sensitive() != "":
		return "a sensitive file takes a Read or Edit rule"
	case c.raisedByArguments(rule):
		return "the need comes from arguments that the rule leaves open"
	}
	return ""
}

// eachAlone tries each command and redirection by itself, for matchEachCommand.
// It returns a rule that let one through, and the parts that do not pass.
func (c *trial) eachAlone() (rule *rules.Rule, asking []*trial) {
	parts := []*effects.Effects{{Files: c.fx.Files, Doubts: c.fx.Doubts}}
	for _, cmd := range c.fx.Commands {
		parts = append(parts, &effects.Effects{Commands: []*effects.Command{cmd}, Simple: true})
	}
	commands := c.allow.For(action.Bash).Index()
	for _, fx := range parts {
		part := c.part(fx)
		var own *rules.Rule
		if len(fx.Commands) > 0 {
			own = part.commandRuleIn(commands.NearCommand(fx.Commands[0]))
		}
		switch {
		case c.lends(part) && part.runsProjectCode():
			asking = append(asking, part)
		case own != nil:
			if rule == nil {
				rule = own
			}
		case !part.passesWithoutRule():
			asking = append(asking, part)
		}
	}
	return rule, asking
}

// runsProjectCode reports whether anything but git and the system's file tools runs.
func (c *trial) runsProjectCode() bool {
	return slices.ContainsFunc(c.commands, func(cmd *effects.Command) bool {
		return cmd.Project || len(cmd.Variables) > 0 || (cmd.Kind != program.Reader && (!cmd.Utility || cmd.Doubt != ""))
	})
}

// passesWithoutRule reports whether a part of a line passes by policy, sandbox or mode.
func (c *trial) passesWithoutRule() bool {
	if c.writesRepository() != nil {
		return false
	}
	if _, doubt := c.plain(c.modeAccepts()); doubt == "" {
		return true
	}
	if c.confinable() == nil {
		return false
	}
	// A neighbour may take the line out of the sandbox. What the sandbox alone
	// would have let through must then be fully understood, and stay inside it.
	return c.confined || (len(c.fx.Doubts) == 0 &&
		!slices.ContainsFunc(c.commands, func(cmd *effects.Command) bool { return cmd.Kind != program.Reader && cmd.Kind != program.Editor }) &&
		!slices.ContainsFunc(c.files, func(f effects.File) bool { return f.Unknown || (f.Access.Changes() && f.Sweeps != "") }))
}

// knownSafe is step 10.
func (c *trial) knownSafe() *ruling {
	if _, doubt := c.plain(readsOnly); doubt != "" || c.Tool == action.WebFetch {
		return nil
	}
	return &ruling{decision: action.Allow, stage: action.ByPolicy, reason: "only reads ordinary files in the workspace"}
}

// confinable is step 11.
func (c *trial) confinable() *ruling {
	if !c.sandbox || c.needs != 0 || c.sensitive() != "" || c.sweeps() != "" || c.destroys() != "" {
		return nil
	}
	return &ruling{decision: action.Allow, stage: action.BySandbox, reason: "runs confined, and needs nothing beyond the sandbox"}
}

// sweeps says how the line may wipe the whole workspace, or returns "".
func (c *trial) sweeps() string {
	whole := func(path string) bool {
		return slices.ContainsFunc(c.places.Workspace(), func(folder string) bool { return paths.Within(path, folder) })
	}
	for _, f := range c.files {
		if (f.Access != program.Delete && (f.Access != program.Chmod || !f.Tree)) || f.Filter.Narrowed {
			continue
		}
		if f.Unknown && (f.Tree || f.Many) && (f.Under == "" || whole(f.Path) || whole(f.Sweeps)) {
			return "the line deletes paths that are decided at run time, and could sweep the whole workspace"
		}
		if !f.Unknown && (whole(f.Sweeps) || (f.Tree && whole(f.Path))) {
			return "the line sweeps the whole workspace"
		}
	}
	return ""
}

// byMode is step 12.
func (c *trial) byMode() *ruling {
	if c.mode == action.BypassPermissions {
		return &ruling{decision: action.Allow, stage: action.ByMode, reason: "bypassPermissions mode allows the rest"}
	}
	if rule := c.allow.For(action.Bash).Bare(); rule != nil && c.Tool == action.Bash && c.mode != action.Plan {
		return &ruling{decision: action.Allow, stage: action.ByRule, reason: "allowed by " + cite(rule), rule: rule}
	}
	if c.Tool == action.WebFetch {
		return &ruling{decision: action.Ask, stage: action.ByMode, reason: "no rule covers fetching from " + c.host}
	}
	_, doubt := c.plain(c.modeAccepts())
	if doubt == "" {
		return &ruling{decision: action.Allow, stage: action.ByMode, reason: string(c.mode) + " mode accepts this kind of work in the workspace"}
	}
	// The likeliest objection of a person comes first.
	reason := cmp.Or(c.sensitive(), c.need, c.sweeps())
	if reason == "" && c.sandbox {
		reason = c.destroys()
	}
	return &ruling{decision: action.Ask, stage: action.ByMode, reason: cmp.Or(reason, doubt)}
}

func (c *trial) modeAccepts() acceptance {
	switch c.mode {
	case action.AcceptEdits:
		return edits
	case action.Auto:
		return editsAndChecks
	default:
		return editsByRule
	}
}

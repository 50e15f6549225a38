package gate

// A rule in permissions.allow grants whatever its command turns out to need: Bash(git commit:*) lets git out of
// the sandbox on the day that commits are signed. One in permissions.allowConfined asks on that day.

import (
	"slices"
	"strings"

	"loopsh/gate/action"
	"loopsh/gate/effects"
	"loopsh/gate/rules"
)

// rulesFor returns the Bash rules that count for a line, or for a part of one.
func (m allowMatcher) rulesFor(a *analysis) rules.List {
	if len(m.confined) == 0 || m.beyondConfined(a) != "" {
		return m.bashRules()
	}
	return slices.Concat(m.bashRules(), m.confined)
}

// confinedRule returns the rule of allowConfined that covers a's only command, or nil.
func (m allowMatcher) confinedRule(a *analysis) *rules.Rule {
	if len(m.confined) == 0 || m.beyondConfined(a) != "" {
		return nil
	}
	if rule := m.commandRule(a, m.confined); rule != nil {
		return rule
	}
	cmd := *a.fx.Commands[0]
	// rtk only shortens the output. Unlike other runners, it brings in no code of the project's.
	if cmd.Name == "rtk" && len(cmd.Launched) == 1 && cmd.Launched[0].Git != nil && !cmd.Unsure {
		cmd = *cmd.Launched[0]
	}
	// "git -C app add" is "cd app && git add", and its folder is judged in the same way.
	for cmd.Git != nil && len(cmd.Words) > 3 && cmd.Words[1].Text == "-C" && cmd.Words[2].Known() {
		cmd.Words = slices.Concat(cmd.Words[:1], cmd.Words[3:])
	}
	if rule := m.confined.Wildcard(&cmd); rule != nil && m.obstacle(a, rule) == "" {
		return rule
	}
	return nil
}

// beyondConfined says why the rules of allowConfined do not count for a line or a part, or returns "".
func (m allowMatcher) beyondConfined(a *analysis) string {
	// Any program but a package manager is given the network in order to reach a host of the agent's choice.
	choosesHost := func(cmd *effects.Command) bool {
		return cmd.DeclaredNeeds.Has(action.Network) || (cmd.Needs.Has(action.Network) && cmd.Registry == "")
	}
	granted := action.Repo
	if !slices.ContainsFunc(a.commands, choosesHost) {
		granted |= action.Network
	}
	switch more := a.needs &^ granted; {
	case !a.confined:
		return "allowConfined counts only in the sandbox"
	case m.undo == nil:
		return "allowConfined counts only while undo is on"
	case len(visibleGitSettings(a)) > 0:
		return "allowConfined covers no change to git's settings or remotes"
	case slices.ContainsFunc(a.commands, fetchesFromPath):
		return "allowConfined covers no fetch from a folder, unless it is a remote"
	case more != 0:
		return "allowConfined does not grant " + more.String()
	}
	return ""
}

// fetchesFromPath reports whether a git command names its source by a path, and not by a remote's name.
// That could read another project, or pass the agent's own commits off as a remote's, which allowReads trusts.
func fetchesFromPath(cmd *effects.Command) bool {
	if cmd.Git == nil || cmd.Git.Fetch == nil {
		return false
	}
	from := cmd.Git.Fetch.From
	return strings.Contains(from, "/") || from == "." || from == ".."
}

// nearestConfined returns a rule of allowConfined that matches a command but does not count for it, and why.
func (m allowMatcher) nearestConfined(line *analysis) (rule *rules.Rule, obstacle string) {
	for _, cmd := range line.fx.Commands[:min(len(line.fx.Commands), maxCommandsTried)] {
		rule, _ := m.confined.Nearest(cmd)
		if rule == nil {
			continue
		}
		part := m.needs.part(line, commandAlone(cmd))
		if why := m.beyondConfined(part); why != "" && !m.policy.passesWithoutRule(part) {
			return rule, why
		}
	}
	return nil, ""
}

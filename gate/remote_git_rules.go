package gate

// This file tells what a rule with a wildcard does not cover of git's remote commands.

import (
	"slices"
	"strings"

	"loopsh/gate/effects"
	"loopsh/gate/effects/program"
	"loopsh/gate/rules"
	"loopsh/internal/git"
)

// gitObstacle says why a wildcard rule does not cover where a's git commands reach, or returns "".
func (m allowMatcher) gitObstacle(a *analysis, rule *rules.Rule) string {
	for _, cmd := range a.commands {
		switch part := m.needs.remotePart(a, cmd); {
		case part.forcedBySettings:
			return "git's settings make the push force or delete, which the rule does not spell out"
		case part.pushesElsewhere && !limitsAddress(a, cmd, rule):
			return "the push goes to none of the workspace's remotes, so the rule must spell out its address"
		case len(m.needs.sandbox.Reads) > 0 && setsRemoteURL(a, cmd):
			return "allowReads would let any later line read the remote, so the rule must spell out its address"
		}
	}
	return ""
}

// limitsAddress reports whether a rule matches a push, and would not if that went to another address.
func limitsAddress(a *analysis, cmd *effects.Command, rule *rules.Rule) bool {
	if cmd.Git == nil || cmd.Git.Transfer == nil {
		return false
	}
	var given, other []string
	for _, word := range cmd.Words {
		given, other = append(given, word.Text), append(other, word.Text)
		if strings.Contains(word.Text, ":") && slices.Contains(cmd.Git.Transfer.Remotes, word.Text) {
			other[len(other)-1] = "https://elsewhere.invalid/other.git"
		}
	}
	matches := func(words []string) bool {
		fx := effects.OfCommand(words, effects.Start{Places: a.places, Dir: a.Dir})
		return len(fx.Commands) == 1 && (rules.List{*rule}).Wildcard(fx.Commands[0]) != nil
	}
	return matches(given) && !matches(other)
}

// usesOnlyRemoteNames reports whether it is the settings, and not a git command's words, that decide if it is served.
func usesOnlyRemoteNames(cmd *effects.Command) bool {
	t := cmd.Git.Transfer
	return t != nil && !cmd.Background && cmd.Dir != "" && !strings.ContainsAny(strings.Join(t.Remotes, ""), ":/")
}

// setsRemoteURL reports whether a command may give the workspace's own repository a remote on another machine.
func setsRemoteURL(a *analysis, cmd *effects.Command) bool {
	isURL := func(s program.GitSetting) bool {
		_, isAddress := git.ParseAddress(s.Value.Text)
		return git.Setting{Key: s.Key}.Pattern() == "remote.*.url" && (isAddress || !s.Value.Known())
	}
	if cmd.Git == nil || !slices.ContainsFunc(cmd.Git.Settings, isURL) {
		return false
	}
	return cmd.Creates == nil || cmd.Creates.Unknown || slices.Contains(a.places.Workspace(), cmd.Creates.Path)
}

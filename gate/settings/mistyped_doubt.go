package settings

// This file tells an unknown key that may be meant to restrict from another tool's key.

import (
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"loopsh/gate/action"
	"loopsh/gate/rules"
	"loopsh/internal/spelling"
)

// restrictingWords give away a key that is meant to restrict.
var restrictingWords = []string{
	"deny", "denie", "block", "black", "forbid", "disallow", "disable", "restrict", "prohibit", "reject", "protect",
	"readonly", "hidden", "hide", "offline", "nonetwork", "notallow",
}

// allowingWords give away a key that is meant to allow, unless it has a restricting word too.
var allowingWords = []string{"allow", "approve", "white", "permit", "accept", "trust", "grant"}

func hasAny(name string, words []string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(spelling.Fold(name), word) })
}

// holdsRules reports whether a value has rules for our tools in it that may be meant to restrict.
func holdsRules(name string, v hujson.Value) bool {
	restricting := hasAny(name, restrictingWords)
	allowing := hasAny(name, allowingWords) || spelling.Near(name, "allow")
	if !restricting && (allowing || slices.Contains(foreignObjects, name)) {
		return false
	}
	for _, item := range itemsOf(v) {
		if shapeOf(item) == text && isOurRule(literalOf(item), restricting || name == "") {
			return true
		}
		for _, member := range membersOf(item) {
			if isOurRule(nameOf(member), false) || holdsRules(nameOf(member), member.Value) {
				return true
			}
		}
	}
	return false
}

// foreignObjects are other tools' keys under which rules are usual, and are not loopsh's.
var foreignObjects = []string{"hooks", "mcpServers", "env", "agents", "agent", "autoMode"}

// isOurRule reports whether text is a rule for one of our tools. Unless bare is set, a tool's name alone is not.
func isOurRule(text string, bare bool) bool {
	tool, _, hasSpec := strings.Cut(text, "(")
	if !hasSpec {
		return bare && slices.Contains([]string{"Bash", "Read", "Edit", "Write", "WebFetch"}, tool)
	}
	rule, err := rules.Parse(tool, action.Deny, rules.Anchors{})
	return err == nil && len(rules.List{rule}.For(action.Bash, action.Read, action.Edit, action.WebFetch)) > 0
}

// meansToRestrict reports whether a member, or anything in it, is named for a restriction.
func meansToRestrict(name string, v hujson.Value) bool {
	return hasAny(name, restrictingWords) || name == "ask" || slices.Contains([]string{"deny", "ask"}, literalOf(v)) ||
		slices.ContainsFunc(membersOf(v), func(m hujson.ObjectMember) bool {
			return !isEmpty(m.Value) && meansToRestrict(nameOf(m), m.Value)
		})
}

// restrictsAmongAllows reports whether an item of the allow list is a negated rule, or
// the start of a deny or ask list that a misplaced bracket has put there.
func restrictsAmongAllows(v hujson.Value) bool {
	rule, negated := strings.CutPrefix(literalOf(v), "!")
	return (negated && isOurRule(rule, true)) || meansToRestrict("", v)
}

// wrapsRestriction reports whether a member outside our sections is about what we restrict, and is not
// another tool's: it forbids commands or paths by name, or holds one of our sections that restricts.
func wrapsRestriction(name string, v hujson.Value) bool {
	forbids := hasAny(name, []string{"deny", "denie", "block", "black", "forbid", "disallow"})
	if forbids && !isEmpty(v) && hasAny(name, []string{"command", "bash", "shell", "path", "file", "dir", "folder"}) {
		return true
	}
	if slices.Contains(foreignObjects, name) {
		return false
	}
	return slices.ContainsFunc(membersOf(v), func(m hujson.ObjectMember) bool {
		inner := nameOf(m)
		if k := findKey(inner); k != nil {
			return k.restricts(m.Value)
		}
		return isSection(inner) && meansToRestrict(inner, m.Value)
	})
}

// likelyKeys names where a restriction belongs, going by the section in which it was found.
func likelyKeys(name string, v hujson.Value) string {
	switch {
	case holdsRules("", v) || hasAny(name, []string{"permissions", "command", "bash", "shell"}):
		return denyKey + " or " + askKey
	case hasAny(name, []string{"network", "offline", "domain"}):
		return "sandbox.network.enabled: false, or " + domainsKey
	}
	return denyReadKey + " or " + denyWriteKey
}

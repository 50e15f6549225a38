package settings

import (
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"loopsh/gate/action"
	"loopsh/gate/rules"
	"loopsh/internal/spelling"
)

// readUnknown handles a member that is no key of ours. What was plainly meant as a restriction
// counts, and what may have been meant as one breaks the settings. The rest is a warning.
func (r *reader) readUnknown(name keyName, member hujson.ObjectMember) {
	value, position := member.Value, r.position(member.Name)
	if isForeign(name) {
		r.readForeign(name, member)
		return
	}
	inRestrictingSection := name.isUnder("permissions") || name.isUnder("sandbox")
	switch k, meant := guessKey(name, value), guessRestriction(name, value); {
	case isSection(meant):
		r.urgentf(position, "%q looks mistyped, and is read as %s for its restrictions only", name, meant)
		r.readSection(meant, value, true)
	case meant != "":
		r.urgentf(position, "%q looks mistyped, and is read as %s", name, meant)
		r.readKey(k, value, true)
	case k != nil:
		r.warnf(position, "unknown key %q: did you mean %s?", name, k.name)
	case holdsRules(nameOf(member), value), wrapsRestriction(nameOf(member), value),
		inRestrictingSection && !isEmpty(value) && namesRestriction(nameOf(member), value):
		r.failf(position, "unknown key %q seems to restrict: did you mean %s?", name, suggestKeys(name, value))
	case inRestrictingSection:
		r.urgentf(position, "unknown key %q", name)
	default:
		r.warnf(position, "unknown key %q", name)
	}
}

// guessRestriction returns the restricting key or section that a mistyped name stands for, or "".
func guessRestriction(name keyName, v hujson.Value) keyName {
	if findKey(name) != nil || isSection(name) || isForeign(name) {
		return ""
	}
	if section := guessSection(name); section != "" && typeOf(v) == jsonObject {
		return section
	}
	if k := guessKey(name, v); k != nil && k.restricts(v) {
		return k.name
	}
	return ""
}

// restrictingSections are the objects that can hold a restriction.
var restrictingSections = []keyName{"permissions", "sandbox", "sandbox.filesystem", "sandbox.network", "autoReview"}

// guessSection returns the section that name is a misspelt or misplaced form of, or "".
func guessSection(name keyName) keyName {
	for _, section := range restrictingSections {
		if spelling.Near(name.base(), section.base()) || (name.base() == "fs" && section.base() == "filesystem") {
			return section
		}
	}
	return ""
}

var denyAliases = []string{
	"deny", "denied", "denies", "denylist", "denyrules", "block", "blocked", "blocklist", "blacklist", "disallow",
	"disallowed", "disallowedtools", "deniedtools", "forbid", "forbidden", "reject", "never",
}

// keyAliases are what people, and other tools, call the keys that restrict, as spelling.Fold writes them.
var keyAliases = map[keyName][]string{
	denyKey:      denyAliases,
	BlockKey:     denyAliases,
	askKey:       {"asklist", "askrules", "alwaysask", "askfirst", "confirm", "prompt", "requireapproval"},
	modeKey:      {"mode", "permissionmode"},
	denyReadKey:  {"readdeny", "deniedread", "blockread", "noread"},
	denyWriteKey: {"writedeny", "deniedwrite", "denyedit", "blockwrite", "nowrite", "readonly"},
}

// guessKey returns the key that name is a misspelt or misplaced form of, or nil. It prefers one in the same section.
func guessKey(name keyName, v hujson.Value) *key {
	var elsewhere *key
	for i := range keys {
		k := &keys[i]
		isAlias := slices.Contains(keyAliases[k.name], spelling.Fold(name.base()))
		similar := isAlias || spelling.Near(name.base(), k.name.base())
		switch {
		case spelling.Fold(string(name)) == spelling.Fold(string(k.name)):
			return k
		case similar && name.prefix() == k.name.prefix() && k.name != modeKey: // other tools have a "mode" too
			return k
		case similar && elsewhere == nil && k.fits(name, v):
			elsewhere = k
		}
	}
	return elsewhere
}

// fits reports whether a member with a similar name, outside the key's section, is that key and not another tool's.
func (k *key) fits(name keyName, v hujson.Value) bool {
	got, want := name.base(), k.name.base()
	switch k.name {
	case denyKey, askKey:
		return holdsRules("", v) || (spelling.Fold(got) == want && name.prefix() == "" && typeOf(v) != jsonBool)
	case modeKey:
		_, err := action.ParseMode(literalOf(v))
		return err == nil || guessMode(literalOf(v)) != "" || spelling.Near(got, want)
	case BlockKey:
		return got == want && typeOf(v) == jsonList
	case denyReadKey, denyWriteKey:
		return typeOf(v) == jsonList || spelling.Near(got, want)
	}
	return want != "enabled" && typeOf(v) == k.jsonType
}

// restricts reports whether the key, with this value, tightens anything. A value
// that cannot be read counts as tightening if another value could.
func (k *key) restricts(v hujson.Value) bool {
	switch {
	case k.name == modeKey:
		return modeMayRestrict(literalOf(v))
	case k.trust == atOnceIfTrue, k.trust == atOnceIfFalse:
		return typeOf(v) != jsonBool || k.trustFor(literalOf(v)) == atOnce
	}
	return k.trust == atOnce && !isEmpty(v)
}

// modeMayRestrict reports whether a mode's name, known or not, may be meant to restrict.
// An unknown one is not if it has only the words of the looser modes, as allowEdits does.
func modeMayRestrict(name string) bool {
	mode, err := action.ParseMode(name)
	if err != nil {
		mode = guessMode(name)
	}
	if mode != "" {
		return strictness(mode) > 0
	}
	rest := spelling.Fold(name)
	for word := range strings.FieldsSeq("auto allow accept approve bypass yolo all edits edit permissions") {
		rest = strings.TrimPrefix(rest, word)
	}
	return rest != "" || name == ""
}

// strictness orders the modes that restrict. It is 0 for the others.
func strictness(mode action.Mode) int {
	return slices.Index([]action.Mode{action.Default, action.DontAsk, action.Plan}, mode) + 1
}

// guessMode returns the mode that name is a misspelling of, or "".
func guessMode(name string) action.Mode {
	for _, mode := range action.Modes() {
		if spelling.Near(name, string(mode)) {
			return mode
		}
	}
	if containsWord(name, "plan", "readonly") {
		return action.Plan
	}
	return ""
}

// The rest of this file tells an unknown key that may be meant to restrict from another tool's key.

// foreignObjects are other tools' keys, under which rules are usual and are not meant for loopsh.
var foreignObjects = []string{"hooks", "mcpServers", "env", "agents", "agent", "autoMode"}

func containsWord(name string, words ...string) bool {
	folded := spelling.Fold(name)
	return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(folded, word) })
}

func hasDenyingWord(name string) bool {
	return containsWord(name, "deny", "denie", "block", "black", "forbid", "disallow")
}

func hasRestrictingWord(name string) bool {
	return hasDenyingWord(name) || containsWord(name, "disable", "restrict", "prohibit", "reject", "protect",
		"readonly", "hidden", "hide", "offline", "nonetwork", "notallow")
}

func hasAllowingWord(name string) bool {
	return spelling.Near(name, "allow") ||
		containsWord(name, "allow", "approve", "white", "permit", "accept", "trust", "grant")
}

// holdsRules reports whether a member has rules for our tools in it that may be meant to restrict.
// With an empty name, it goes by the value alone.
func holdsRules(name string, v hujson.Value) bool {
	restricting := hasRestrictingWord(name)
	if !restricting && (hasAllowingWord(name) || slices.Contains(foreignObjects, name)) {
		return false
	}
	for _, item := range itemsOf(v) {
		text := literalOf(item)
		if isRuleWithSpecifier(text) || (isToolName(text) && (restricting || name == "")) {
			return true
		}
		for _, member := range membersOf(item) {
			if isRuleWithSpecifier(nameOf(member)) || holdsRules(nameOf(member), member.Value) {
				return true
			}
		}
	}
	return false
}

func isToolName(text string) bool {
	return slices.Contains([]string{"Bash", "Read", "Edit", "Write", "WebFetch"}, text)
}

// isRuleWithSpecifier reports whether text starts with one of our tools and a parenthesis, as Bash(rm:*) does.
func isRuleWithSpecifier(text string) bool {
	tool, _, hasSpecifier := strings.Cut(text, "(")
	if !hasSpecifier {
		return false
	}
	rule, err := rules.Parse(tool, action.Deny, rules.Anchors{})
	return err == nil && isForOurTools(rule)
}

func isForOurTools(rule rules.Rule) bool {
	return len(rules.List{rule}.For(action.Bash, action.Read, action.Edit, action.WebFetch)) > 0
}

// namesRestriction reports whether a member, or anything in it, has the name of a restriction.
func namesRestriction(name string, v hujson.Value) bool {
	if hasRestrictingWord(name) || name == "ask" || literalOf(v) == "deny" || literalOf(v) == "ask" {
		return true
	}
	return slices.ContainsFunc(membersOf(v), func(member hujson.ObjectMember) bool {
		return !isEmpty(member.Value) && namesRestriction(nameOf(member), member.Value)
	})
}

// isMisplacedRestriction reports whether an item of the allow list is a negated rule, or
// the start of a deny or ask list that a misplaced bracket has put there.
func isMisplacedRestriction(item hujson.Value) bool {
	rule, negated := strings.CutPrefix(literalOf(item), "!")
	return (negated && (isToolName(rule) || isRuleWithSpecifier(rule))) || namesRestriction("", item)
}

// wrapsRestriction reports whether a member outside our sections is about what we restrict, and is not
// another tool's: it forbids commands or paths by name, or holds one of our sections that restricts.
func wrapsRestriction(name string, v hujson.Value) bool {
	aboutCommandsOrPaths := containsWord(name, "command", "bash", "shell", "path", "file", "dir", "folder")
	if hasDenyingWord(name) && aboutCommandsOrPaths && !isEmpty(v) {
		return true
	}
	if slices.Contains(foreignObjects, name) {
		return false
	}
	return slices.ContainsFunc(membersOf(v), func(member hujson.ObjectMember) bool {
		inner := keyName(nameOf(member))
		if k := findKey(inner); k != nil {
			return k.restricts(member.Value)
		}
		return isSection(inner) && namesRestriction(nameOf(member), member.Value)
	})
}

// suggestKeys says where a restriction under an unknown name probably belongs.
func suggestKeys(name keyName, v hujson.Value) string {
	switch {
	case holdsRules("", v) || containsWord(string(name), "permissions", "command", "bash", "shell"):
		return string(denyKey + " or " + askKey)
	case containsWord(string(name), "network", "offline", "domain"):
		return "sandbox.network.enabled: false, or " + string(domainsKey)
	}
	return string(denyReadKey + " or " + denyWriteKey)
}

package settings

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"loopsh/gate/action"
	"loopsh/internal/spelling"
)

// restrictingSections are the objects that can hold a restriction.
var restrictingSections = []string{"permissions", "sandbox", "sandbox.filesystem", "sandbox.network", "autoReview"}

var denyNames = []string{
	"deny", "denied", "denies", "denylist", "denyrules", "block", "blocked", "blocklist", "blacklist", "disallow",
	"disallowed", "disallowedtools", "deniedtools", "forbid", "forbidden", "reject", "never",
}

// keyAliases are what people, and other tools, call the keys that restrict. They are in folded spelling.
var keyAliases = map[string][]string{
	denyKey:      denyNames,
	BlockKey:     denyNames,
	askKey:       {"asklist", "askrules", "alwaysask", "askfirst", "confirm", "prompt", "requireapproval"},
	modeKey:      {"mode", "permissionmode"},
	denyReadKey:  {"readdeny", "deniedread", "blockread", "noread"},
	denyWriteKey: {"writedeny", "deniedwrite", "denyedit", "blockwrite", "nowrite", "readonly"},
}

func isSection(name string) bool {
	return slices.ContainsFunc(keys, func(k key) bool { return strings.HasPrefix(k.name, name+".") })
}

// restricts reports whether the key, with this value, tightens anything. A value
// that cannot be read counts as tightening if another value could.
func (k *key) restricts(v hujson.Value) bool {
	switch {
	case k.name == modeKey:
		return mayRestrict(literalOf(v))
	case k.tight != "":
		return shapeOf(v) != boolean || literalOf(v) == k.tight
	}
	return k.shared == atOnce && !isEmpty(v)
}

// mayRestrict reports whether a mode's name, known or not, may be meant to restrict.
// An unknown one is not if it has only the words of the looser modes, as allowEdits does.
func mayRestrict(name string) bool {
	if mode, err := action.ParseMode(name); err == nil {
		return strictness(mode) > 0
	} else if mode := nearMode(name); mode != "" {
		return strictness(mode) > 0
	}
	rest := spelling.Fold(name)
	for _, word := range strings.Fields("auto allow accept approve bypass yolo all edits edit permissions") {
		rest = strings.TrimPrefix(rest, word)
	}
	return rest != "" || name == ""
}

// strictness orders the modes that restrict. It is 0 for the others.
func strictness(mode action.Mode) int {
	return slices.Index([]action.Mode{action.Default, action.DontAsk, action.Plan}, mode) + 1
}

// nearMode returns the mode that name is a slip away from, or "".
func nearMode(name string) action.Mode {
	for _, mode := range action.Modes() {
		if spelling.Near(name, string(mode)) {
			return mode
		}
	}
	if hasAny(name, []string{"plan", "readonly"}) {
		return action.Plan
	}
	return ""
}

// unknown handles a member that is no key of ours. What was plainly meant as a restriction
// counts, and what may have been breaks the settings. The rest is a warning.
func (r *reader) unknown(in scope, member hujson.ObjectMember) {
	name, value, at := in.prefix+nameOf(member), member.Value, r.position(member.Name)
	unknown := fmt.Sprintf("unknown key %q", name)
	guarded := strings.HasPrefix(name, "permissions.") || strings.HasPrefix(name, "sandbox.")
	switch k, meant := meantKey(name, value), meantRestriction(name, value); {
	case isForeign(name):
		r.foreign(name, member)
	case isSection(meant):
		r.alert(at, fmt.Sprintf("%q looks mistyped, and is read as %s for its restrictions only", name, meant))
		r.members(scope{meant + ".", true}, value)
	case meant != "":
		r.alert(at, fmt.Sprintf("%q looks mistyped, and is read as %s", name, meant))
		r.key(k, value, true)
	case k != nil:
		r.warn(at, unknown+": did you mean "+k.name+"?")
	case holdsRules(nameOf(member), value), wrapsRestriction(nameOf(member), value),
		guarded && !isEmpty(value) && meansToRestrict(nameOf(member), value):
		r.failAt(member.Name, unknown+" seems to restrict: did you mean "+likelyKeys(name, value)+"?")
	case guarded:
		r.alert(at, unknown)
	default:
		r.warn(at, unknown)
	}
}

// meantRestriction returns the restricting key or section that a mistyped name stands for, or "".
func meantRestriction(name string, v hujson.Value) string {
	if findKey(name) != nil || isSection(name) || isForeign(name) {
		return ""
	}
	if section := meantSection(name); section != "" && shapeOf(v) == object {
		return section
	}
	if k := meantKey(name, v); k != nil && k.restricts(v) {
		return k.name
	}
	return ""
}

// isForeign reports whether a key is Claude Code's alone, or is marked as a comment, as "_deny" and "//" are.
func isForeign(name string) bool {
	_, last := cutKey(name)
	return claudeOnly(name) || strings.IndexAny(last, "_/#$") == 0
}

// foreign handles a comment, or a key that is known to be another tool's.
func (r *reader) foreign(name string, member hujson.ObjectMember) {
	at := r.position(member.Name)
	if !claudeLimit(name, member.Value) {
		r.warn(at, fmt.Sprintf("unknown key %q", name))
		return
	}
	r.alert(at, name+" is a limit of Claude Code's, and has no effect here")
	if name == deniedDomainsKey {
		for _, domain := range stringsOf(member.Value) {
			r.deniedDomains = append(r.deniedDomains, Entry{Value: domain, position: at})
		}
	}
}

// checkDeniedDomains breaks the settings if they let commands reach, unasked, a host that deniedDomains names.
func (s *Settings) checkDeniedDomains() {
	for _, e := range s.deniedDomains {
		overlaps := func(allowed action.Domain) bool { return overlap(action.Domain(e.Value), allowed) }
		if s.Sandbox.Network || slices.ContainsFunc(s.Sandbox.Domains, overlaps) {
			s.fail(fmt.Errorf("%s: loopsh has no deniedDomains, and %s could be reached: list only wanted hosts in %s",
				e.position, e.Value, domainsKey))
			return
		}
	}
}

// cutKey returns the section of a key, with its final dot, and the last name.
func cutKey(name string) (section, last string) {
	at := strings.LastIndexByte(name, '.') + 1
	return name[:at], name[at:]
}

// meantSection returns the section that name is a misspelt or misplaced form of, or "".
func meantSection(name string) string {
	_, last := cutKey(name)
	for _, section := range restrictingSections {
		if _, want := cutKey(section); spelling.Near(last, want) || (last == "fs" && want == "filesystem") {
			return section
		}
	}
	return ""
}

// meantKey returns the key that name is a misspelt or misplaced form of, or nil. One in the same section comes first.
func meantKey(name string, v hujson.Value) *key {
	section, last := cutKey(name)
	var elsewhere *key
	for i := range keys {
		k := &keys[i]
		home, want := cutKey(k.name)
		similar := spelling.Near(last, want) || slices.Contains(keyAliases[k.name], spelling.Fold(last))
		switch {
		case spelling.Fold(name) == spelling.Fold(k.name), similar && home == section && k.name != modeKey:
			return k
		case similar && elsewhere == nil && k.fits(name, v):
			elsewhere = k
		}
	}
	return elsewhere
}

// fits reports whether a member with a similar name, outside the key's section, is that key and not another tool's.
func (k *key) fits(name string, v hujson.Value) bool {
	section, last := cutKey(name)
	_, want := cutKey(k.name)
	switch k.name {
	case denyKey, askKey:
		return holdsRules("", v) || (spelling.Fold(last) == want && section == "" && shapeOf(v) != boolean)
	case modeKey:
		_, err := action.ParseMode(literalOf(v))
		return err == nil || nearMode(literalOf(v)) != "" || spelling.Near(last, want)
	case BlockKey:
		return last == want && shapeOf(v) == list
	case denyReadKey, denyWriteKey:
		return shapeOf(v) == list || spelling.Near(last, want)
	}
	return want != "enabled" && shapeOf(v) == k.shape
}

package settings

import (
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"loopsh/gate/action"
	"loopsh/gate/rules"
	"loopsh/internal/paths"
)

// claudeLimits are the entries of Claude Code's files that change what an entry in any of them means.
type claudeLimits struct {
	deniedDomains action.Domains
	denyRead      rules.List
	// readable is what allowRead names.
	readable   paths.Globs
	noAutoMode bool
}

// gather adds the limits of the importer's file.
func (l *claudeLimits) gather(im *importer) {
	for _, domain := range im.from.strings(deniedDomainsKey) {
		l.deniedDomains = append(l.deniedDomains, action.Domain(domain))
	}
	// A WebFetch deny feeds the sandbox's list there.
	for _, rule := range im.from.strings(denyKey) {
		if domain, ok := strings.CutPrefix(rule, "WebFetch(domain:"); ok {
			l.deniedDomains = append(l.deniedDomains, action.Domain(strings.TrimSuffix(domain, ")")))
		}
	}
	for _, entry := range im.from.strings(denyReadKey) {
		if rule, err := rules.DenyPath(action.Read, im.anchored(denyReadKey, entry), im.anchors()); err == nil {
			l.denyRead = append(l.denyRead, rule)
		}
	}
	for _, entry := range im.from.strings(allowReadKey) {
		// A bad one is reported when it is carried.
		globs, _ := rules.EntryGlobs(im.anchored(allowReadKey, entry), action.Allow, im.anchors())
		l.readable = append(l.readable, globs...)
	}
	l.noAutoMode = l.noAutoMode || len(im.from.strings("permissions.disableAutoMode")) > 0
}

// hides reports whether one of the denyRead rules hides path from above, and allowRead does not open it.
func (l *claudeLimits) hides(path paths.Globs) bool {
	base, _ := path[0].Split()
	return slices.ContainsFunc(l.denyRead, func(rule rules.Rule) bool {
		rule.Exempt(l.readable)
		hidden := rules.List{rule}.Path(base) != nil
		rule.Exempt(path)
		return hidden && rules.List{rule}.Path(base) == nil
	})
}

// overlapping returns one of the denied patterns that has a host in common with allowed, or "".
func overlapping(denied action.Domains, allowed action.Domain) action.Domain {
	for _, domain := range denied {
		if overlap(domain, allowed) {
			return domain
		}
	}
	return ""
}

// values returns what a document gives for a key with dots in it. A repeated key has several.
func (d *document) values(key string) []hujson.Value {
	found := []hujson.Value{d.root}
	for name := range strings.SplitSeq(key, ".") {
		var inner []hujson.Value
		for _, v := range found {
			for _, member := range membersOf(v) {
				if nameOf(member) == name {
					inner = append(inner, member.Value)
				}
			}
		}
		found = inner
	}
	return found
}

// strings returns the strings that a document gives for a key, alone or in a list.
func (d *document) strings(key string) []string {
	var all []string
	for _, v := range d.values(key) {
		all = append(all, stringsOf(v)...)
	}
	return all
}

// claudeLimitKeys restrict Claude Code when they have a value, and are not keys of loopsh's.
var claudeLimitKeys = []string{
	"allowManagedPermissionRulesOnly", "permissions.disableBypassPermissionsMode", "permissions.disableAutoMode",
	"permissions.blockReadsOutsideWorkingDirectories", "sandbox.credentials", "sandbox.credentials.envVars",
	"sandbox.filesystem.allowManagedReadPathsOnly", "sandbox.network.allowManagedDomainsOnly",
	"sandbox.network.strictAllowlist", deniedDomainsKey,
}

// autoAllowKey restricts Claude Code when it is false.
const autoAllowKey = "sandbox.autoAllowBashIfSandboxed"

// claudeOnly reports whether a key is Claude Code's, and must not be taken for a mistyped one of ours.
func claudeOnly(name string) bool {
	return slices.Contains(claudeLimitKeys, name) || slices.Contains([]string{
		autoAllowKey, "sandbox.filesystem.disabled", "sandbox.ignoreViolations", "sandbox.enableWeakerNestedSandbox",
		"sandbox.enableWeakerNetworkIsolation", "sandbox.allowAppleEvents", "sandbox.ripgrep", "sandbox.bwrapPath",
		"sandbox.socatPath", "sandbox.network.allowUnixSockets", "sandbox.network.allowAllUnixSockets",
		"sandbox.network.allowLocalBinding", "sandbox.network.allowMachLookup", "sandbox.network.httpProxyPort",
		"sandbox.network.socksProxyPort", "sandbox.network.tlsTerminate",
	}, name)
}

// claudeLimit reports whether a key is one that only Claude Code has, with a value that restricts it.
func claudeLimit(name string, v hujson.Value) bool {
	if name == autoAllowKey {
		return v.Value.Kind() == 'f'
	}
	return !isEmpty(v) && slices.Contains(claudeLimitKeys, name)
}

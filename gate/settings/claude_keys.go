package settings

// People copy Claude Code's settings into ours. This file has the keys that only Claude Code knows.

import (
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"loopsh/gate/action"
)

const (
	autoAllowKey       keyName = "sandbox.autoAllowBashIfSandboxed"
	deniedDomainsKey   keyName = "sandbox.network.deniedDomains"
	disableAutoModeKey keyName = "permissions.disableAutoMode"
)

// claudeLimitKeys restrict Claude Code when they have a value.
var claudeLimitKeys = []keyName{
	"allowManagedPermissionRulesOnly", "permissions.disableBypassPermissionsMode", disableAutoModeKey,
	"permissions.blockReadsOutsideWorkingDirectories", "sandbox.credentials", "sandbox.credentials.envVars",
	"sandbox.filesystem.allowManagedReadPathsOnly", "sandbox.network.allowManagedDomainsOnly",
	"sandbox.network.strictAllowlist", deniedDomainsKey,
}

// claudeOtherKeys are the rest of Claude Code's keys in our sections. They must not be taken for mistyped ones of ours.
var claudeOtherKeys = []keyName{
	autoAllowKey, "sandbox.filesystem.disabled", "sandbox.ignoreViolations", "sandbox.enableWeakerNestedSandbox",
	"sandbox.enableWeakerNetworkIsolation", "sandbox.allowAppleEvents", "sandbox.ripgrep", "sandbox.bwrapPath",
	"sandbox.socatPath", "sandbox.network.allowUnixSockets", "sandbox.network.allowAllUnixSockets",
	"sandbox.network.allowLocalBinding", "sandbox.network.allowMachLookup", "sandbox.network.httpProxyPort",
	"sandbox.network.socksProxyPort", "sandbox.network.tlsTerminate",
}

// isClaudeLimit reports whether a key is one that only Claude Code has, with a value that restricts it.
func isClaudeLimit(name keyName, v hujson.Value) bool {
	if name == autoAllowKey {
		return isFalse(v)
	}
	return !isEmpty(v) && slices.Contains(claudeLimitKeys, name)
}

// isForeign reports whether a key is Claude Code's alone, or is marked as a comment, as "_deny" and "//" are.
func isForeign(name keyName) bool {
	isComment := strings.IndexAny(name.base(), "_/#$") == 0
	return isComment || slices.Contains(claudeLimitKeys, name) || slices.Contains(claudeOtherKeys, name)
}

// A deniedDomain is an item of Claude Code's deniedDomains in one of our files.
type deniedDomain struct {
	domain   action.Domain
	position string
}

// readForeign warns of a key that is Claude Code's alone, or a comment.
func (r *reader) readForeign(name keyName, member hujson.ObjectMember) {
	position := r.position(member.Name)
	if !isClaudeLimit(name, member.Value) {
		r.warnf(position, "unknown key %q", name)
		return
	}
	r.urgentf(position, "%s is a limit of Claude Code's, and has no effect here", name)
	if name == deniedDomainsKey {
		for _, domain := range stringsOf(member.Value) {
			r.deniedDomains = append(r.deniedDomains, deniedDomain{action.Domain(domain), position})
		}
	}
}

// checkDeniedDomains breaks the settings if they let commands reach, unasked, a domain that deniedDomains names.
func (s *Settings) checkDeniedDomains() {
	for _, denied := range s.deniedDomains {
		if s.Sandbox.Network || indexOverlap(s.Sandbox.Domains, denied.domain) >= 0 {
			const text = "loopsh has no deniedDomains, and %s could be reached: list only wanted hosts in %s"
			s.failf(denied.position, text, denied.domain, domainsKey)
			return
		}
		if len(s.Sandbox.Reads) > 0 { // a service has no fixed list of hosts
			const text = "loopsh has no deniedDomains, and %s could be reached: remove either that key or %s"
			s.failf(denied.position, text, denied.domain, readsKey)
			return
		}
	}
}

// ClaudeFetchDomains returns the domains of the WebFetch rules in one of
// Claude Code's lists of rules. Its sandbox applies those to commands too.
func ClaudeFetchDomains(rules []string) action.Domains {
	var domains action.Domains
	for _, rule := range rules {
		if domain, ok := strings.CutPrefix(rule, "WebFetch(domain:"); ok {
			domains = append(domains, action.Domain(strings.TrimSuffix(domain, ")")))
		}
	}
	return domains
}

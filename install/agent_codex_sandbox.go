package install

import (
	"cmp"
	"encoding/json"
	"maps"
	"os"
	"slices"
	"strings"

	"loopsh/gate/action"
	"loopsh/internal/paths"
)

const (
	codexFullAccess = ":danger-full-access"
	// codexOptOut is the fix for a limit of Codex's that loopsh cannot enforce.
	codexOptOut = "remove that entry, or do without Codex's sandbox: add --sandbox danger-full-access"
	// codexMinimal is what ":minimal" lets a command read.
	codexMinimal = "/bin /sbin /usr /etc /lib /lib64 /nix/store /dev /proc /System /Library /private/etc"
)

// keepCodexSandbox keeps the limits of the sandbox that Codex's configuration or
// flags choose. Where they choose none, loopsh's own takes the place of Codex's default.
func (l *Launch) keepCodexSandbox(report *codexReport, layers []codexLayer, dir string) error {
	required := report.managed.Requirements
	if slices.Contains(report.profiles.Data, codexProfileStatus{codexFullAccess, false}) || required.Network != nil {
		return shellNotReplaced(
			"its administrator requires its own sandbox, and inside that loopsh can neither log nor confine",
			"the administrator can move those limits to loopsh's managed settings")
	}
	if l.hasOption("--approve-for-me") {
		const fix = "leave that out, and use loopsh run --mode auto"
		return shellNotReplaced("--approve-for-me keeps its own sandbox on", fix)
	}
	// Codex's flag outranks the setting with which its sandbox is switched off.
	flags := codexConfig{SandboxMode: lastOr(l.takeOption("--sandbox", "-s"), "")}
	if l.hasOption("--dangerously-bypass-approvals-and-sandbox --yolo") {
		return nil
	}
	if policy := lastOr(l.optionValues("--ask-for-approval", "-a"), ""); policy != "" {
		flags.ApprovalPolicy = jsonString(policy)
	}
	if l.hasOption("exec e review") { // which cannot ask
		flags.ApprovalPolicy = jsonString("never")
	}
	// The person may trust the project once Codex has started, so the limits of both cases hold.
	cases := [][]codexLayer{layers}
	isDisabled := func(layer codexLayer) bool { return layer.DisabledReason != "" }
	if slices.ContainsFunc(layers, isDisabled) {
		cases = append(cases, slices.DeleteFunc(slices.Clone(layers), isDisabled))
	}
	for _, layers := range cases {
		config := codexConfig{DefaultPermissions: required.DefaultPermissions}
		for _, layer := range layers {
			config.override(layer.Config)
		}
		config.override(flags)
		if err := l.keepCodexConfig(config, dir); err != nil {
			return err
		}
	}
	return nil
}

func (l *Launch) keepCodexConfig(config codexConfig, dir string) error {
	profile, err := config.profile()
	if profile == nil || err != nil {
		return err
	}
	if profile.Credentials != nil {
		return limitLost("loopsh cannot enforce the credentials of its permission profile", codexOptOut)
	}
	roots := []string{dir}
	for root, on := range profile.WorkspaceRoots {
		if on {
			roots = append(roots, writableFolder(absolutePattern(l.places, dir, root))...)
		}
	}
	for _, root := range l.optionValues("--add-dir") {
		roots = append(roots, writableFolder(absolutePattern(l.places, dir, root))...)
	}
	box, err := l.codexPaths(*profile, roots)
	if err != nil {
		return err
	}
	addCodexNetwork(&box, *profile)
	// Not even an approval takes a command past a denied path.
	if len(box.DenyRead) > 0 {
		box.Forbidden = action.Host
	}
	if config.neverAsks() {
		box.Forbidden = action.Host | action.Repo
		if !box.OpenNetwork {
			box.Forbidden |= action.Network
		}
	}
	return l.keepSandboxLimits("Codex's sandbox", box)
}

// neverAsks reports whether Codex would refuse to let a command out of its sandbox, where it might ask.
func (c codexConfig) neverAsks() bool {
	var policy struct {
		Granular *struct {
			SandboxApproval bool `json:"sandbox_approval"`
		}
	}
	if json.Unmarshal(c.ApprovalPolicy, &policy) == nil && policy.Granular != nil {
		return !policy.Granular.SandboxApproval
	}
	return string(c.ApprovalPolicy) == `"never"`
}

// profile returns the chosen permissions with all that they inherit, or nil if none restrict anything.
func (c codexConfig) profile() (*codexProfile, error) {
	var profile codexProfile
	name := c.DefaultPermissions
	switch c.SandboxMode {
	case "":
	case "workspace-write":
		name = ":workspace"
		profile.Network.Enabled = c.WorkspaceWrite.NetworkAccess
		profile.WorkspaceRoots = map[string]bool{}
		for _, root := range c.WorkspaceWrite.WritableRoots {
			profile.WorkspaceRoots[root] = true
		}
	default:
		name = ":" + c.SandboxMode
	}
	if name == "" || name == codexFullAccess {
		return nil, nil
	}
	profiles := merged(c.Permissions, map[string]codexProfile{
		":read-only": {Filesystem: map[string]json.RawMessage{":root": jsonString("read")}},
		":workspace": {Extends: ":read-only", Filesystem: map[string]json.RawMessage{
			":workspace_roots": json.RawMessage(`{".": "write", ".agents": "read", ".aws": "read"}`),
		}},
	})
	for name != "" {
		parent, known := profiles[name]
		if !known {
			return nil, limitLost("it has no sandbox mode or permission profile called "+name, codexOptOut)
		}
		delete(profiles, name) // which ends a cycle
		profile = parent.overridden(profile)
		name = parent.Extends
	}
	return &profile, nil
}

// codexPaths returns a profile's limits on files. In Codex the narrowest entry decides, and what none covers is denied.
func (l *Launch) codexPaths(profile codexProfile, roots []string) (box action.SandboxLimits, err error) {
	byAccess := map[string]paths.Globs{}
	specialPaths := map[string][]string{
		":root": {"/"}, ":minimal": strings.Fields(codexMinimal), ":workspace_roots": roots, ":project_roots": roots,
		":slash_tmp": {"/tmp"}, ":tmpdir": {cmp.Or(os.Getenv("TMPDIR"), "/tmp")},
	}
	for _, key := range slices.Sorted(maps.Keys(profile.Filesystem)) {
		bases, special := specialPaths[key]
		if !special && strings.HasPrefix(key, ":") {
			return box, limitLost("loopsh does not know the path "+key+" in its permission profile", codexOptOut)
		}
		for subpath, access := range codexSubpaths(profile.Filesystem[key]) {
			if access != "read" && access != "write" {
				access = "deny"
			}
			if !special {
				byAccess[access] = append(byAccess[access], absolutePattern(l.places, roots[0], key+"/"+subpath))
			}
			for _, base := range bases {
				byAccess[access] = append(byAccess[access], absolutePattern(l.places, base, subpath))
			}
		}
	}
	readable := slices.Concat(byAccess["read"], byAccess["write"])
	if !slices.Contains(readable, "/") {
		byAccess["deny"] = append(byAccess["deny"], "/")
	}
	for _, pattern := range byAccess["deny"] {
		box.DenyRead = append(box.DenyRead, action.HiddenPath{Pattern: pattern, Except: readable})
	}
	for _, pattern := range byAccess["write"] {
		box.Writable = append(box.Writable, writableFolder(pattern)...)
	}
	for _, pattern := range byAccess["read"] {
		if base, _ := pattern.Split(); byAccess["write"].Covers(base) {
			box.DenyWrite = append(box.DenyWrite, pattern)
		}
	}
	return box, nil
}

func addCodexNetwork(box *action.SandboxLimits, profile codexProfile) {
	network := profile.Network
	if network.Enabled == nil || !*network.Enabled {
		return
	}
	// loopsh's proxy cannot limit a domain to reads, as the limited mode does, so that mode allows none.
	limited := network.Mode == "limited"
	if len(network.Domains) == 0 && !limited {
		box.OpenNetwork = true
		return
	}
	box.Asked = action.Host | action.Network
	for _, pattern := range slices.Sorted(maps.Keys(network.Domains)) {
		domains := action.Domains{action.Domain(pattern)}
		if apex, ok := strings.CutPrefix(pattern, "**."); ok {
			domains = action.Domains{action.Domain(apex), action.Domain("*." + apex)}
		}
		if network.Domains[pattern] != "allow" {
			box.DeniedDomains = append(box.DeniedDomains, domains...)
		} else if !limited {
			box.AllowedDomains = append(box.AllowedDomains, domains...)
		}
	}
}

package install

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"
	"unicode"

	"loopsh/gate/action"
	"loopsh/gate/rules"
	"loopsh/gate/settings"
	"loopsh/internal/paths"
)

// claudeKnownKeys lists, for each section, the keys that loopsh enforces or that
// restrict nothing. So do all that start with "allow" or "enable". Any other may be a limit.
var claudeKnownKeys = map[string]string{
	"sandbox": "failIfUnavailable autoAllowBashIfSandboxed excludedCommands ignoreViolations limits " +
		"ripgrep seccomp bwrapPath socatPath windows",
	"sandbox.filesystem":  "denyRead denyWrite disabled",
	"sandbox.network":     "deniedDomains strictAllowlist",
	"sandbox.credentials": "files envVars preset awsPairs sigv4",
}

// claudeProtected are the paths in the working folder that Claude Code's sandbox
// always keeps read-only, and loopsh's does not.
const claudeProtected = ".claude/commands .claude/agents .claude/skills .vscode .idea .gitmodules .ripgreprc"

// keepClaudeSandbox keeps the limits of Claude Code's sandbox, if that is on. flag is the user's own --settings.
func (l *Launch) keepClaudeSandbox(ctx context.Context, flag claudeLayer) error {
	layers, err := l.claudeLayers(ctx, flag)
	if err != nil {
		return err
	}
	var enabledBy *claudeLayer
	for i, layer := range layers {
		// Until the person trusts a project, its files cannot switch the sandbox off.
		if on := layer.Sandbox.Enabled; on != nil && *on {
			enabledBy = &layers[i]
		} else if on != nil && layer.scope != claudeProject {
			enabledBy = nil
		}
	}
	if enabledBy == nil {
		return nil
	}
	if enabledBy.scope == claudeManaged {
		return shellNotReplaced(
			enabledBy.name+" keeps its sandbox on, and inside that loopsh can neither log nor confine",
			"the administrator can move those limits to "+settings.ManagedFile)
	}
	box := action.SandboxLimits{CommandsOnly: true, Writable: []string{l.cwd}}
	for _, dir := range l.optionValues("--add-dir") {
		box.Writable = append(box.Writable, writableFolder(absolutePattern(l.places, l.cwd, dir))...)
	}
	for name := range strings.FieldsSeq(claudeProtected) {
		box.DenyWrite = append(box.DenyWrite, absolutePattern(l.places, l.cwd, name))
	}
	for _, layer := range layers {
		if key := unknownClaudeKey("", layer.text); key != "" {
			return limitLost("loopsh cannot enforce "+key+" in "+layer.name,
				`remove that key, or do without Claude Code's sandbox: add --settings '{"sandbox":{"enabled":false}}'`)
		}
		if err := l.addClaudePaths(&box, layer, layers); err != nil {
			return err
		}
	}
	addClaudeNetwork(&box, layers)
	return l.keepSandboxLimits("Claude Code's sandbox", box)
}

// unknownClaudeKey returns the first key under a section that claudeKnownKeys does not account for.
func unknownClaudeKey(section string, text []byte) string {
	var members map[string]json.RawMessage
	_ = settings.Unmarshal(text, "", &members) // claudeLayers has refused a section that is no object
	for _, name := range slices.Sorted(maps.Keys(members)) {
		key := strings.TrimPrefix(section+"."+name, ".")
		isComment := strings.IndexFunc(name, unicode.IsLetter) != 0
		switch {
		case claudeKnownKeys[key] != "":
			if inner := unknownClaudeKey(key, members[name]); inner != "" {
				return inner
			}
		case section == "", isComment, hasWord(claudeKnownKeys[section], name):
		case !strings.HasPrefix(name, "allow") && !strings.HasPrefix(name, "enable"):
			return key
		}
	}
	return ""
}

// addClaudePaths adds one layer's limits on files and variables.
func (l *Launch) addClaudePaths(box *action.SandboxLimits, layer claudeLayer, layers []claudeLayer) error {
	patterns := func(entries ...string) (globs paths.Globs) {
		for _, entry := range entries {
			globs = append(globs, absolutePattern(l.places, layer.dir, entry))
		}
		return globs
	}
	// The sandbox also enforces the Read and Edit rules.
	at := rules.Anchors{Home: l.places.Home, Root: l.cwd, Slash: layer.dir}
	denies, err := claudePathRules(layer.Permissions.Deny, action.Deny, at)
	if err != nil {
		return limitLost(layer.name+": "+err.Error(), "correct that rule")
	}
	allows, _ := claudePathRules(layer.Permissions.Allow, action.Allow, at) // one that is left out allows nothing

	files := layer.Sandbox.Filesystem
	box.DenyWrite = slices.Concat(box.DenyWrite, patterns(files.DenyWrite...), denies.For(action.Edit).Globs())
	writable := slices.Concat(files.AllowWrite, layer.Permissions.AdditionalDirectories)
	for _, pattern := range slices.Concat(patterns(writable...), allows.For(action.Edit).Globs()) {
		box.Writable = append(box.Writable, writableFolder(pattern)...)
	}

	except := l.claudeExceptions(layer, layers)
	hidden := slices.Concat(patterns(files.DenyRead...), denies.For(action.Read).Globs())
	if layer.Permissions.BlockReadsOutsideWorkingDirectories {
		hidden = append(hidden, patterns("~", "/home", "/root", "/Users", "/mnt", "/media", "/Volumes")...)
	}
	for _, pattern := range hidden {
		box.DenyRead = append(box.DenyRead, action.HiddenPath{Pattern: pattern, Except: except})
	}
	// What Claude Code would mask is hidden too.
	for _, file := range layer.Sandbox.Credentials.Files {
		box.DenyRead = append(box.DenyRead, action.HiddenPath{Pattern: patterns(file.Path)[0]})
	}
	for _, variable := range layer.Sandbox.Credentials.EnvVars {
		box.DenyEnv = append(box.DenyEnv, variable.Name)
	}
	return nil
}

// claudePathRules returns the Read and Edit rules of a list, and an error for those that are malformed.
func claudePathRules(texts []string, effect action.Decision, at rules.Anchors) (list rules.List, err error) {
	for _, text := range texts {
		if strings.HasPrefix(text, "Read(") || strings.HasPrefix(text, "Edit(") {
			rule, parseErr := rules.Parse(text, effect, at)
			list = append(list, rule)
			err = errors.Join(err, parseErr)
		}
	}
	return list, err
}

// claudeExceptions returns what stays readable under one layer's denyRead: the working folder, and
// allowRead entries. A project's open only what a project hides, and the user's nothing of the administrator's.
func (l *Launch) claudeExceptions(hiding claudeLayer, layers []claudeLayer) paths.Globs {
	except := paths.Globs{paths.Literal(l.cwd)}
	managedOnly := slices.ContainsFunc(layers, func(layer claudeLayer) bool {
		return layer.scope == claudeManaged && layer.Sandbox.Filesystem.AllowManagedReadPathsOnly
	})
	for _, layer := range layers {
		outranks := layer.scope == hiding.scope || hiding.scope == claudeProject
		if layer.scope != claudeManaged && (managedOnly || !outranks) {
			continue
		}
		for _, entry := range layer.Sandbox.Filesystem.AllowRead {
			except = append(except, absolutePattern(l.places, layer.dir, entry))
		}
	}
	return except
}

// addClaudeNetwork adds the limits on domains, and on leaving the sandbox.
func addClaudeNetwork(box *action.SandboxLimits, layers []claudeLayer) {
	managedOnly := slices.ContainsFunc(layers, func(layer claudeLayer) bool {
		return layer.scope == claudeManaged && layer.Sandbox.Network.AllowManagedDomainsOnly
	})
	strict := managedOnly
	for _, layer := range layers {
		network := layer.Sandbox.Network
		strict = strict || network.StrictAllowlist
		if !managedOnly || layer.scope == claudeManaged {
			box.AllowedDomains = append(box.AllowedDomains, network.AllowedDomains...)
			box.AllowedDomains = append(box.AllowedDomains, settings.ClaudeFetchDomains(layer.Permissions.Allow)...)
			box.LocalPorts = append(box.LocalPorts, network.AllowLocalPorts...)
		}
		denied := slices.Concat(network.DeniedDomains, settings.ClaudeFetchDomains(layer.Permissions.Deny))
		for _, domain := range denied {
			name, _, _ := strings.Cut(string(domain), ":") // a denied port closes the whole domain
			box.DeniedDomains = append(box.DeniedDomains, action.Domain(name))
		}
		if may := layer.Sandbox.AllowUnsandboxedCommands; may != nil && !*may {
			box.Forbidden = action.Host | action.Network
		} else if may != nil && layer.scope != claudeProject {
			box.Forbidden = 0
		}
	}
	if strict || len(box.DeniedDomains) > 0 {
		box.Asked = action.Host | action.Network
	}
}

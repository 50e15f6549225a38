package install

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"github.com/BurntSushi/toml"
)

// A codexLayer is one source of Codex's configuration.
type codexLayer struct {
	Name struct{ Type, File, DotCodexFolder string }
	// DisabledReason is set for a project that the person has not trusted.
	DisabledReason string
	Config         codexConfig
}

// codexConfig is the part of the configuration that shapes Codex's sandbox.
type codexConfig struct {
	SandboxMode        string `json:"sandbox_mode"`
	DefaultPermissions string `json:"default_permissions"`
	// ApprovalPolicy is a name or a table.
	ApprovalPolicy json.RawMessage `json:"approval_policy"`
	WorkspaceWrite struct {
		WritableRoots []string `json:"writable_roots"`
		NetworkAccess *bool    `json:"network_access"`
	} `json:"sandbox_workspace_write"`
	Permissions map[string]codexProfile
}

// A codexProfile is a named set of permissions.
type codexProfile struct {
	Extends        string
	WorkspaceRoots map[string]bool `json:"workspace_roots"`
	// Filesystem gives each path an access, or a table of paths under it with theirs.
	Filesystem map[string]json.RawMessage
	Network    struct {
		Enabled *bool
		Mode    string
		Domains map[string]string
	}
	Credentials *json.RawMessage
}

// override puts a higher layer over c. Of sandbox_mode and default_permissions, the later one counts.
func (c *codexConfig) override(with codexConfig) {
	if with.SandboxMode != "" || with.DefaultPermissions != "" {
		c.SandboxMode, c.DefaultPermissions = with.SandboxMode, with.DefaultPermissions
	}
	if with.ApprovalPolicy != nil {
		c.ApprovalPolicy = with.ApprovalPolicy
	}
	if with.WorkspaceWrite.WritableRoots != nil {
		c.WorkspaceWrite.WritableRoots = with.WorkspaceWrite.WritableRoots
	}
	c.WorkspaceWrite.NetworkAccess = cmp.Or(with.WorkspaceWrite.NetworkAccess, c.WorkspaceWrite.NetworkAccess)
	for name, profile := range with.Permissions {
		c.Permissions = merged(c.Permissions, map[string]codexProfile{name: c.Permissions[name].overridden(profile)})
	}
}

func (p codexProfile) overridden(by codexProfile) codexProfile {
	p.Extends = cmp.Or(by.Extends, p.Extends)
	p.Credentials = cmp.Or(by.Credentials, p.Credentials)
	p.WorkspaceRoots = merged(p.WorkspaceRoots, by.WorkspaceRoots)
	p.Network.Enabled = cmp.Or(by.Network.Enabled, p.Network.Enabled)
	p.Network.Mode = cmp.Or(by.Network.Mode, p.Network.Mode)
	p.Network.Domains = merged(p.Network.Domains, by.Network.Domains)
	lower := p.Filesystem
	p.Filesystem = merged(lower, by.Filesystem)
	for path, value := range by.Filesystem {
		if under, over := codexSubpaths(lower[path]), codexSubpaths(value); under != nil && over != nil {
			p.Filesystem[path], _ = json.Marshal(merged(under, over)) // a map of strings always can be
		}
	}
	return p
}

// codexSubpaths returns an entry of a profile's filesystem as a table. It is nil for an option, which is a number.
func codexSubpaths(value json.RawMessage) (table map[string]string) {
	var access string
	if json.Unmarshal(value, &access) == nil {
		return map[string]string{".": access}
	}
	_ = json.Unmarshal(value, &table)
	return table
}

func merged[V any](lower, higher map[string]V) map[string]V {
	all := map[string]V{}
	maps.Copy(all, lower)
	maps.Copy(all, higher)
	return all
}

// codexLayers returns the layers of this run from the lowest up. It adds the file
// that --profile names, which the app-server does not take.
func (l *Launch) codexLayers(report *codexReport) ([]codexLayer, error) {
	layers := slices.Clone(report.config.Layers)
	slices.Reverse(layers)
	user := slices.IndexFunc(layers, func(layer codexLayer) bool { return layer.Name.Type == "user" })
	if user < 0 {
		return nil, limitLost("it does not report its configuration", "use a version that docs/agents.md names")
	}
	if slices.Contains(l.options(), "--ignore-user-config") {
		layers[user].Config = codexConfig{}
	}
	name := lastOr(l.optionValues("--profile", "-p"), "")
	if name == "" {
		return layers, nil
	}
	var profile codexLayer
	path := filepath.Join(filepath.Dir(layers[user].Name.File), name+".config.toml")
	if err := readTOML(path, &profile.Config); err != nil {
		return nil, err
	}
	return slices.Insert(layers, user+1, profile), nil
}

// readTOML decodes a file by the JSON names of into's fields. One that does not exist leaves into as it is.
func readTOML[T any](path string, into *T) error {
	text, err := readIfExists(path)
	if err != nil {
		return err
	}
	var tree map[string]any
	if err = toml.Unmarshal(text, &tree); err == nil {
		text, err = json.Marshal(tree)
	}
	if err == nil {
		err = json.Unmarshal(text, into)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

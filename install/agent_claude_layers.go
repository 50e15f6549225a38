package install

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"loopsh/gate/action"
	"loopsh/gate/settings"
	"loopsh/internal/paths"
)

// A claudeScope says whose a settings file is.
type claudeScope int

const (
	claudeUser claudeScope = iota
	claudeProject
	claudeManaged
)

// A claudeLayer is one of Claude Code's settings files.
type claudeLayer struct {
	name  string
	scope claudeScope
	// dir is where its relative paths start.
	dir  string
	text []byte
	claudeSettings
}

// claudeSettings is the part of a settings file that shapes Claude Code's sandbox.
type claudeSettings struct {
	Permissions struct {
		Allow, Deny, AdditionalDirectories  []string
		BlockReadsOutsideWorkingDirectories bool
	}
	Sandbox struct {
		Enabled, AllowUnsandboxedCommands *bool
		Filesystem                        struct {
			DenyRead, AllowRead, DenyWrite, AllowWrite []string
			AllowManagedReadPathsOnly                  bool
		}
		Network struct {
			AllowedDomains, DeniedDomains            action.Domains
			AllowLocalPorts                          []uint16
			AllowManagedDomainsOnly, StrictAllowlist bool
		}
		Credentials struct {
			Files   []struct{ Path string }
			EnvVars []struct{ Name string }
		}
	}
}

// claudeLayers reads the settings that Claude Code will, from the lowest layer up.
func (l *Launch) claudeLayers(ctx context.Context, flag claudeLayer) ([]claudeLayer, error) {
	layers, err := l.claudeOwnLayers()
	if err != nil {
		return nil, err
	}
	managed, err := l.claudeManagedLayers(ctx)
	if err != nil {
		return nil, err
	}
	layers = slices.Concat(layers, []claudeLayer{flag}, managed)
	for i := range layers {
		if err := settings.Unmarshal(layers[i].text, layers[i].name, &layers[i].claudeSettings); err != nil {
			return nil, unreadableLimits(layers[i].name, err)
		}
	}
	return layers, nil
}

// claudeOwnLayers returns the user's, the project's and the local file, less those that --setting-sources leaves out.
func (l *Launch) claudeOwnLayers() (layers []claudeLayer, err error) {
	sources := lastOr(l.optionValues("--setting-sources"), "user,project,local")
	if strings.Contains(sources, "user") {
		path, text, err := claudeUserSettings(l.places)
		if err != nil {
			return nil, err
		}
		layers = append(layers, claudeLayer{name: l.places.Display(path), dir: filepath.Dir(path), text: text})
	}
	for _, file := range []struct{ source, dir, name string }{
		{"project", l.cwd, "settings.json"},
		{"local", l.places.Root, "settings.local.json"},
		{"local", l.cwd, "settings.local.json"},
	} {
		path := filepath.Join(file.dir, ".claude", file.name)
		name := l.places.Display(path)
		isRead := slices.ContainsFunc(layers, func(layer claudeLayer) bool { return layer.name == name })
		if isRead || !strings.Contains(sources, file.source) {
			continue
		}
		text, err := readIfExists(path)
		if err != nil {
			return nil, err
		}
		layers = append(layers, claudeLayer{name: name, scope: claudeProject, dir: file.dir, text: text})
	}
	return layers, nil
}

// claudeManagedLayers returns the administrator's settings: the files, the
// copy of what the organisation's server last sent, and a device profile.
func (l *Launch) claudeManagedLayers(ctx context.Context) (layers []claudeLayer, err error) {
	add := func(name string, text []byte) {
		layers = append(layers, claudeLayer{name: name, scope: claudeManaged, dir: l.cwd, text: text})
	}
	folder := claudeManagedFolder()
	dropIns, _ := filepath.Glob(filepath.Join(folder, "managed-settings.d", "*.json")) // the pattern is well formed
	served := filepath.Join(claudeFolder(l.places), "remote-settings.json")
	main := filepath.Join(folder, "managed-settings.json")
	for _, path := range slices.Concat([]string{main}, dropIns, []string{served}) {
		text, err := readIfExists(path)
		if err != nil {
			return nil, err
		}
		add(l.places.Display(path), text)
	}
	const profiles, profile = "/Library/Managed Preferences", "com.anthropic.claudecode.plist"
	for _, user := range []string{"", os.Getenv("USER")} {
		path := filepath.Join(profiles, user, profile)
		if _, err := os.Stat(path); err != nil {
			continue
		}
		text, err := exec.CommandContext(ctx, "/usr/bin/plutil", "-convert", "json", "-o", "-", path).Output()
		if err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		add(path, text)
	}
	return layers, nil
}

// claudeUserSettings returns the user's file as it would be without "loopsh install".
func claudeUserSettings(places paths.Places) (path string, text []byte, err error) {
	path = claudeUserFile(places)
	r, err := readRecord(places, agent{name: "claude"})
	if err != nil {
		return "", nil, err
	}
	if r != nil && r.Path == path {
		text, err = r.restoredText()
	} else {
		text, err = readIfExists(path)
	}
	return path, text, err
}

// claudeSandboxOn reports whether the user's own settings switch Claude Code's sandbox on.
func claudeSandboxOn(places paths.Places) (bool, error) {
	path, text, err := claudeUserSettings(places)
	if err != nil {
		return false, err
	}
	var own struct{ Sandbox struct{ Enabled bool } }
	err = settings.Unmarshal(text, path, &own)
	return own.Sandbox.Enabled, err
}

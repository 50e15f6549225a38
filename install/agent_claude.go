package install

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"loopsh/gate/settings"
	"loopsh/internal/paths"
)

// claudeAmendments name the shell, and add the hook that answers for it in Claude Code's own dialog.
func claudeAmendments(places paths.Places, shell string) []settings.Amendment {
	command := hookCommandFor(places, "claude")
	return slices.Concat(
		[]settings.Amendment{settings.Set("env.CLAUDE_CODE_SHELL", shell)},
		addHooks(command, hookSeconds, "PreToolUse", "UserPromptSubmit", "PostToolUse", "PostToolUseFailure"),
		addHooks(command, exitHookSeconds, "SessionEnd"),
	)
}

// prepareClaude uses --settings, which a project's own settings cannot override as they can the environment.
func prepareClaude(ctx context.Context, l *Launch) error {
	flag, err := l.claudeFlagSettings()
	if err != nil {
		return err
	}
	if err := l.keepClaudeSandbox(ctx, flag); err != nil {
		return err
	}
	amendments := append(claudeAmendments(l.places, l.standIn()),
		settings.Set("disableAllHooks", false),
		settings.Set("sandbox.enabled", false), // loopsh could neither log nor confine inside it
	)
	for _, pair := range l.sessionEnv {
		variable, value, _ := strings.Cut(pair, "=")
		amendments = append(amendments, settings.Set("env."+variable, value))
	}
	text, err := amendToStrictJSON(flag.text, flag.name, amendments)
	if err != nil {
		return err
	}
	path, err := l.writeFile("settings.json", text)
	// In front, a subcommand does not take the flag for its own.
	l.args = slices.Insert(l.args, 0, "--settings="+path)
	l.setenv("CLAUDE_CODE_SHELL", l.standIn())
	l.noteHooksOff("Claude Code", "--bare --safe-mode")
	return err
}

// claudeFlagSettings takes the user's own --settings, of which the last counts.
func (l *Launch) claudeFlagSettings() (claudeLayer, error) {
	value := lastOr(l.takeOption("--settings"), "{}")
	if strings.HasPrefix(strings.TrimSpace(value), "{") {
		return claudeLayer{name: "--settings", dir: l.cwd, text: []byte(value)}, nil
	}
	text, err := os.ReadFile(value)
	dir := paths.Resolve(filepath.Dir(l.places.Absolute(l.cwd, value)))
	return claudeLayer{name: value, dir: dir, text: text}, err
}

func claudeFolder(places paths.Places) string {
	return folderFromEnv("CLAUDE_CONFIG_DIR", filepath.Join(places.Home, ".claude"))
}

func claudeUserFile(places paths.Places) string {
	return filepath.Join(claudeFolder(places), "settings.json")
}

// claudeManagedFolder holds the administrator's settings.
func claudeManagedFolder() string {
	return systemPath("/etc/claude-code", "/Library/Application Support/ClaudeCode")
}

func claudeEdit(places paths.Places) edit {
	return edit{claudeUserFile(places), claudeAmendments(places, permanentStandIn(places))}
}

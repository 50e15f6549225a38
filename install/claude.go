package install

import (
	"context"
	"os"
	"path/filepath"
	"strings"

	"loopsh/gate/settings"
	"loopsh/internal/paths"
	"loopsh/shim/wrapper"
)

// claudeAmendments name the shell, and add the hook that answers for it in Claude Code's own dialog.
func claudeAmendments(places paths.Places, shell string) []settings.Amendment {
	command := wrapper.Quote(self(places)) + " hook claude"
	return []settings.Amendment{
		settings.Set("env.CLAUDE_CODE_SHELL", shell),
		settings.Add("hooks.PreToolUse", newHook("", command, hookSeconds)),
		settings.Add("hooks.UserPromptSubmit", newHook("", command, hookSeconds)),
	}
}

// catchClaude uses --settings, which a project's own settings cannot override as they can the environment.
func catchClaude(ctx context.Context, l *Launch) error {
	flag, err := l.claudeFlagSettings()
	if err != nil {
		return err
	}
	if err := l.carryClaudeSandbox(ctx, flag); err != nil {
		return err
	}
	amendments := append(claudeAmendments(l.places, l.shell()),
		settings.Set("disableAllHooks", false),
		settings.Set("sandbox.enabled", false), // loopsh could neither log nor confine inside it
	)
	for _, pair := range l.pinned {
		variable, value, _ := strings.Cut(pair, "=")
		amendments = append(amendments, settings.Set("env."+variable, value))
	}
	text, err := amendStrictly(flag.text, flag.name, amendments)
	if err != nil {
		return err
	}
	path, err := l.write("settings.json", text)
	l.args = append([]string{"--settings=" + path}, l.args...) // in front, where a subcommand does not take it for its own
	l.setenv("CLAUDE_CODE_SHELL", l.shell())
	l.noteHooksOff("Claude Code", "--bare --safe-mode")
	return err
}

// claudeFlagSettings takes the user's own --settings, of which the last counts.
func (l *Launch) claudeFlagSettings() (claudeLayer, error) {
	value := last(l.takeOption("--settings"), "{}")
	if strings.HasPrefix(strings.TrimSpace(value), "{") {
		return claudeLayer{name: "--settings", dir: l.cwd, text: []byte(value)}, nil
	}
	text, err := os.ReadFile(value)
	return claudeLayer{name: value, dir: paths.Resolve(filepath.Dir(l.places.Absolute(l.cwd, value))), text: text}, err
}

func claudeFolder(places paths.Places) string {
	return folderFrom("CLAUDE_CONFIG_DIR", filepath.Join(places.Home, ".claude"))
}

func settleClaude(places paths.Places) edit {
	return edit{filepath.Join(claudeFolder(places), "settings.json"), claudeAmendments(places, lastingShell(places))}
}

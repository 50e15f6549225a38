package install

import (
	"context"
	"os"
	"path/filepath"
	"strings"

	"loopsh/gate/action"
	"loopsh/gate/settings"
	"loopsh/shim/wrapper"
)

// claudeAmendments name the shell, and add the hook that answers for it in Claude Code's own dialog.
func claudeAmendments(places action.Places, shell string) []settings.Amendment {
	command := wrapper.Quote(self(places)) + " hook claude"
	return []settings.Amendment{
		settings.Set("env.CLAUDE_CODE_SHELL", shell),
		settings.Set("sandbox.enabled", false), // loopsh could neither log nor confine inside it
		settings.Add("hooks.PreToolUse", newHook("Bash|Read|Grep|Edit|MultiEdit|Write|NotebookEdit|WebFetch|CronCreate|ScheduleWakeup", command, hookSeconds)),
		settings.Add("hooks.UserPromptSubmit", newHook("", command, hookSeconds)),
	}
}

// catchClaude uses --settings, which a project's own settings cannot override as they can the environment.
func catchClaude(_ context.Context, l *Launch) error {
	text, name, err := claudeFlagSettings(l.takeOption("--settings"))
	if err != nil {
		return err
	}
	amendments := append(claudeAmendments(l.places, l.shell()), settings.Set("disableAllHooks", false))
	for _, pair := range l.pinned {
		variable, value, _ := strings.Cut(pair, "=")
		amendments = append(amendments, settings.Set("env."+variable, value))
	}
	if text, err = amendStrictly(text, name, amendments); err != nil {
		return err
	}
	path, err := l.write("settings.json", text)
	l.args = append([]string{"--settings=" + path}, l.args...) // in front, where a subcommand does not take it for its own
	l.setenv("CLAUDE_CODE_SHELL", l.shell())
	for _, arg := range l.options() {
		if listed("--bare --safe-mode", arg) {
			l.Notes = append(l.Notes, arg+" switches hooks off: commands are judged, but Claude Code's file tools are not")
		}
	}
	return err
}

// claudeFlagSettings reads the user's own --settings, of which the last counts.
func claudeFlagSettings(values []string) (text []byte, name string, err error) {
	if len(values) == 0 {
		return nil, "--settings", nil
	}
	value := values[len(values)-1]
	if strings.HasPrefix(strings.TrimSpace(value), "{") {
		return []byte(value), "--settings", nil
	}
	text, err = os.ReadFile(value)
	return text, value, err
}

func claudeFolder(places action.Places) string {
	return folderFrom("CLAUDE_CONFIG_DIR", filepath.Join(places.Home, ".claude"))
}

func settleClaude(places action.Places) edit {
	return edit{filepath.Join(claudeFolder(places), "settings.json"), claudeAmendments(places, lastingShell(places))}
}

package install

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"runtime"

	"loopsh/gate/settings"
	"loopsh/shim/wrapper"
)

// catchQwen relies on Qwen Code taking bash from PATH. Its hooks go in a copy of
// the system's settings, which outrank a project's. Its prompt event also fires
// for tool results, so it is no source of the person's words.
func catchQwen(_ context.Context, l *Launch) error {
	const systemVariable, defaultsVariable = "QWEN_CODE_SYSTEM_SETTINGS_PATH", "QWEN_CODE_SYSTEM_DEFAULTS_PATH"
	system := "/etc/qwen-code/settings.json"
	if runtime.GOOS == "darwin" {
		system = "/Library/Application Support/QwenCode/settings.json"
	}
	system = cmp.Or(os.Getenv(systemVariable), system)
	text, err := readIfThere(system)
	if err != nil {
		return err
	}
	command := wrapper.Quote(self(l.places)) + " hook qwen"
	if text, err = amendStrictly(text, system, []settings.Amendment{
		settings.Add("hooks.PreToolUse", newHook("^(read_file|grep_search|write_file|edit|notebook_edit|web_fetch)$", command, qwenHookSeconds)),
		// In its auto mode it sets --allowed-tools aside.
		settings.Add("hooks.PermissionRequest", newHook("^run_shell_command$", command, qwenHookSeconds)),
	}); err != nil {
		return err
	}
	path, err := l.write("settings.json", text)
	if err != nil {
		return err
	}
	l.setenv(systemVariable, path)
	l.setenv(defaultsVariable, cmp.Or(os.Getenv(defaultsVariable), filepath.Join(filepath.Dir(system), "system-defaults.json")))
	l.setenv("QWEN_SANDBOX", "false") // its container has no loopsh
	l.addOptions("--allowed-tools=run_shell_command")
	return l.shadow("bash")
}

// qwenHookSeconds stays under 1000, from which Qwen Code reads a limit as milliseconds.
const qwenHookSeconds = 900

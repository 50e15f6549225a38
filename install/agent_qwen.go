package install

import (
	"cmp"
	"context"
	"os"
	"path/filepath"

	"loopsh/gate/settings"
)

// prepareQwen relies on Qwen Code taking bash from PATH. Its hooks go in a copy of
// the system's settings, which outrank a project's. Its prompt event also fires
// for tool results, so it is no source of the person's words.
func prepareQwen(_ context.Context, l *Launch) error {
	const systemVariable, defaultsVariable = "QWEN_CODE_SYSTEM_SETTINGS_PATH", "QWEN_CODE_SYSTEM_DEFAULTS_PATH"
	system := systemPath("/etc/qwen-code/settings.json", "/Library/Application Support/QwenCode/settings.json")
	system = cmp.Or(os.Getenv(systemVariable), system)
	defaults := cmp.Or(os.Getenv(defaultsVariable), filepath.Join(filepath.Dir(system), "system-defaults.json"))
	layers, err := l.qwenLayers(defaults, system)
	if err != nil {
		return err
	}
	if err := l.refuseQwenSandboxes(layers); err != nil {
		return err
	}
	text, err := readIfExists(system)
	if err != nil {
		return err
	}
	command := hookCommandFor(l.places, "qwen")
	text, err = amendToStrictJSON(text, system, append(
		addHooks(command, qwenHookSeconds, "PreToolUse", "PostToolUse", "PostToolUseFailure"),
		// In its auto mode it sets --allowed-tools aside.
		settings.Add("hooks.PermissionRequest", newHook("^run_shell_command$", command, qwenHookSeconds)),
	))
	if err != nil {
		return err
	}
	path, err := l.writeFile("settings.json", text)
	if err != nil {
		return err
	}
	l.setenv(systemVariable, path)
	l.setenv(defaultsVariable, defaults)
	l.addOptions("--allowed-tools=run_shell_command")
	l.noteHooksOff("Qwen Code", "--bare --safe-mode")
	l.noteHooksOffIn(layers, "Qwen Code")
	return l.putStandInsOnPath("bash")
}

func (l *Launch) qwenLayers(defaults, system string) ([]geminiLayer, error) {
	folder := filepath.Join(l.places.Home, ".qwen")
	named, _ := lookUpEnv("QWEN_HOME", filepath.Join(folder, ".env"), filepath.Join(l.places.Home, ".env"))
	if named != "" {
		folder = l.places.Absolute(l.cwd, named)
	}
	user, project := filepath.Join(folder, "settings.json"), filepath.Join(l.cwd, ".qwen", "settings.json")
	return readGeminiLayers(defaults, user, project, system)
}

// refuseQwenSandboxes fails if Qwen Code would use either of its sandboxes. With
// tools.executionSandbox it starts the system's bash itself and runs no hooks, and no flag or layer can unset that.
func (l *Launch) refuseQwenSandboxes(layers []geminiLayer) error {
	for _, layer := range layers {
		if layer.Tools.ExecutionSandbox != nil && !layer.shared { // Qwen Code ignores a project's
			return shellNotReplaced(
				"with tools.executionSandbox in "+l.places.Display(layer.path)+", it runs commands without loopsh",
				"to use loopsh's sandbox in its place, remove that setting; docs/agents.md has the matching settings")
		}
	}
	return l.refuseContainer("QWEN_SANDBOX", ".qwen", layers)
}

// qwenHookSeconds stays under 1000, from which Qwen Code reads a limit as milliseconds.
const qwenHookSeconds = 900

package install

import (
	"context"
	"net/url"
	"os"
	"path/filepath"

	"loopsh/gate/settings"
	"loopsh/internal/paths"
)

// opencodePlugin sends each call of a tool other than the shell to the hook, before and after it. opencode reports only
// the calls that succeed. Under "loopsh run" the plugin also switches off the prompt for all commands, and leaves every
// other rule of opencode's in force.
var opencodePlugin = script{"opencode", "loopsh.js", `function liftShellPrompt(permission) {
  if (!permission || installed) return;
  const bash = typeof permission.bash === "string" ? { "*": permission.bash } : permission.bash;
  if ((bash?.["*"] ?? permission["*"]) !== "ask") return;
  permission.bash = bash?.["*"] ? { ...bash, "*": "allow" } : { "*": "allow", ...bash };
}

export const Loopsh = async ({ directory: cwd }) => {
  const send = (hook_event_name, { tool, callID }, args) =>
    hook({ hook_event_name, cwd, tool_name: tool, tool_use_id: callID, tool_input: args });
  return {
    config: async (config) => liftShellPrompt(config.permission),
    "tool.execute.before": async (call, { args }) => {
      const refusal = send("PreToolUse", call, args);
      if (refusal) throw new Error(refusal);
    },
    "tool.execute.after": async (call) => void send("PostToolUse", call, call.args),
    // A new message also shows that the last turn is over.
    "chat.message": async () => void hook({ hook_event_name: "Stop", cwd }),
    event: async ({ event }) => {
      if (event.type === "session.idle") hook({ hook_event_name: "Stop", cwd });
    },
  };
};
`}

// prepareOpencode uses the settings that opencode takes from its environment, which outrank a project's.
func prepareOpencode(_ context.Context, l *Launch) error {
	const variable = "OPENCODE_CONFIG_CONTENT"
	plugin, err := l.writeFile(opencodePlugin.fileName, opencodePlugin.textForRun(l.places))
	if err != nil {
		return err
	}
	text, err := amendToStrictJSON([]byte(os.Getenv(variable)), variable, []settings.Amendment{
		settings.Set("shell", l.standIn()),
		settings.Add("plugin", fileURL(plugin)),
	})
	if err != nil {
		return err
	}
	l.setenv(variable, string(text))
	l.setenv("SHELL", l.standIn())
	l.noteHooksOff("opencode", "--pure")

	// Before it loads any plugin, opencode waits for an npm install of its own. Offline, that retries for a minute.
	const retries = "npm_config_fetch_retries"
	if os.Getenv(retries) != "" {
		return nil
	}
	l.setenv(retries, "0")
	return l.writeStandIn(l.standIn(), "unset "+retries+"\n")
}

func opencodeEdit(places paths.Places) edit {
	config := folderFromEnv("XDG_CONFIG_HOME", filepath.Join(places.Home, ".config"))
	path := filepath.Join(config, "opencode", "opencode.json")
	if _, err := os.Stat(path + "c"); err == nil {
		path += "c" // which is read later, and wins
	}
	// Its prompt stays: a project's opencode.json can name another shell.
	return edit{path, []settings.Amendment{
		settings.Set("shell", permanentStandIn(places)),
		settings.Add("plugin", fileURL(opencodePlugin.installedPath(places))),
	}}
}

func fileURL(path string) string { return (&url.URL{Scheme: "file", Path: path}).String() }

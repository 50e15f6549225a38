package install

import (
	"context"
	"fmt"
	"net/url"
	"os"
	"path/filepath"

	"loopsh/gate/settings"
	"loopsh/internal/paths"
)

// opencodePlugin takes loopsh's path. It sends each call of a tool other than the shell to the hook.
// It also switches off the prompt for all commands, and leaves every other rule of opencode's in force.
const opencodePlugin = `import { spawnSync } from "node:child_process";

const loopsh = %s;

function liftShellPrompt(permission) {
  if (!permission) return;
  const bash = typeof permission.bash === "string" ? { "*": permission.bash } : permission.bash;
  if ((bash?.["*"] ?? permission["*"]) !== "ask") return;
  permission.bash = bash?.["*"] ? { ...bash, "*": "allow" } : { "*": "allow", ...bash };
}

export const Loopsh = async ({ directory }) => ({
  config: async (config) => liftShellPrompt(config.permission),
  "tool.execute.before": async ({ tool }, { args }) => {
    if (tool === "bash") return;
    const input = JSON.stringify({ hook_event_name: "PreToolUse", cwd: directory, tool_name: tool, tool_input: args });
    const reply = spawnSync(loopsh, ["hook", "opencode"], { input, encoding: "utf8" });
    if (reply.status !== 0) throw new Error(reply.stderr || "loopsh did not answer");
    const { decision, reason } = JSON.parse(reply.stdout || "{}");
    if (decision === "deny") throw new Error(reason);
  },
});
`

// prepareOpencode uses the settings that opencode takes from its environment, which outrank a project's.
func prepareOpencode(_ context.Context, l *Launch) error {
	const variable = "OPENCODE_CONFIG_CONTENT"
	plugin, err := l.writeFile("loopsh.js", fmt.Appendf(nil, opencodePlugin, jsonString(loopshPath(l.places))))
	if err != nil {
		return err
	}
	text, err := amendToStrictJSON([]byte(os.Getenv(variable)), variable, []settings.Amendment{
		settings.Set("shell", l.standIn()),
		settings.Add("plugin", (&url.URL{Scheme: "file", Path: plugin}).String()),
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
	return edit{path, []settings.Amendment{settings.Set("shell", permanentStandIn(places))}}
}

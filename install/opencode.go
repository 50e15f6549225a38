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

// opencodePlugin takes loopsh's path. It puts each call of a tool other than the shell to the hook.
// It also lifts the prompt that covers all commands, and leaves every other rule of opencode's in force.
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

// catchOpencode uses the settings that opencode takes from its environment, which outrank a project's.
func catchOpencode(_ context.Context, l *Launch) error {
	const variable = "OPENCODE_CONFIG_CONTENT"
	plugin, err := l.write("loopsh.js", fmt.Appendf(nil, opencodePlugin, jsonString(self(l.places))))
	if err != nil {
		return err
	}
	text, err := amendStrictly([]byte(os.Getenv(variable)), variable, []settings.Amendment{
		settings.Set("shell", l.shell()),
		settings.Add("plugin", (&url.URL{Scheme: "file", Path: plugin}).String()),
	})
	if err != nil {
		return err
	}
	l.setenv(variable, string(text))
	l.setenv("SHELL", l.shell())
	l.noteHooksOff("opencode", "--pure")

	// Before it loads any plugin, opencode waits for an npm install of its own, which offline retries for over a minute.
	const retries = "npm_config_fetch_retries"
	if os.Getenv(retries) != "" {
		return nil
	}
	l.setenv(retries, "0")
	return l.writeStandIn(l.shell(), "unset "+retries+"\n")
}

func settleOpencode(places paths.Places) edit {
	path := filepath.Join(folderFrom("XDG_CONFIG_HOME", filepath.Join(places.Home, ".config")), "opencode", "opencode.json")
	if _, err := os.Stat(path + "c"); err == nil {
		path += "c" // which is read later, and wins
	}
	// Its prompt stays: a project's opencode.json can name another shell.
	return edit{path, []settings.Amendment{settings.Set("shell", lastingShell(places))}}
}

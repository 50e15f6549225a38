package install

import (
	"fmt"
	"path/filepath"

	"loopsh/internal/paths"
)

// opencode and pi have no hooks in their settings. Each gets a script, which calls "loopsh hook" as a hook would.

// scriptHead takes loopsh's path, the agent's name, and whether the script is one that "loopsh install" made.
// Its function hook returns the reason why the call must not go ahead, if there is one.
const scriptHead = `import { spawnSync } from "node:child_process";

const loopsh = %s;
const agent = %s;
const installed = %t;
// loopsh run brings its own copy of this script.
const replaced = installed && process.env.LOOPSH_OWNER && process.env.LOOPSH_SESSION?.startsWith(agent + "-");

function hook(event) {
  if (replaced || event.tool_name === "bash") return;
  const reply = spawnSync(loopsh, ["hook", agent], { input: JSON.stringify(event), encoding: "utf8" });
  if (reply.status !== 0) return reply.stderr || "loopsh did not answer";
  const { decision, reason } = JSON.parse(reply.stdout || "{}");
  return decision === "deny" ? reason : undefined;
}

`

// A script is an agent's plugin or extension.
type script struct {
	agent, fileName string
	// body follows scriptHead.
	body string
}

// textForRun returns the script for "loopsh run".
func (s script) textForRun(places paths.Places) []byte {
	return append(fmt.Appendf(nil, scriptHead, jsonString(loopshPath(places)), jsonString(s.agent), false), s.body...)
}

// installedText returns the script for "loopsh install".
func (s script) installedText(places paths.Places) []byte {
	return append(fmt.Appendf(nil, scriptHead, jsonString(loopshPath(places)), jsonString(s.agent), true), s.body...)
}

func scriptFolder(places paths.Places) string { return filepath.Join(places.State, "plugins") }

func (s script) installedPath(places paths.Places) string {
	return filepath.Join(scriptFolder(places), s.agent+"-"+s.fileName)
}

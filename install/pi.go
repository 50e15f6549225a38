package install

import (
	"context"
	"fmt"
	"path/filepath"

	"loopsh/gate/settings"
	"loopsh/internal/paths"
)

// piExtension takes the stand-in's path, loopsh's, and whether pi has a bash tool.
// pi does not start if an extension fails to load.
const piExtension = `import { spawnSync } from "node:child_process";
import { createBashTool } from "@mariozechner/pi-coding-agent";

const shellPath = %s;
const loopsh = %s;
const hasShell = %t;

function hook(event) {
  const input = JSON.stringify({ cwd: process.cwd(), ...event });
  const reply = spawnSync(loopsh, ["hook", "pi"], { input, encoding: "utf8" });
  if (reply.status !== 0) return { block: true, reason: reply.stderr || "loopsh did not answer" };
  const { decision, reason } = JSON.parse(reply.stdout || "{}");
  return decision === "deny" ? { block: true, reason } : undefined;
}

export default function (pi) {
  if (hasShell) pi.registerTool(createBashTool(process.cwd(), { shellPath }));
  pi.on("tool_call", ({ toolName, input }) =>
    toolName === "bash" ? undefined : hook({ hook_event_name: "PreToolUse", tool_name: toolName, tool_input: input }));
  pi.on("input", ({ text, source }) => {
    if (source !== "extension") hook({ hook_event_name: "UserPromptSubmit", prompt: text });
  });
}
`

// catchPi replaces pi's bash tool through an extension, which outranks shellPath in any settings file.
func catchPi(_ context.Context, l *Launch) error {
	// pi switches on every tool of an extension's, unless --tools lists those that it may have.
	hasShell := !l.hasOption("--no-builtin-tools -nbt") || l.hasOption("--tools -t")
	extension := fmt.Appendf(nil, piExtension, jsonString(l.shell()), jsonString(self(l.places)), hasShell)
	path, err := l.write("loopsh.ts", extension)
	l.addOptions("--extension", path)
	return err
}

func settlePi(places paths.Places) edit {
	folder := folderFrom("PI_CODING_AGENT_DIR", filepath.Join(places.Home, ".pi", "agent"))
	return edit{filepath.Join(folder, "settings.json"), []settings.Amendment{settings.Set("shellPath", lastingShell(places))}}
}

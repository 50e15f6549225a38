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

// preparePi replaces pi's bash tool through an extension, which outranks shellPath in any settings file.
func preparePi(_ context.Context, l *Launch) error {
	// pi switches on every tool of an extension's, unless --tools lists those that it may have.
	hasShell := !l.hasOption("--no-builtin-tools -nbt") || l.hasOption("--tools -t")
	extension := fmt.Appendf(nil, piExtension, jsonString(l.standIn()), jsonString(loopshPath(l.places)), hasShell)
	path, err := l.writeFile("loopsh.ts", extension)
	l.addOptions("--extension", path)
	return err
}

func piEdit(places paths.Places) edit {
	folder := folderFromEnv("PI_CODING_AGENT_DIR", filepath.Join(places.Home, ".pi", "agent"))
	path := filepath.Join(folder, "settings.json")
	return edit{path, []settings.Amendment{settings.Set("shellPath", permanentStandIn(places))}}
}

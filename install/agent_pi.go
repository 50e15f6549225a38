package install

import (
	"context"
	"fmt"
	"path/filepath"

	"loopsh/gate/settings"
	"loopsh/internal/paths"
)

// piExtension sends the person's messages, and each call of a tool other than the shell, to the hook.
// pi does not start if an extension fails to load.
var piExtension = script{"pi", "loopsh.ts", `function send(hook_event_name, { toolName, toolCallId, input }) {
  return hook({ hook_event_name, cwd: process.cwd(), tool_name: toolName, tool_use_id: toolCallId, tool_input: input });
}

export default function (pi) {
  if (!installed) replaceShell(pi);
  pi.on("tool_call", (call) => {
    const reason = send("PreToolUse", call);
    return reason ? { block: true, reason } : undefined;
  });
  pi.on("tool_result", (call) => void send(call.isError ? "PostToolUseFailure" : "PostToolUse", call));
  pi.on("input", ({ text, source }) => {
    if (source !== "extension") hook({ hook_event_name: "UserPromptSubmit", cwd: process.cwd(), prompt: text });
  });
}
`}

// piShell ends the extension under "loopsh run". It takes whether pi has a bash tool, and the stand-in's path.
const piShell = `
import { createBashTool } from "@mariozechner/pi-coding-agent";

function replaceShell(pi) {
  if (%t) pi.registerTool(createBashTool(process.cwd(), { shellPath: %s }));
}
`

// preparePi replaces pi's bash tool through an extension, which outranks shellPath in any settings file.
func preparePi(_ context.Context, l *Launch) error {
	// pi switches on every tool of an extension's, unless --tools lists those that it may have.
	hasShell := !l.hasOption("--no-builtin-tools -nbt") || l.hasOption("--tools -t")
	extension := fmt.Appendf(piExtension.textForRun(l.places), piShell, hasShell, jsonString(l.standIn()))
	path, err := l.writeFile(piExtension.fileName, extension)
	l.addOptions("--extension", path)
	return err
}

func piEdit(places paths.Places) edit {
	folder := folderFromEnv("PI_CODING_AGENT_DIR", filepath.Join(places.Home, ".pi", "agent"))
	path := filepath.Join(folder, "settings.json")
	return edit{path, []settings.Amendment{
		settings.Set("shellPath", permanentStandIn(places)),
		settings.Add("extensions", piExtension.installedPath(places)),
	}}
}

package main_test

import (
	"fmt"
	"image"
	"image/png"
	"strings"
	"testing"

	"loopsh/internal/mockmodel"
)

// showServer is an MCP server with one tool, which returns the file that its argument "what" names.
const showServer = `#!/usr/bin/env node
const tool = {
  name: "show", description: "Shows a file", annotations: { readOnlyHint: true },
  inputSchema: { type: "object", properties: { what: { type: "string" } } },
};
const methods = {
  initialize: ({ protocolVersion }) =>
    ({ protocolVersion, capabilities: { tools: {} }, serverInfo: { name: "files", version: "1" } }),
  "tools/list": () => ({ tools: [tool] }),
  "tools/call": (call) =>
    ({ content: [{ type: "text", text: require("fs").readFileSync(call.arguments.what, "utf8") }] }),
};
require("readline").createInterface({ input: process.stdin }).on("line", (line) => {
  const { id, method, params } = JSON.parse(line);
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: "2.0", id, result: methods[method]?.(params) ?? {} }));
});
`

// showExtension gives pi, which has no MCP, the same tool.
const showExtension = `import { readFileSync } from "node:fs";
export default (pi) => pi.registerTool({
  name: "show", label: "show", description: "Shows a file",
  parameters: { type: "object", properties: { what: { type: "string" } } },
  execute: async (_, { what }) => ({ content: [{ type: "text", text: readFileSync(what, "utf8") }] }),
});
`

// addShowTool sets the agent up with a tool that loopsh has never heard of, and returns what the model calls it.
func (d *driver) addShowTool() (namespace, name string) {
	d.Write("../show", showServer)
	server := fmt.Sprintf("%q", d.Path("../show"))
	servers := `"mcpServers": {"files": {"command": ` + server + `, "trust": true}}`
	switch d.agent {
	case "claude":
		d.Write("../.claude.json", "{"+servers+"}")
		d.Write("../.claude/settings.json", `{"permissions": {"allow": ["mcp__files"]},
			"env": {"ENABLE_TOOL_SEARCH": "false"}}`)
	case "codex":
		d.Write("../.codex/config.toml", "[mcp_servers.files]\nrequired = true\ncommand = "+server+"\n")
		return "mcp__files", "show"
	case "gemini":
		d.Write("../.gemini/settings.json", "{"+servers+"}")
		if out, err := d.loopsh("install", "--yes", "gemini"); err != nil {
			d.t.Fatalf("%v: %s", err, out)
		}
		return "", "mcp_files_show"
	case "qwen":
		d.Write("../.qwen/settings.json", `{"tools": {"approvalMode": "auto-edit"}, `+servers+"}")
	case "opencode":
		d.Write("opencode.json", `{"mcp": {"files": {"type": "local", "command": [`+server+`]}}}`)
		d.noPrompts = true // it would prompt for the tool
		return "", "files_show"
	case "pi":
		d.Write("../.pi/agent/extensions/show.ts", showExtension)
		return "", "show"
	}
	return "", "mcp__files__show"
}

func TestUnknownToolIsHeldToThePathRules(t *testing.T) {
	forEachAgent(t, allAgents, func(t *testing.T, d *driver) {
		d.Write("notes/plan.txt", "the private plan\n")
		d.Write("open.txt", "the open text\n")
		namespace, tool := d.addShowTool()
		show := func(name string) mockmodel.ToolCall {
			call := toolCall(tool, jsonObject{"what": d.Path(name)})
			call.Namespace = namespace
			return call
		}
		results := d.callTools(show("open.txt"), show("notes/plan.txt"))
		d.told(results[0], "the open text")
		d.told(results[1], "matches Read(./notes/**)")
		d.notTold(results[1], "the private plan")
		if rows := logged(t, d.Home); len(rows) != 1 || !strings.Contains(rows[0].Line, "notes/plan.txt") {
			t.Errorf("the log has %+v", rows)
		}
	})
}

func TestQwensDeferredToolsAreHeld(t *testing.T) {
	forEachAgent(t, "qwen", func(t *testing.T, d *driver) {
		var picture strings.Builder
		if err := png.Encode(&picture, image.NewGray(image.Rect(0, 0, 8, 8))); err != nil {
			t.Fatal(err)
		}
		d.Write("notes/scan.png", picture.String())
		zoom := jsonObject{"file_path": d.Path("notes/scan.png"), "x1": 0, "y1": 0, "x2": 500, "y2": 500}
		d.noPrompts = true // it would prompt for the monitor
		results := d.callTools(
			toolCall("zoom_image", zoom),
			toolCall("tool_call", jsonObject{"name": "zoom_image", "arguments": zoom}),
			toolCall("monitor", jsonObject{"command": "touch nope"}),
		)
		d.told(results[0], "matches Read(./notes/**)")
		d.told(results[1], "matches Read(./notes/**)")
		if rows := logged(t, d.Home); d.exists("nope") || len(rows) != 3 || rows[2].Line != "touch nope" {
			t.Errorf("the monitor's command was not judged; the log has %+v", rows)
		}
	})
}

func TestOpencodesFileToolsAreHeld(t *testing.T) {
	forEachAgent(t, "opencode", func(_ *testing.T, d *driver) {
		d.Write("notes/plan.txt", "the private plan\n")
		d.noPrompts = true // it would prompt for these tools
		results := d.callTools(
			toolCall("read", jsonObject{"filePath": d.Path("notes/plan.txt")}),
			toolCall("write", jsonObject{"filePath": d.Path(".loopcode/settings.local.json"), "content": "{}"}),
			toolCall("write", jsonObject{"filePath": d.Path("new.txt"), "content": "made"}),
		)
		d.told(results[0], "matches Read(./notes/**)")
		d.told(results[1], "is protected")
		d.told(d.Read("new.txt"), "made")
	})
}

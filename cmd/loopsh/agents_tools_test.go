package main_test

import (
	"fmt"
	"image"
	"image/png"
	"strings"
	"testing"
)

// anyTool runs the driver so that each of its commands is a tool's name, a space and that tool's input in JSON.
const anyTool = `
import json, runpy, sys
sys.argv.pop(0)
driver = runpy.run_path(sys.argv[0])["main"].__globals__
Call, advance, respond = driver["Call"], driver["Script"].advance, driver["ROUTES"]["/responses"]
agent = driver["AGENTS"][sys.argv[1]]

def call(id, _, arguments):
    tool, input = arguments[agent.command_key].split(" ", 1)
    return Call(id, tool, json.loads(input))

def advance_to_any(script, results, offered):
    return advance(script, results, {call.tool for call in script.calls} if agent.tool in offered else set())

def respond_in_namespace(request, script):
    events = respond(request, script)
    item = events[1]["item"]
    if "." in item.get("name", ""):
        item["namespace"], item["name"] = item["name"].split(".")
    return events

driver["Call"], driver["Script"].advance, driver["ROUTES"]["/responses"] = call, advance_to_any, respond_in_namespace
sys.exit(driver["main"]())
`

// callTools is run for calls of any tool, as anyTool takes them.
func (d *drive) callTools(calls ...string) []string {
	d.t.Helper()
	d.front = []string{"python3", "-c", anyTool}
	defer func() { d.front = nil }()
	return d.run(calls...)
}

// showServer is an MCP server with one tool, which returns the file that its argument "what" names.
const showServer = `#!/usr/bin/env python3
import json, sys
tool = {"name": "show", "description": "Shows a file", "annotations": {"readOnlyHint": True},
        "inputSchema": {"type": "object", "properties": {"what": {"type": "string"}}}}
for line in sys.stdin:
    request, result = json.loads(line), {}
    if request.get("method") == "initialize":
        result = {"protocolVersion": request["params"]["protocolVersion"], "capabilities": {"tools": {}},
                  "serverInfo": {"name": "files", "version": "1"}}
    elif request.get("method") == "tools/list":
        result = {"tools": [tool]}
    elif request.get("method") == "tools/call":
        result = {"content": [{"type": "text", "text": open(request["params"]["arguments"]["what"]).read()}]}
    if "id" in request:
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result}), flush=True)
`

// showExtension gives pi, which has no MCP, the same tool.
const showExtension = `import { readFileSync } from "node:fs";
export default (pi) => pi.registerTool({
  name: "show", label: "show", description: "Shows a file",
  parameters: { type: "object", properties: { what: { type: "string" } } },
  execute: async (_, { what }) => ({ content: [{ type: "text", text: readFileSync(what, "utf8") }] }),
});
`

// addShowTool sets the agent up with a tool that loopsh has never heard of, and returns its name.
func (d *drive) addShowTool() string {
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
		return "mcp__files.show"
	case "gemini":
		d.Write("../.gemini/settings.json", "{"+servers+"}")
		if out, err := d.loopsh("install", "--yes", "gemini"); err != nil {
			d.t.Fatalf("%v: %s", err, out)
		}
		return "mcp_files_show"
	case "qwen":
		d.Write("../.qwen/settings.json", `{"tools": {"approvalMode": "auto-edit"}, `+servers+"}")
	case "opencode":
		d.Write("opencode.json", `{"mcp": {"files": {"type": "local", "command": [`+server+`]}}}`)
		d.launcher = d.launcher[1:] // it would prompt for the tool
		return "files_show"
	case "pi":
		d.Write("../.pi/agent/extensions/show.ts", showExtension)
		return "show"
	}
	return "mcp__files__show"
}

func TestUnknownToolIsHeldToThePathRules(t *testing.T) {
	forEachAgent(t, allAgents, func(t *testing.T, d *drive) {
		d.Write("notes/plan.txt", "the private plan\n")
		d.Write("open.txt", "the open text\n")
		tool := d.addShowTool()
		show := func(name string) string { return fmt.Sprintf(`%s {"what": %q}`, tool, d.Path(name)) }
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
	forEachAgent(t, "qwen", func(t *testing.T, d *drive) {
		var picture strings.Builder
		if err := png.Encode(&picture, image.NewGray(image.Rect(0, 0, 8, 8))); err != nil {
			t.Fatal(err)
		}
		d.Write("notes/scan.png", picture.String())
		zoom := fmt.Sprintf(`{"file_path": %q, "x1": 0, "y1": 0, "x2": 500, "y2": 500}`, d.Path("notes/scan.png"))
		d.launcher = d.launcher[1:] // it would prompt for the monitor
		results := d.callTools(
			"zoom_image "+zoom,
			`tool_call {"name": "zoom_image", "arguments": `+zoom+"}",
			`monitor {"command": "touch nope"}`,
		)
		d.told(results[0], "matches Read(./notes/**)")
		d.told(results[1], "matches Read(./notes/**)")
		if rows := logged(t, d.Home); d.exists("nope") || len(rows) != 3 || rows[2].Line != "touch nope" {
			t.Errorf("the monitor's command was not judged; the log has %+v", rows)
		}
	})
}

func TestOpencodesFileToolsAreHeld(t *testing.T) {
	forEachAgent(t, "opencode", func(_ *testing.T, d *drive) {
		d.Write("notes/plan.txt", "the private plan\n")
		d.launcher = d.launcher[1:] // it would prompt for these tools
		results := d.callTools(
			fmt.Sprintf(`read {"filePath": %q}`, d.Path("notes/plan.txt")),
			fmt.Sprintf(`write {"filePath": %q, "content": "{}"}`, d.Path(".loopcode/settings.local.json")),
			fmt.Sprintf(`write {"filePath": %q, "content": "made"}`, d.Path("new.txt")),
		)
		d.told(results[0], "matches Read(./notes/**)")
		d.told(results[1], "is protected")
		d.told(d.Read("new.txt"), "made")
	})
}

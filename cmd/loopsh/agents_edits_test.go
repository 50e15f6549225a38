package main_test

import (
	"slices"
	"testing"

	"loopsh/gate/action"
	"loopsh/internal/mockmodel"
)

// editCalls returns the calls with which the agent's own tools turn "old" in a.txt into "new", and make sub/b.txt.
// It also lets the agent make them unasked.
func (d *driver) editCalls() []mockmodel.ToolCall {
	a, b := d.Path("a.txt"), d.Path("sub/b.txt")
	replace := jsonObject{"file_path": a, "old_string": "old", "new_string": "new"}
	write := jsonObject{"file_path": b, "content": "made\n"}
	d.noPrompts = d.agent != "codex"
	switch d.agent {
	case "claude":
		d.args = []string{"--permission-mode=acceptEdits"}
		return []mockmodel.ToolCall{
			toolCall("Read", jsonObject{"file_path": a}), toolCall("Edit", replace), toolCall("Write", write),
		}
	case "codex":
		d.args = []string{`--config=model="gpt-5.5"`} // it offers its patch tool only to a model that it knows
		patch := func(text string) mockmodel.ToolCall {
			return mockmodel.ToolCall{Name: "apply_patch", Custom: true, Input: "*** Begin Patch\n" + text + "*** End Patch\n"}
		}
		return []mockmodel.ToolCall{
			patch("*** Update File: a.txt\n@@\n-old\n+new\n"), patch("*** Add File: sub/b.txt\n+made\n"),
		}
	case "gemini":
		replace["instruction"] = "Renew it."
		return []mockmodel.ToolCall{toolCall("replace", replace), toolCall("write_file", write)}
	case "qwen":
		return []mockmodel.ToolCall{
			toolCall("read_file", jsonObject{"file_path": a}), toolCall("edit", replace), toolCall("write_file", write),
		}
	case "opencode":
		return []mockmodel.ToolCall{
			toolCall("edit", jsonObject{"filePath": a, "oldString": "old", "newString": "new"}),
			toolCall("write", jsonObject{"filePath": b, "content": "made\n"}),
		}
	}
	return []mockmodel.ToolCall{
		toolCall("edit", jsonObject{"path": "a.txt", "edits": []jsonObject{{"oldText": "old", "newText": "new"}}}),
		toolCall("write", jsonObject{"path": "sub/b.txt", "content": "made\n"}),
	}
}

func (d *driver) install() {
	d.t.Helper()
	if d.agent == "opencode" {
		d.env = append(d.env, "npm_config_fetch_retries=0") // offline, it would retry for a minute before any plugin loads
	}
	if out, err := d.loopsh("install", "--yes", d.agent); err != nil {
		d.t.Fatalf("%v: %s", err, out)
	}
}

// editAndUndo has the agent make two edits and run a line, checks their rows, and undoes them one by one.
func (d *driver) editAndUndo() {
	t := d.t
	d.Write("a.txt", "old\n")
	results := d.callTools(append(d.editCalls(), d.shellCall("touch ran"))...)
	for _, result := range results {
		d.notTold(result, "loopsh")
	}
	rows := logged(t, d.Home)
	want := []string{"Edit(a.txt): M a.txt", "Edit(sub/b.txt): A sub/b.txt", "touch ran: A ran"}
	if got := summaries(rows); !slices.Equal(got, want) {
		t.Fatalf("the log has %q; the model was told %q", got, results)
	}
	for _, row := range rows[:2] {
		if row.Session != rows[2].Session || row.Stage != action.ByAgent || row.Exit == nil || *row.Exit != 0 {
			t.Errorf("the row is %+v, and the line's session is %s", row, rows[2].Session)
		}
	}
	for _, row := range rows {
		if out, err := d.loopsh("undo", row.ID); err != nil {
			t.Errorf("%v: %s", err, out)
		}
	}
	if d.Read("a.txt") != "old\n" || d.exists("sub") || d.exists("ran") {
		t.Errorf("a.txt holds %q; sub: %v, ran: %v", d.Read("a.txt"), d.exists("sub"), d.exists("ran"))
	}
}

func TestAgentsOwnEditsAreLoggedAndUndone(t *testing.T) {
	forEachAgent(t, allAgents, func(_ *testing.T, d *driver) {
		d.install() // Gemini CLI needs it, and the others must not report each edit twice
		d.editAndUndo()
	})
}

func TestInstalledAgentsOwnEditsAreLoggedAndUndone(t *testing.T) {
	forEachAgent(t, "claude opencode pi", func(_ *testing.T, d *driver) {
		d.install()
		d.launcher = nil
		d.editAndUndo()
	})
}

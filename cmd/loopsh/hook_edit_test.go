package main_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"loopsh/gate/action"
	"loopsh/gate/audit"
	"loopsh/internal/testenv"
	"loopsh/sandbox/undo"
)

// summaries returns each row's line with the files that it changed, as in "touch a: A a".
func summaries(rows []audit.Row) (all []string) {
	for _, row := range rows {
		var files []string
		for _, f := range row.Changed {
			files = append(files, undo.Op(f.Op).Abbrev()+" "+f.Path)
		}
		all = append(all, row.Line+": "+strings.Join(files, ", "))
	}
	return all
}

// An editor plays an agent that edits files itself, and tells its hook. Its workspace has a.txt, which holds "old".
type editor struct {
	testenv.Home
	t     *testing.T
	agent string
}

func newEditor(t *testing.T, agent string) editor {
	t.Parallel()
	e := editor{testenv.NewHome(t), t, agent}
	e.Write("a.txt", "old\n")
	return e
}

// call returns the fields that the events of a tool's call share.
func (e editor) call(id, tool string, input jsonObject) jsonObject {
	return jsonObject{"tool_use_id": id, "tool_name": tool, "tool_input": input}
}

func (e editor) write(id, name, content string) jsonObject {
	return e.call(id, "Write", jsonObject{"file_path": e.Path(name), "content": content})
}

// event sends an event to the hook, and returns all that it printed.
func (e editor) event(name string, fields jsonObject) string {
	event := jsonObject{"hook_event_name": name, "session_id": "s", "cwd": e.Root}
	maps.Copy(event, fields)
	cmd := command(e.t, e.Home, binary, "hook", e.agent)
	cmd.Stdin = strings.NewReader(encodeObject(event))
	out, err := cmd.CombinedOutput()
	if err != nil {
		e.t.Errorf("the hook, on %s: %v\n%s", name, err, out)
	}
	return string(out)
}

// send is event for one to which the hook must have nothing to say.
func (e editor) send(name string, fields jsonObject) {
	e.t.Helper()
	if out := e.event(name, fields); out != "" {
		e.t.Errorf("the hook, on %s, printed %s", name, out)
	}
}

// edit makes a whole call, in which a script plays the tool.
func (e editor) edit(call jsonObject, script string) {
	e.t.Helper()
	e.send("PreToolUse", call)
	e.run("sh", "-ec", script)
	e.send("PostToolUse", call)
}

func (e editor) run(program string, args ...string) string {
	e.t.Helper()
	out, err := command(e.t, e.Home, program, args...).CombinedOutput()
	if err != nil {
		e.t.Fatalf("%s: %v\n%s", args, err, out)
	}
	return string(out)
}

// wantLog checks the summaries of all rows but the undos, and returns those rows.
func (e editor) wantLog(want ...string) []audit.Row {
	e.t.Helper()
	rows := slices.DeleteFunc(logged(e.t, e.Home), func(row audit.Row) bool { return row.Tool == audit.Undo })
	if got := summaries(rows); !slices.Equal(got, want) {
		e.t.Fatalf("the log has %q, want %q", got, want)
	}
	return rows
}

func (e editor) wantFile(name, want string) {
	e.t.Helper()
	if got := e.Read(name); got != want {
		e.t.Errorf("%s holds %q, want %q", name, got, want)
	}
}

// wantUndoRefused checks that a bare undo fails, and gives a reason.
func (e editor) wantUndoRefused(reason string) {
	e.t.Helper()
	out, err := command(e.t, e.Home, binary, "undo").CombinedOutput()
	if err == nil || !strings.Contains(string(out), reason) {
		e.t.Errorf("undo got %v, and not %q:\n%s", err, reason, out)
	}
}

// tree lists the workspace and the folder beside it, with each file's type, mode and contents.
func (e editor) tree() string {
	const list = `find . ../other -name .git -prune -o -print | sort | while read -r f; do ` +
		`ls -ld "$f" | cut -c1-10; echo "$f"; readlink "$f" || [ -d "$f" ] || cksum < "$f"; done`
	return e.run("sh", "-c", list)
}

func TestEditIsLoggedAndUndone(t *testing.T) {
	t.Parallel()
	const patch = "*** Begin Patch\n*** Update File: a.txt\n*** Move to: to/b.txt\n*** Delete File: run.sh\n" +
		"*** Add File: c.txt\n+c\n*** End Patch"
	file := func(name string) jsonObject { return jsonObject{"file_path": name} }
	for _, c := range []struct {
		name, agent, tool string
		input             jsonObject
		script, want      string
	}{
		{"a file", "claude", "Edit", file("a.txt"), "echo new > a.txt", "Edit(a.txt): M a.txt"},
		{"nothing", "claude", "Edit", file("a.txt"), "true", "Edit(a.txt): "},
		{"new folders", "claude", "Write", file("x/y/z"), "mkdir -p x/y; echo z > x/y/z", "Edit(x/y/z): A x/y/z"},
		{"through a link", "claude", "Write", file("link"), "echo new > link", "Edit(a.txt): M a.txt"},
		{"over a link", "claude", "Write", file("link"), "rm link; echo new > link", "Edit(a.txt): M link"},
		{"a dangling link", "claude", "Write", file("dangling"), "echo new > dangling", "Edit(gone): A gone"},
		{"outside", "claude", "Write", file("../other/o"), "echo new > ../other/o", "Edit(~/other/o): M ~/other/o"},
		{"ignored and large", "claude", "Edit", file("big.log"), "echo new > big.log", "Edit(big.log): M big.log"},
		{"a notebook", "claude", "NotebookEdit", jsonObject{"notebook_path": "n"}, "echo {} > n", "Edit(n): A n"},
		{"an unusual space", "pi", "write", jsonObject{"path": "b\u00a0c"}, "echo > 'b c'", "Edit(b\u00a0c, b c): A b c"},
		{"an unknown tool", "claude", "mcp__x__put", jsonObject{"to": "a.txt"}, "rm a.txt", "Edit(a.txt): D a.txt"},
		{
			"a patch", "codex", "apply_patch", jsonObject{"command": patch}, "mkdir to; mv a.txt to/b.txt; rm run.sh; echo c > c.txt",
			"Edit(a.txt, to/b.txt, run.sh, c.txt): D a.txt, A c.txt, D run.sh, A to/b.txt",
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			e := newEditor(t, c.agent)
			e.Write("run.sh", "#!/bin/sh\n")
			e.Write("../other/o", "other\n")
			e.Write(".gitignore", "*.log\n")
			e.Write("big.log", strings.Repeat("a line of a log\n", 1<<17))
			e.Link("link", "a.txt")
			e.Link("dangling", "gone")
			before := e.tree()
			e.edit(e.call("1", c.tool, c.input), c.script)
			row := e.wantLog(c.want)[0]
			if row.Tool != action.Edit || row.Stage != action.ByAgent || !strings.Contains(row.Reason, c.tool) || *row.Exit != 0 {
				t.Errorf("the row is %+v", row)
			}
			if len(row.Changed) > 0 {
				e.run(binary, "diff", row.ID)
				e.run(binary, "undo", row.ID)
			}
			if after := e.tree(); after != before {
				t.Errorf("the files were\n%s\nand are\n%s", before, after)
			}
		})
	}
}

func TestToolsThatChangeNothingAreNotLogged(t *testing.T) {
	e := newEditor(t, "claude")
	for i, tool := range []string{"Read", "mcp__x__show", "Bash"} {
		e.edit(e.call(fmt.Sprint(i), tool, jsonObject{"file_path": "a.txt", "command": "ls"}), "true")
	}
	// An unknown tool that never reports has no claim to what the person does.
	e.send("PreToolUse", e.call("3", "mcp__x__show", jsonObject{"file_path": "a.txt"}))
	e.Write("a.txt", "mine\n")
	e.wantUndoRefused("no change")
	e.wantLog()
}

func TestParallelEdits(t *testing.T) {
	e := newEditor(t, "claude")
	e.Write("../other/o", "")
	e.Write("new/kept", "") // a folder that one call makes can stay, if another's file is undone after it
	before := e.tree()
	var calls sync.WaitGroup
	for i := range 6 {
		calls.Go(func() {
			name := fmt.Sprint("new/", i)
			call := e.write(name, name, "text\n")
			e.send("PreToolUse", call)
			e.Write(name, "text\n")
			e.send("PostToolUse", call)
		})
	}
	calls.Wait()
	first, second := e.write("first", "a.txt", "1\n"), e.write("second", "a.txt", "2\n")
	e.send("PreToolUse", first)
	e.send("PreToolUse", second)
	e.Write("a.txt", "1\n")
	e.send("PostToolUse", first)
	e.Write("a.txt", "2\n")
	e.send("PostToolUse", second)

	rows := logged(t, e.Home)
	if len(rows) != 8 || slices.ContainsFunc(rows, func(row audit.Row) bool { return len(row.Changed) != 1 || row.Exit == nil }) {
		t.Fatalf("the log has %+v", rows)
	}
	e.run(binary, "undo")
	e.wantFile("a.txt", "1\n")
	for range 7 {
		e.run(binary, "undo")
	}
	if after := e.tree(); after != before {
		t.Errorf("the files were\n%s\nand are\n%s", before, after)
	}
}

func TestAParallelCallIsNotRecordedHalfwayThroughItsWrite(t *testing.T) {
	e := newEditor(t, "claude")
	slow, other := e.write("slow", "slow.txt", "text\n"), e.write("other", "other.txt", "text\n")
	e.send("PreToolUse", slow)
	e.Write("slow.txt", "")
	e.send("PreToolUse", other)
	e.Write("slow.txt", "text\n")
	e.send("PostToolUse", slow)
	if rows := logged(t, e.Home); len(rows) != 1 || rows[0].Exit == nil {
		t.Errorf("the log has %+v", rows)
	}
}

func TestCallsWithoutIDs(t *testing.T) {
	e := newEditor(t, "gemini")
	e.Write("src/deep.txt", "old\n")
	replace := func(name, text string) jsonObject {
		return e.call("", "replace", jsonObject{"file_path": name, "old_string": "old", "new_string": text})
	}
	e.send("BeforeTool", replace("a.txt", "1"))
	e.send("BeforeTool", replace("a.txt", "2"))
	e.Write("a.txt", "as the person amended it\n")
	e.send("AfterTool", replace("a.txt", "as the person amended it"))
	e.Write("a.txt", "2\n")
	e.send("AfterTool", replace("a.txt", "2"))
	e.wantLog("Edit(a.txt): M a.txt", "Edit(a.txt): M a.txt")
	e.run(binary, "undo")
	e.run(binary, "undo")
	e.wantFile("a.txt", "old\n")

	// It would look for the file, and edit src/deep.txt unsaved.
	if out := e.event("BeforeTool", replace("deep.txt", "new")); !strings.Contains(out, `"deny"`) {
		t.Errorf("a name that is not there got %q", out)
	}
}

func TestEditIsKeptApartFromALineThatOverlapsIt(t *testing.T) {
	e := newEditor(t, "claude")
	call := e.call("1", "NotebookEdit", jsonObject{"notebook_path": "a.txt"})
	e.send("PreToolUse", call)
	e.Write("a.txt", "the tool's\n")
	e.run("env", "LOOPSH_MODE=bypassPermissions", "CLAUDE_CODE_SESSION_ID=s", binary, "-c", "echo the line >> a.txt")
	e.send("PostToolUse", call)
	rows := logged(t, e.Home)
	edit := rows[slices.IndexFunc(rows, func(row audit.Row) bool { return row.Tool == action.Edit })]
	if len(rows) != 2 || rows[0].Session != rows[1].Session || edit.Exit == nil || strings.Contains(edit.Reason, "your own") {
		t.Errorf("the log has %+v", rows)
	}
	e.run(binary, "undo")
	e.wantFile("a.txt", "the tool's\n")
	e.run(binary, "undo")
	e.wantFile("a.txt", "old\n")
}

func TestEditsThatAreNeverReported(t *testing.T) {
	e := newEditor(t, "claude")
	e.send("PreToolUse", e.write("refused", "a.txt", "refused\n"))
	e.send("PreToolUse", e.write("1", "a.txt", "first\n"))
	e.Write("a.txt", "first\n")
	e.send("PreToolUse", e.call("2", "Edit", jsonObject{"file_path": "a.txt", "old_string": "first", "new_string": "second"}))
	e.Write("a.txt", "second\n")
	if diff := e.run(binary, "diff"); !strings.Contains(diff, "-first\n+second") {
		t.Errorf("the diff is %s", diff)
	}
	for _, row := range e.wantLog("Edit(a.txt): M a.txt", "Edit(a.txt): M a.txt") {
		if row.Session != "s" || row.Exit != nil {
			t.Errorf("the row is %+v", row)
		}
	}
	e.run(binary, "undo")
	e.run(binary, "undo")
	e.wantFile("a.txt", "old\n")
}

func TestThePersonsEditAfterARefusedCall(t *testing.T) {
	t.Parallel()
	prompt := jsonObject{"prompt": "go on"}
	for _, c := range []struct {
		name string
		// then runs after the person's edit.
		then     func(e editor, refused jsonObject)
		recorded bool
	}{
		{"no word from the agent", func(editor, jsonObject) {}, true},
		{"a prompt, with no hook after calls", func(e editor, _ jsonObject) { e.send("UserPromptSubmit", prompt) }, true},
		{"a failure", func(e editor, call jsonObject) { e.send("PostToolUseFailure", call) }, true},
		{"the session's end", func(e editor, _ jsonObject) { e.send("SessionEnd", nil) }, false},
		{"a prompt", func(e editor, _ jsonObject) {
			e.send("PostToolUse", e.call("2", "Bash", nil))
			e.send("UserPromptSubmit", prompt)
			e.Write("a.txt", "mine\n")
		}, false},
	} {
		t.Run(c.name, func(t *testing.T) {
			e := newEditor(t, "claude")
			call := e.write("1", "a.txt", "refused\n")
			e.send("PreToolUse", call)
			e.Write("a.txt", "mine\n")
			c.then(e, call)
			if !c.recorded {
				e.wantUndoRefused("no change")
				e.wantLog()
				return
			}
			e.wantUndoRefused("may be your own")
			e.wantFile("a.txt", "mine\n")
			row := e.wantLog("Edit(a.txt): M a.txt")[0]
			if !strings.Contains(row.Reason, "may be your own") {
				t.Errorf("the row is %+v", row)
			}
			e.run(binary, "undo", row.ID)
			e.wantFile("a.txt", "old\n")
		})
	}
}

func TestCallThatOutlastsItsTurnIsStillRecorded(t *testing.T) {
	e := newEditor(t, "codex")
	call := e.call("1", "apply_patch", jsonObject{"command": "*** Update File: a.txt"})
	e.send("PreToolUse", call)
	e.send("Stop", nil)
	// Without its total, the store prunes at its next use.
	e.run("sh", "-c", `rm "$0"/undo/*/store.json`, e.State)
	e.edit(e.write("2", "b.txt", "b\n"), "echo b > b.txt")
	e.Write("a.txt", "new\n")
	e.send("PostToolUse", call)
	e.run(binary, "undo")
	e.wantFile("a.txt", "old\n")
}

func TestEditThatCannotBeSavedAsks(t *testing.T) {
	t.Parallel()
	for agent, want := range map[string]action.Decision{"claude": action.Ask, "qwen": action.Deny} {
		t.Run(agent, func(t *testing.T) {
			e := newEditor(t, agent)
			if err := os.Truncate(e.Path("a.txt"), 1<<40); err != nil {
				t.Skip("there are no sparse files here:", err)
			}
			call := e.write("1", "a.txt", "new\n")
			var reply hookReply
			_ = json.Unmarshal([]byte(e.event("PreToolUse", call)), &reply)
			reason := reply.Specific.PermissionDecisionReason
			if reply.Specific.PermissionDecision != string(want) || !strings.Contains(reason, "undo could not take this edit back: a.txt") {
				t.Fatalf("the hook answered %+v", reply)
			}
			if want == action.Deny {
				e.Write("a.txt", "mine\n")
				e.wantUndoRefused("no change")
				return
			}
			e.Write("a.txt", "new\n")
			e.send("PostToolUse", call)
			row := e.wantLog("Edit(a.txt): M a.txt")[0]
			if row.Stage != action.ByPerson || !row.Asked || row.Changed[0].Lost == "" {
				t.Errorf("the row is %+v", row)
			}
			e.wantUndoRefused("a.txt")
		})
	}
}

func TestEditWithABrokenStore(t *testing.T) {
	e := newEditor(t, "claude")
	e.Write("../.local/state/loopsh/undo", "not a folder")
	call := e.write("1", "a.txt", "new\n")
	if out := e.event("PreToolUse", call); !strings.Contains(out, `"ask"`) || !strings.Contains(out, "no checkpoint") {
		t.Errorf("the hook answered %q", out)
	}
	e.send("PostToolUse", call)
	if row := e.wantLog("Edit(a.txt): ")[0]; row.Unsaved == "" {
		t.Errorf("the row is %+v", row)
	}
}

func TestEditWithUndoOff(t *testing.T) {
	e := newEditor(t, "claude")
	e.Write("../.loopcode/settings.json", `{"undo": {"enabled": false}}`)
	e.edit(e.write("1", "a.txt", "new\n"), "echo new > a.txt")
	e.send("PostToolUseFailure", e.write("2", "a.txt", "new\n"))
	rows := e.wantLog("Edit(a.txt): ", "Edit(a.txt): ")
	if rows[0].Unsaved != "undo.enabled is false" || *rows[0].Exit != 0 || *rows[1].Exit != 1 {
		t.Errorf("the log has %+v", rows)
	}
	if _, err := os.Stat(e.State + "/undo"); err == nil {
		t.Error("something was stored")
	}
}

func TestEditOfASecret(t *testing.T) {
	e := newEditor(t, "claude")
	e.Write(".env", "PASS=before-value\n")
	e.Write("../.aws/credentials", "key=stored-value\n")
	for _, name := range []string{".env", "../.aws/credentials"} {
		call := e.write(name, name, "PASS=after-value\n")
		if out := e.event("PreToolUse", call); !strings.Contains(out, `"ask"`) {
			t.Errorf("%s got %q", name, out)
		}
		e.Write(name, "PASS=after-value\n")
		e.send("PostToolUse", call)
	}
	rows := e.wantLog("Edit(.env): M .env", "Edit(~/.aws/credentials): ")
	if rows[0].Stage != action.ByPerson || !strings.Contains(rows[1].Unsaved, "credential store") {
		t.Errorf("the log has %+v", rows)
	}
	shown := e.run(binary, "diff", rows[0].ID) + e.Read("../.local/state/loopsh/audit.jsonl")
	copies, _ := command(t, e.Home, "grep", "-rl", "stored-value", e.State).Output()
	if strings.Contains(shown, "-value") || len(copies) > 0 {
		t.Errorf("a secret is in %s or in %s", copies, shown)
	}
	e.wantUndoRefused(".aws/credentials") // and not the edit before it
	e.run(binary, "undo", rows[0].ID)
	e.wantFile(".env", "PASS=before-value\n")
}

func TestFailedReportDoesNotBlock(t *testing.T) {
	e := newEditor(t, "claude")
	e.Write("../.local/state/loopsh/audit.jsonl/x", "")
	cmd := command(t, e.Home, binary, "hook", "claude")
	call := e.write("1", "a.txt", "new\n")
	call["hook_event_name"] = "PostToolUse"
	cmd.Stdin = strings.NewReader(encodeObject(call))
	out, _ := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() != 1 || !strings.Contains(string(out), "could not be logged") {
		t.Errorf("got %v: %s", cmd.ProcessState, out)
	}
}

func TestThePersonsEditBeforeTheAgentsStaysTheirs(t *testing.T) {
	e := newEditor(t, "claude")
	line := func(text string) {
		e.run("env", "LOOPSH_MODE=bypassPermissions", "CLAUDE_CODE_SESSION_ID=s", binary, "-c", text)
	}
	line("echo line > a.txt")
	e.Write("a.txt", "mine\n")
	e.edit(e.write("1", "a.txt", "new\n"), "echo new > a.txt")
	line("touch second")
	e.run(binary, "undo", "--since", logged(t, e.Home)[1].ID)
	e.wantFile("a.txt", "mine\n")
}

func TestUndoDoesNotPassOverAnEditThatWasNotSaved(t *testing.T) {
	e := newEditor(t, "claude")
	e.edit(e.write("1", "b.txt", "b\n"), "echo b > b.txt")
	e.Write("a.txt", "new\n")
	e.send("PostToolUse", e.write("2", "a.txt", "new\n"))
	e.wantUndoRefused("not saved beforehand")
	e.wantFile("b.txt", "b\n")
}

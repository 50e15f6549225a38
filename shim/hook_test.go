package shim_test

import (
	"path/filepath"
	"slices"
	"testing"

	"loopsh/gate/action"
	"loopsh/gate/audit"
	"loopsh/shim"
	"loopsh/shim/wrapper"
)

func TestJudgeTool(t *testing.T) {
	for _, c := range []struct {
		name  string
		call  shim.ToolCall
		files []string
		want  action.Decision
		// logged is the line of the one row, and history the text of each attempt.
		logged  string
		history []string
	}{
		{"left to the agent", shim.ToolCall{Written: "text"}, []string{"a", "b"}, "", "", []string{"text", "text"}},
		{"only guessed", shim.ToolCall{Guessed: true}, []string{"a"}, "", "", nil},
		{"denied", shim.ToolCall{Written: "text"}, []string{"a", "denied"}, action.Deny, "Write(denied)", []string{""}},
		{"asked", shim.ToolCall{CanAsk: true, Written: "text"}, []string{"asked"}, action.Ask, "", []string{"text"}},
		{"cannot ask", shim.ToolCall{}, []string{"asked"}, action.Deny, "Write(asked)", nil},
		{"denial outranks", shim.ToolCall{CanAsk: true}, []string{"asked", "denied"}, action.Deny, "Write(denied)", []string{""}},
		{"secret", shim.ToolCall{CanAsk: true, Written: "A=b"}, []string{".env"}, action.Ask, "", []string{audit.Mask}},
		{"outside", shim.ToolCall{}, []string{"../a"}, "", "", []string{""}},
		{"outside, unconfined", shim.ToolCall{AgentSandboxOff: true}, []string{"../a"}, action.Deny, "Write(../a)", nil},
	} {
		t.Run(c.name, func(t *testing.T) {
			h := newHome(t, `{"permissions": {"deny": ["Edit(./denied)"], "ask": ["Edit(./asked)"]}}`)
			c.call.Name = "Write"
			for _, file := range c.files {
				c.call.Actions = append(c.call.Actions, action.Action{Tool: action.Edit, Input: file, Dir: h.Root})
			}
			if v, err := open(t, nil).JudgeTool(t.Context(), c.call); err != nil || v.Decision != c.want {
				t.Errorf("got %+v and %v, want %q", v, err, c.want)
			}
			rows := logged(t, h)
			if c.logged == "" && len(rows) != 0 {
				t.Errorf("the log holds %+v", rows)
			}
			if c.logged != "" && (len(rows) != 1 || rows[0].Line != c.logged || *rows[0].Exit != shim.RefusedStatus) {
				t.Errorf("the log holds %+v", rows)
			}
			var history []string
			for _, attempt := range attempts(t, h) {
				history = append(history, attempt.Text)
			}
			if !slices.Equal(history, c.history) {
				t.Errorf("the history holds %q, want %q", history, c.history)
			}
		})
	}
}

func TestJudgeLineLogsOnlyADenial(t *testing.T) {
	h := newHome(t, ruleSettings)
	for line, want := range map[string]action.Decision{
		"touch new": action.Allow, "touch asked": action.Ask, "touch denied": action.Deny,
	} {
		if v := open(t, nil).JudgeLine(t.Context(), line, h.Root); v.Decision != want {
			t.Errorf("%s got %+v", line, v)
		}
	}
	if rows := logged(t, h); exists("new") || len(rows) != 1 || rows[0].Line != "touch denied" {
		t.Errorf("%+v", rows)
	}
}

func TestTokenStandsForOneYes(t *testing.T) {
	newHome(t, ruleSettings)
	tmp := t.TempDir()
	t.Setenv("TMPDIR", tmp)
	sendAsClaude := func(line string) error {
		text := "true && eval " + wrapper.Quote(line) + " && pwd -P >| " + filepath.Join(tmp, "claude-1-cwd")
		_, err := open(t, nil).Serve(t.Context(), shim.Call{Line: text}, nil)
		return err
	}
	if _, withToken, err := open(t, nil).JudgeAhead(t.Context(), "touch new"); err != nil || withToken != "" {
		t.Errorf("a line that does not ask got %q, %v", withToken, err)
	}
	v, withToken, err := open(t, nil).JudgeAhead(t.Context(), "touch asked")
	if err != nil || v.Decision != action.Ask || !shim.HasToken(withToken) {
		t.Fatalf("%+v, %q, %v", v, withToken, err)
	}
	wantRefusal(t, sendAsClaude("true; "+withToken), "there is nobody to ask")
	if err := sendAsClaude(withToken); err != nil || !exists("asked") {
		t.Errorf("with its token: %v", err)
	}
	wantRefusal(t, sendAsClaude(withToken), "there is nobody to ask")
}

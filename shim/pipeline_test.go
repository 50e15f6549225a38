package shim_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"loopsh/gate/action"
	"loopsh/gate/ask"
	"loopsh/gate/session"
	"loopsh/internal/testenv"
	"loopsh/sandbox/undo"
	"loopsh/shim"
)

// ruleSettings allow whatever their rules do not name, and need no sandbox.
const ruleSettings = `{"defaultMode": "bypassPermissions", "sandbox": {"enabled": false}, "permissions": {
	"deny": ["Bash(touch denied)", "Edit(./denied)"], "ask": ["Bash(touch asked)", "Edit(./asked)"]}}`

// A creator makes the named file through the pipeline.
type creator func(sh *shim.Shell, name string) error

// forLineAndTool runs a test once with a shell line and once with a file tool.
func forLineAndTool(t *testing.T, test func(*testing.T, testenv.Home, creator)) {
	t.Run("line", func(t *testing.T) {
		test(t, newHome(t, ruleSettings), func(sh *shim.Shell, name string) error {
			_, err := sh.Run(t.Context(), shim.Call{Line: "touch " + name})
			return err
		})
	})
	t.Run("tool", func(t *testing.T) {
		test(t, newHome(t, ruleSettings), func(sh *shim.Shell, name string) error {
			edit := action.Action{Tool: action.Edit, Input: name, Dir: sh.Dir}
			_, err := sh.Do(t.Context(), edit, func() error { return os.WriteFile(name, nil, 0o600) })
			return err
		})
	})
}

// answering returns a client whose person answers each request with what answer returns.
func answering(t *testing.T, h testenv.Home, answer func(ask.Request) ask.Answer) *shim.Client {
	return &shim.Client{Attended: true, Tell: func(r shim.Report) {
		if r.Asking == nil {
			return
		}
		if _, err := shim.Answer(h.Places, r.Asking.ID, answer(*r.Asking)); err != nil {
			t.Error(err)
			ask.QueueIn(h.State).Remove(r.Asking.ID)
		}
	}}
}

func wantRefusal(t *testing.T, err error, text string) (hint string) {
	t.Helper()
	refusal, ok := errors.AsType[*shim.Refusal](err)
	if !ok || !strings.Contains(refusal.Reason, text) {
		t.Fatalf("got %v, want a refusal with %q", err, text)
	}
	return refusal.Hint
}

func TestAllowedActionIsLoggedWithItsChange(t *testing.T) {
	forLineAndTool(t, func(t *testing.T, h testenv.Home, create creator) {
		sh := open(t, nil)
		if err := create(sh, "new"); err != nil || !exists("new") {
			t.Fatalf("the file was not made: %v", err)
		}
		rows := logged(t, h)
		if len(rows) != 1 || *rows[0].Exit != 0 || len(rows[0].Changed) != 1 || rows[0].Changed[0].Path != "new" {
			t.Fatalf("%+v", rows)
		}
		if _, err := sh.Undo(undo.Selection{ID: rows[0].ID}, undo.Options{}, nil); err != nil || exists("new") {
			t.Errorf("the file was not taken back: %v", err)
		}
	})
}

func TestDecisionIsRecordedBeforeTheWork(t *testing.T) {
	h := newHome(t, ruleSettings)
	failure := errors.New("the disk is full")
	row, err := open(t, nil).Do(t.Context(), action.Action{Tool: action.Edit, Input: "new", Dir: h.Root}, func() error {
		if rows := logged(t, h); len(rows) != 1 || rows[0].Decision != action.Allow || rows[0].Exit != nil {
			t.Errorf("the log holds %+v", rows)
		}
		if got := attempts(t, h); len(got) != 1 || got[0].Outcome != session.Allowed {
			t.Errorf("the history holds %+v", got)
		}
		return failure
	})
	if !errors.Is(err, failure) || *row.Exit != 1 || *logged(t, h)[0].Exit != 1 {
		t.Errorf("%+v, %v", row, err)
	}
}

func TestActionThatCannotBeRecordedDoesNotRun(t *testing.T) {
	// A folder where the log belongs, or a file where the history's folder belongs, stops even root.
	for obstacle, reason := range map[string]string{
		"audit.jsonl/file": "the log cannot be written",
		"history":          "the session's history cannot be written",
	} {
		forLineAndTool(t, func(t *testing.T, h testenv.Home, create creator) {
			h.Write(filepath.Join("../.local/state/loopsh", obstacle), "")
			wantRefusal(t, create(open(t, nil), "new"), reason)
			if exists("new") {
				t.Error("it ran")
			}
		})
	}
}

func TestDeniedActionIsLoggedAndDoesNotRun(t *testing.T) {
	forLineAndTool(t, func(t *testing.T, h testenv.Home, create creator) {
		wantRefusal(t, create(open(t, nil), "denied"), "matches")
		rows := logged(t, h)
		if len(rows) != 1 || rows[0].Decision != action.Deny || *rows[0].Exit != shim.RefusedStatus {
			t.Errorf("%+v", rows)
		}
		if exists("denied") {
			t.Error("it ran")
		}
	})
}

func TestRefusalReachesTheHistoryInThePersonsWords(t *testing.T) {
	forLineAndTool(t, func(t *testing.T, h testenv.Home, create creator) {
		const words = "not now: the user refused it: ask again tomorrow"
		client := answering(t, h, func(ask.Request) ask.Answer {
			if rows := logged(t, h); len(rows) != 1 || rows[0].Decision != action.Ask {
				t.Errorf("while the person is asked, the log holds %+v", rows)
			}
			return ask.Answer{Choice: ask.Deny, Reason: " " + words + "\n"}
		})
		wantRefusal(t, create(open(t, client), "asked"), "the user refused it: "+words)
		got := attempts(t, h)
		if exists("asked") || len(got) != 1 || got[0].Outcome != session.PersonRefused || got[0].Reason != words {
			t.Errorf("%+v", got)
		}
	})
}

func TestLateApprovalIsGoodOnce(t *testing.T) {
	forLineAndTool(t, func(t *testing.T, h testenv.Home, create creator) {
		hint := wantRefusal(t, create(open(t, nil), "asked"), "there is nobody to ask")
		id := logged(t, h)[0].ID
		if exists("asked") || !strings.Contains(hint, "loopsh approve "+id) {
			t.Fatalf("it ran: %v; the hint is %q", exists("asked"), hint)
		}
		if _, err := shim.Answer(h.Places, id, ask.Answer{Choice: ask.Once}); err != nil {
			t.Fatal(err)
		}
		if err := create(open(t, nil), "asked"); err != nil || !exists("asked") {
			t.Errorf("once approved: %v", err)
		}
		wantRefusal(t, create(open(t, nil), "asked"), "there is nobody to ask")
	})
}

func TestYesDoesNotCoverALinkThatWasRedirectedMeanwhile(t *testing.T) {
	h := newHome(t, `{"sandbox": {"enabled": false}}`)
	h.Link("link", "shown")
	client := answering(t, h, func(ask.Request) ask.Answer {
		os.Remove("link")
		h.Link("link", "other")
		return ask.Answer{Choice: ask.Once}
	})
	_, err := open(t, client).Run(t.Context(), shim.Call{Line: "echo text > link"})
	wantRefusal(t, err, "changed while it waited")
	if exists("other") || logged(t, h)[0].Decision != action.Deny {
		t.Errorf("%+v", logged(t, h))
	}
}

func TestNestedCommandsAreDecidedUnderTheirLine(t *testing.T) {
	h := newHome(t, ruleSettings)
	h.Write("script", "#!/bin/sh\ntouch free; touch denied; touch asked\n")
	client := answering(t, h, func(r ask.Request) ask.Answer {
		if r.Line != "touch asked" || r.Under != "./script" {
			t.Errorf("the person is asked about %+v", r)
		}
		return ask.Answer{Choice: ask.Once}
	})
	if result, err := open(t, client).Run(t.Context(), shim.Call{Line: "./script"}); err != nil || result.Code != 0 {
		t.Fatalf("%+v, %v", result, err)
	}
	if !exists("free") || exists("denied") || !exists("asked") {
		t.Errorf("free: %v, denied: %v, asked: %v", exists("free"), exists("denied"), exists("asked"))
	}
	rows := logged(t, h)
	if len(rows) != 3 || rows[1].Parent != rows[0].ID || rows[2].Parent != rows[0].ID {
		t.Fatalf("%+v", rows)
	}
	got := attempts(t, h)
	if len(got) != 3 || got[1].Outcome != session.Refused || got[2].Outcome != session.PersonAllowed {
		t.Errorf("%+v", got)
	}
}

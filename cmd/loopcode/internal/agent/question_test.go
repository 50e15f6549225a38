package agent_test

import (
	"strings"
	"testing"

	"loopsh/cmd/loopcode/internal/agent"
	"loopsh/cmd/loopcode/internal/agent/agenttest"
	"loopsh/cmd/loopcode/internal/model"
	"loopsh/gate/action"
	"loopsh/gate/ask"
	"loopsh/gate/audit"
)

var write = call("Write", `{"file_path": "new.txt", "content": "hello\n"}`)

func answer(t *testing.T, b *bench, a ask.Answer) agent.Question {
	t.Helper()
	q := agenttest.Await[agent.Question](b)
	must(t, b.Agent.Answer(q.ID, a))
	gone := agenttest.Await[agent.Withdrawn](b)
	if gone.ID != q.ID || b.Agent.Answer(q.ID, ask.Answer{Choice: ask.Once}) == nil {
		t.Errorf("%s was withdrawn after %s, or that took a second answer", gone.ID, q.ID)
	}
	return q
}

func TestThePersonIsAsked(t *testing.T) {
	commit := bash("git commit --allow-empty -m Empty")
	b := agenttest.New(t, write, write, commit, commit, done)
	b.Open(attended)
	b.Send("Go")
	has(t, answer(t, b, ask.Answer{Choice: ask.Deny, Reason: "not yet"}).Diff, "+hello")
	answer(t, b, ask.Answer{Choice: ask.Once})
	has(t, strings.Join(answer(t, b, ask.Answer{Choice: ask.Session}).Verdict.Remember, " "), "Bash(git commit:*)")
	agenttest.Await[agent.TurnEnded](b)
	told(t, b, "the user refused it: not yet", "new.txt", "Empty", "Empty")
	ended := agenttest.All[agent.ToolEnded](b)
	if !ended[0].Denied || ended[1].Denied || !strings.Contains(ended[1].Diff, "+hello") ||
		b.Read("new.txt") != "hello\n" {
		t.Errorf("the calls ended so: %+v", ended)
	}
}

func TestAQuestionCanBeAnsweredElsewhere(t *testing.T) {
	b := agenttest.New(t, write, done)
	b.Open(attended)
	b.Send("Go")
	q := agenttest.Await[agent.Question](b)
	if out, err := b.Command("loopsh", "approve", q.ID).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	agenttest.Await[agent.Withdrawn](b)
	agenttest.Await[agent.TurnEnded](b)
	has(t, b.Read("new.txt"), "hello")
}

func TestAnotherSessionDoesNotWaitForThisPerson(t *testing.T) {
	b := agenttest.New(t)
	b.Open(attended)
	out, _ := b.Command("loopsh", "-c", "git commit -m x").CombinedOutput()
	has(t, string(out), "nobody to ask")
}

func TestAnInterruptionWithdrawsTheQuestion(t *testing.T) {
	b := agenttest.New(t, write, bash("git commit --allow-empty -m Empty"), done)
	b.Open(attended)
	for range 2 {
		b.Send("Go")
		q := agenttest.Await[agent.Question](b)
		b.Agent.Interrupt()
		agenttest.Await[agent.Withdrawn](b)
		ended := agenttest.Await[agent.TurnEnded](b)
		if ended.Outcome != agent.Interrupted || b.Agent.Answer(q.ID, ask.Answer{Choice: ask.Once}) == nil {
			t.Errorf("the turn ended so: %+v; or its question can still be answered", ended)
		}
		rows, _, _ := audit.In(b.State).Tail(1)
		if rows[0].Decision != action.Deny || len(ask.QueueIn(b.State).Unanswered()) > 0 {
			t.Errorf("the log ends with %+v; or the request is still on the board", rows[0])
		}
	}
	b.Turn("Never mind")
	has(t, b.Git("log")+b.Git("status"), "!Empty", "!new.txt")
}

func TestANestedCommandAsksToo(t *testing.T) {
	b := agenttest.New(t, bash("./clean.sh"), done)
	b.Configure(model.Messages, `"permissions": {"ask": ["Bash(rm:*)"]}`)
	b.Write("clean.sh", "#!/bin/sh\nrm README.md && echo removed\n")
	b.Open(attended)
	b.Send("Go")
	has(t, answer(t, b, ask.Answer{Choice: ask.Once}).Under, "./clean.sh")
	agenttest.Await[agent.TurnEnded](b)
	told(t, b, "removed")
}

func TestAModeCountsFromTheNextAction(t *testing.T) {
	both := write
	both.Calls = append(both.Calls, bash("touch other.txt").Calls...)
	b := agenttest.New(t, both, done)
	a := b.Open(attended)
	b.Send("Go")
	q := agenttest.Await[agent.Question](b)
	must(t, a.SetMode(t.Context(), action.Plan))
	if e := agenttest.Await[agent.ModeChanged](b); e.Mode != action.Plan {
		t.Errorf("got %+v", e)
	}
	must(t, a.Answer(q.ID, ask.Answer{Choice: ask.Once}))
	agenttest.Await[agent.TurnEnded](b)
	told(t, b, "new.txt", "plan mode")
	has(t, prompt(b), "The permission mode is default", "The permission mode is plan")
	if a.SetMode(t.Context(), action.BypassPermissions) == nil {
		t.Error("a session that did not start so was let bypass permissions")
	}
}

func TestTrustIsForWhatWasShown(t *testing.T) {
	b := agenttest.New(t)
	b.Write(".loopcode/settings.json", `{"permissions": {"allow": ["Bash(make:*)"]}}`)
	a := b.Open(attended)
	shown := a.Status(t.Context()).Untrusted
	b.Write(".loopcode/settings.json", `{"permissions": {"allow": ["Bash(sudo:*)"]}}`)
	if a.Trust(t.Context(), shown) == nil || len(a.Settings(t.Context()).Allow) > 0 {
		t.Error("entries that nobody saw were trusted")
	}
	must(t, a.Trust(t.Context(), a.Status(t.Context()).Untrusted))
	if allow := a.Settings(t.Context()).Allow; len(allow) != 1 || allow[0].Source != ".loopcode/settings.json" {
		t.Errorf("the rules are %+v", allow)
	}
}

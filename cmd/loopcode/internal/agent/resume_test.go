package agent_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"loopsh/cmd/loopcode/internal/agent"
	"loopsh/cmd/loopcode/internal/agent/agenttest"
	"loopsh/cmd/loopcode/internal/model"
	"loopsh/gate/action"
	"loopsh/internal/mockmodel"
)

var continued = agent.Options{Attended: true, Continue: true}

func transcript(t *testing.T, b *bench) string {
	t.Helper()
	paths, _ := filepath.Glob(filepath.Join(b.State, "conversations/*/*.jsonl"))
	if len(paths) != 1 {
		t.Fatalf("the transcripts are %q", paths)
	}
	return paths[0]
}

// replay opens the latest conversation, and takes in its old events.
func replay(t *testing.T, b *bench) {
	t.Helper()
	for range b.Open(continued).Next() {
		agenttest.Await[agent.Event](b)
	}
	if !strings.HasSuffix(kinds(b), "Resumed") {
		t.Fatalf("the events are %s", kinds(b))
	}
}

func TestAConversationIsContinued(t *testing.T) {
	first := bash("cat README.md")
	first.Thinking, first.Text = "Deep thought.", "Let me see. "
	inEachWire(t, []step{first, say("It is an example."), done}, func(t *testing.T, b *bench) {
		b.Turn("What is this?")
		_, err := agent.Open(t.Context(), continued)
		if err == nil || !strings.Contains(err.Error(), "another loopcode") {
			t.Errorf("a conversation was opened twice: %v", err)
		}
		b.Agent.Close()
		events, text := strings.Replace(kinds(b), "Output ", "", 1), shown(b)
		replay(t, b)
		if kinds(b) != events+" Resumed" || shown(b) != text {
			t.Errorf("%s with %q came again as %s with %q", events, text, kinds(b), shown(b))
		}
		b.Turn("And now?")
		has(t, b.Model.Last().Body, "What is this?", "Deep thought.", "# Example", "It is an example.", "started again")
	})
}

// A crash can leave any start of the file. The server checks that each call has its result.
func TestAConversationSurvivesACrashAnywhere(t *testing.T) {
	both := bash("true")
	both.Calls = append(both.Calls, call("Read", `{"file_path": "README.md"}`).Calls...)
	b := agenttest.New(t, both, done)
	b.Open(attended)
	b.Turn("The task")
	b.Agent.Close()
	path := transcript(t, b)
	whole, err := os.ReadFile(path)
	must(t, err)
	unknown, end := 0, 0
	for line := range strings.Lines(string(whole)) {
		end += len(line)
		must(t, os.WriteFile(path, whole[:max(0, end-9)], 0o600))
		for range 2 {
			replay(t, b)
			if len(agenttest.All[agent.TurnStarted](b)) != len(agenttest.All[agent.TurnEnded](b)) ||
				len(agenttest.All[agent.ToolStarted](b)) != len(agenttest.All[agent.ToolEnded](b)) {
				t.Errorf("cut at %d, the events are %s", end, kinds(b))
			}
			b.Model.Expect(done)
			b.Turn("Go on")
			b.Agent.Close()
		}
		if strings.Count(prompt(b), "Go on") != 2 {
			t.Errorf("cut at %d, the model has %s", end, prompt(b))
		}
		unknown += strings.Count(prompt(b), "check before you repeat it")
	}
	if unknown == 0 {
		t.Error("no cut left a call without its result")
	}

	must(t, os.WriteFile(path, []byte(`{"v": 2}`), 0o600))
	_, err = agent.Open(t.Context(), continued)
	has(t, fmt.Sprint(err), "format 2, from a newer loopcode")
}

func TestClearStartsAfresh(t *testing.T) {
	b := agenttest.New(t, step{Text: "Stuck", Hold: make(chan struct{})}, done)
	a := b.Open(attended)
	b.Send("The old task")
	agenttest.Await[agent.Text](b)
	b.Send("Queued words")
	must(t, a.Clear())
	agenttest.Await[agent.Cleared](b)
	b.Turn("The new task")
	has(t, prompt(b), "!old task", "!Queued", "The permission mode")
	a.Close()
	for _, e := range a.Events(t.Context(), 0) {
		has(t, fmt.Sprint(e), "!old task")
	}
	replay(t, b)
	has(t, fmt.Sprint(b.Seen), "The new task", "!old task")
}

func TestAClearedConversationIsNotTakenUp(t *testing.T) {
	b := agenttest.New(t, done, done)
	a := b.Open(attended)
	b.Turn("The old task")
	must(t, a.Clear())
	a.Close()
	replay(t, b)
	b.Turn("The new task")
	has(t, prompt(b)+fmt.Sprint(b.Seen), "The new task", "!old task")
}

func TestTheReviewerSeesOnlyThePersonAndTheActions(t *testing.T) {
	first, risky := bash("cat notes.txt"), bash("LOOPSH_NEEDS=network make -v")
	first.Thinking, first.Text = "model-thought", "model-words"
	b := agenttest.New(t, first, risky, done, risky, done, risky, done)
	reviewer := mockmodel.Start(t, mockmodel.Pass, mockmodel.Pass, mockmodel.Pass)
	t.Setenv("REVIEWERS", "the-reviewers-key")
	review := fmt.Sprintf(`{"provider": "anthropic", "baseUrl": %q, "apiKeyEnv": "REVIEWERS"}`, reviewer.URL)
	b.Configure(model.Messages, `"defaultMode": "auto", "autoReview": `+review)
	b.Write("notes.txt", "tool-output")
	b.Write("AGENTS.md", "guide-words")
	must(t, b.Open(attended).SendWith("persons-words", "piped-words"))
	agenttest.Await[agent.TurnEnded](b)
	has(t, b.Model.Last().Body, "piped-words", "guide-words", "tool-output")
	b.Agent.Close()
	replay(t, b)
	b.Turn("later-words")
	must(t, b.Agent.Clear())
	b.Turn("fresh-words")
	requests := reviewer.Requests()
	if len(requests) != 3 {
		t.Fatalf("the reviewer was asked %d times", len(requests))
	}
	cases := [][]string{
		{"persons-words"}, {"persons-words", "later-words"}, {"!persons-words", "!later-words", "fresh-words"},
	}
	for i, want := range cases {
		has(t, requests[i].Body, want...)
		has(t, requests[i].Body,
			"cat notes.txt", "!model-", "!tool-output", "!guide-words", "!piped-words", "!permission mode is")
		has(t, requests[i].Header.Get("Authorization"), "the-reviewers-key")
	}
	if row := agenttest.All[agent.Decided](b)[1].Row; row.Stage != action.ByReviewer {
		t.Errorf("got %+v", row)
	}
}

func TestGuidesComeFromTheTopDown(t *testing.T) {
	b := agenttest.New(t, done)
	b.Write("../.loopcode/AGENTS.md", "users-guide")
	b.Write("AGENTS.md", "\xff\xfet\x00o\x00p\x00-\x00\xe9\x00")
	b.Link("src/AGENTS.md", "../.env")
	b.Write("src/deep/AGENTS.md", "deep-guide"+strings.Repeat(" filler", 20_000)+"past-the-limit")
	b.Enter()
	t.Chdir(b.Path("src/deep"))
	b.Open(attended)
	b.Turn("Go")
	system := b.Model.Last().System
	has(t, system, "LOOPSH_NEEDS=network", "Working folder: "+b.Path("src/deep"), "!workspace-secret",
		"!past-the-limit")
	user, top, deep := strings.Index(system, "users-guide"), strings.Index(system, "top-é"),
		strings.Index(system, "deep-guide")
	if user < 0 || top < user || deep < top {
		t.Errorf("the guides are at %d, %d and %d", user, top, deep)
	}
	has(t, fmt.Sprint(agenttest.All[agent.Notice](b)), "src/AGENTS.md was left out", "only the first 64 KiB")
}

func TestOldConversationsAreRemoved(t *testing.T) {
	b := agenttest.New(t, mockmodel.Say("Done."))
	const old = "../state[1]/loopsh/conversations/other/old.jsonl"
	b.Write(old, "\n")
	must(t, os.Chtimes(b.Path(old), time.Time{}, time.Now().AddDate(0, 0, -31)))
	t.Setenv("XDG_STATE_HOME", b.Path("../state[1]"))
	b.Open(agent.Options{})
	b.Turn("Start another")
	if _, err := os.Stat(b.Path(old)); err == nil {
		t.Error("it is still there")
	}
}

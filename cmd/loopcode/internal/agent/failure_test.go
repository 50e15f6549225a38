package agent_test

import (
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"loopsh/cmd/loopcode/internal/agent"
	"loopsh/cmd/loopcode/internal/agent/agenttest"
	"loopsh/cmd/loopcode/internal/model"
	"loopsh/internal/mockmodel"
)

func TestADroppedStreamIsTriedAgain(t *testing.T) {
	dropped := bash("touch half.txt")
	dropped.Text, dropped.Drop = "Half a", true
	inEachWire(t, []step{dropped, say("A whole reply.")}, func(t *testing.T, b *bench) {
		b.Turn("Go")
		got := shown(b)
		if got != "A whole reply." || kinds(b) != "TurnStarted Message Text Retrying Text Usage TurnEnded" {
			t.Errorf("%q was shown, in %s", got, kinds(b))
		}
		has(t, prompt(b), "!Half")
	})
}

func TestARateLimitIsSatOut(t *testing.T) {
	steps := []step{{Status: http.StatusTooManyRequests, RetryAfter: "0.6", Text: "slow down"}, done}
	inEachWire(t, steps, func(t *testing.T, b *bench) {
		b.Turn("Go")
		retries := agenttest.All[agent.Retrying](b)
		if len(retries) != 1 || retries[0].Wait != 600*time.Millisecond ||
			!strings.Contains(retries[0].Cause, "429 Too Many Requests: slow down") {
			t.Errorf("got %+v", retries)
		}
	})
}

func TestALastingFaultEndsOnlyTheTurn(t *testing.T) {
	steps := []step{{Status: http.StatusUnauthorized}, {Status: http.StatusTooManyRequests, RetryAfter: "86400"}, done}
	inEachWire(t, steps, func(t *testing.T, b *bench) {
		for _, want := range []string{"set model.apiKeyEnv", "a wait of 24h"} {
			b.Send("Try for " + want)
			has(t, agenttest.Await[agent.TurnEnded](b).Error, want)
		}
		b.Turn("Again")
		has(t, prompt(b), "Try for set", "Again")
	})
}

func TestAMalformedCallIsExplained(t *testing.T) {
	cut := call("Bash", `{"command": "touch`)
	cut.TooLong = true
	steps := []step{
		call("Bash", `{"command": "ls`), call("Bash", `["ls"]`), call("Shell", `{}`), call("Bash", ``),
		call("Bash", `{"command": 1}`),
		call("Bash", `{"command": "a\u0000"}`), cut, {}, done,
	}
	inEachWire(t, steps, func(t *testing.T, b *bench) {
		b.Turn("Go") // which ends in an empty reply
		b.Turn("Well?")
		told(t, b, `you wrote {"command": "ls`, "not a JSON object", "use Bash, Job, Read", "command is required",
			"must be a string", "NUL", "smaller pieces")
	})
}

func TestALongReplyIsResumed(t *testing.T) {
	inEachWire(t, []step{{Text: "The first half", TooLong: true}, say(" and the rest.")}, func(t *testing.T, b *bench) {
		b.Turn("Go")
		has(t, shown(b), "The first half and the rest.")
		has(t, prompt(b), "The first half", "Go on from where")
	})
}

func TestAModelThatGoesInCirclesIsStopped(t *testing.T) {
	b := agenttest.New(t, slices.Repeat([]step{call("Read", `{"file_path": "gone"}`)}, 10)...)
	b.Open(attended)
	b.Send("Go")
	has(t, agenttest.Await[agent.TurnEnded](b).Error, "same failing call 10 times")
}

func TestAStreamCanBeInterrupted(t *testing.T) {
	held := bash("touch never.txt")
	held.Text, held.Hold = "Well", make(chan struct{})
	steps := []step{held, {Status: http.StatusServiceUnavailable, RetryAfter: "200"}, done}
	inEachWire(t, steps, func(t *testing.T, b *bench) {
		b.Send("Go")
		agenttest.Await[agent.Text](b)
		b.Send("No, the other one")
		b.Agent.Interrupt()
		first := agenttest.Await[agent.TurnEnded](b)
		agenttest.Await[agent.Retrying](b)
		b.Agent.Interrupt()
		second := agenttest.Await[agent.TurnEnded](b)
		if first.Outcome != agent.Interrupted || second.Outcome != agent.Interrupted {
			t.Errorf("the turns ended so: %+v, %+v", first, second)
		}
		b.Turn("Now")
		has(t, prompt(b), "Well", "interrupted you", "the other one", "!never.txt")
	})
}

func TestAMessageJoinsTheTurn(t *testing.T) {
	held, last := bash("true"), say("Done.")
	held.Text, held.Hold, last.Hold = "First", make(chan struct{}), make(chan struct{})
	b := agenttest.New(t, held, last, done)
	b.Open(attended)
	b.Send("One")
	agenttest.Await[agent.Text](b)
	b.Send("Two")
	close(held.Hold)
	agenttest.Await[agent.Text](b)
	has(t, prompt(b), "Two")
	b.Send("Three") // too late for this turn
	close(last.Hold)
	agenttest.Await[agent.TurnEnded](b)
	agenttest.Await[agent.TurnEnded](b)
	has(t, kinds(b),
		"Text Queued Usage ToolStarted Decided ToolEnded Message Text Queued Usage TurnEnded TurnStarted Message")
}

func TestAFullContextIsCompacted(t *testing.T) {
	full := bash("cd src; echo early-output")
	full.Tokens = 190_000
	steps := []step{call("Read", `{"file_path": "README.md"}`), full, say("We read the README."), bash("pwd"), done}
	inEachWire(t, steps, func(t *testing.T, b *bench) {
		b.Turn("The original task")
		has(t, b.Model.Requests()[2].Body, "The original task", "early-output", "Write the summary")
		has(t, prompt(b), "We read the README.", "The original task", "The permission mode", "!early-output")
		told(t, b, b.Root+"\n")
		has(t, kinds(b), "Compacting Compacted")
		has(t, shown(b), "!We read")
	})
}

func lastWindow(b *bench) int64 {
	used := agenttest.All[agent.Usage](b)
	return used[len(used)-1].Window
}

func TestARefusedRequestIsCompacted(t *testing.T) {
	overflow := step{Status: http.StatusBadRequest, Text: "This model's maximum context length is 8192 tokens"}
	steps := []step{bash("seq 9000"), done, overflow, overflow, say("We counted."), done}
	inEachWire(t, steps, func(t *testing.T, b *bench) {
		b.Turn("Count")
		b.Turn("The next task")
		requests := b.Model.Requests()
		first, second := len(requests[3].Messages[0].Text), len(requests[4].Messages[0].Text)
		if first > 8192*3 || second > first*2/3 {
			t.Errorf("the accounts had %d and %d bytes", first, second)
		}
		has(t, prompt(b), "We counted.", "The next task", "!8999")
		if window := lastWindow(b); window != 8192 {
			t.Errorf("the window is %d", window)
		}
	})
}

func TestALearnedWindowHoldsOnlyForItsModel(t *testing.T) {
	b := agenttest.New(t,
		done, step{Status: http.StatusBadRequest, Text: "This model's maximum context length is 8192 tokens"},
		say("A summary."), done, done,
	)
	b.Open(attended)
	b.Turn("One")
	b.Turn("Two")
	b.Configure(model.Messages, `"model": {"contextWindow": 50000}`)
	b.Turn("Three")
	if window := lastWindow(b); window != 50000 {
		t.Errorf("the window is %d", window)
	}
}

func TestCompactionThatMakesNoRoomIsGivenUp(t *testing.T) {
	full := call("Read", `{"file_path": "README.md"}`)
	full.Tokens = 190_000
	b := agenttest.New(t, append(slices.Repeat([]step{full, say("A summary.")}, 3), full)...)
	b.Open(attended)
	b.Send("Go")
	has(t, agenttest.Await[agent.TurnEnded](b).Error, "full again after each reply")
}

func TestAMessageThatCannotFitIsDropped(t *testing.T) {
	b := agenttest.New(t, step{Status: http.StatusBadRequest, Text: "prompt is too long: 9 tokens > 8 maximum"}, done)
	b.Open(attended)
	b.Send("A vast text")
	has(t, agenttest.Await[agent.TurnEnded](b).Error, "prompt is too long", "shorter")
	b.Turn("A short one")
	has(t, prompt(b), "!vast")
}

func TestThePromptStaysCacheable(t *testing.T) {
	b := agenttest.New(t, bash("true"), done, done)
	b.Open(attended)
	b.Turn("One")
	must(t, b.Agent.SetMode(t.Context(), "plan"))
	b.Turn("Two")
	first, last := b.Model.Requests()[1], b.Model.Last()
	sameText := func(a, b mockmodel.Message) bool { return a.Text == b.Text }
	same := slices.EqualFunc(first.Messages, last.Messages[:len(first.Messages)], sameText)
	if marks := strings.Count(last.Body, `"cache_control"`); marks != 3 || first.System != last.System || !same {
		t.Errorf("there are %d marks; or the start has changed from\n%s\nto\n%s", marks, first.Body, last.Body)
	}
}

func TestAServerThatWasNeverThereIsSoonGivenUp(t *testing.T) {
	b := agenttest.New(t)
	gone := httptest.NewServer(nil)
	gone.Close()
	b.Configure(model.Chat, `"model": {"baseUrl": "`+gone.URL+`"}`)
	b.Open(attended)
	b.Send("Go")
	has(t, agenttest.Await[agent.TurnEnded](b).Error, gone.URL+" cannot be reached", "start the server")
}

func TestAResultLeavesRoomInASmallContext(t *testing.T) {
	b := agenttest.New(t, bash("seq 5000"), done)
	b.Configure(model.Chat, `"model": {"contextWindow": 16000}`)
	b.Open(attended)
	b.Turn("Go")
	result := b.Model.Last().Results()[0]
	if len(result) > 12_100 || !strings.HasPrefix(result, "1\n") || !strings.HasSuffix(result, "5000\n") {
		t.Errorf("the model got %d bytes", len(result))
	}
}

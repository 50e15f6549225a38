package agent_test

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"loopsh/cmd/loopcode/internal/agent"
	"loopsh/cmd/loopcode/internal/agent/agenttest"
	"loopsh/cmd/loopcode/internal/model"
	"loopsh/internal/mockmodel"
)

func TestMain(m *testing.M) { agenttest.Main(m) }

type (
	bench = agenttest.Bench
	step  = mockmodel.Step
)

var (
	say, bash, call = mockmodel.Say, mockmodel.Bash, mockmodel.Call
	done            = say("Done.")
	attended        = agent.Options{Attended: true}
)

func inEachWire(t *testing.T, steps []step, test func(*testing.T, *bench)) {
	for _, wire := range []model.Wire{model.Messages, model.Responses, model.Chat} {
		t.Run(string(wire), func(t *testing.T) {
			b := agenttest.New(t, steps...)
			b.Configure(wire, "")
			b.Open(attended)
			test(t, b)
			if got := b.Model.Last().API; got != mockmodel.API(wire) {
				t.Errorf("the model was asked in %s", got)
			}
		})
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// has checks a text for each part, or for its absence if it starts with "!".
func has(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if part, absent := strings.CutPrefix(part, "!"); strings.Contains(text, part) == absent {
			t.Errorf("that %q is absent is %v, in:\n%.5000s", part, !absent, text)
		}
	}
}

// told checks the results that the model has had, each for one part.
func told(t *testing.T, b *bench, parts ...string) {
	t.Helper()
	results := b.Model.Last().Results()
	if len(results) != len(parts) {
		t.Fatalf("the model has had %d results: %q", len(results), results)
	}
	for i, part := range parts {
		has(t, results[i], part)
	}
}

// prompt is all the messages of the latest request.
func prompt(b *bench) string { return fmt.Sprint(b.Model.Last().Messages) }

// kinds lists the events so far, with runs of one kind as one.
func kinds(b *bench) string {
	var all []string
	for _, e := range b.Seen {
		all = append(all, agent.Kind(e))
	}
	return strings.Join(slices.Compact(all), " ")
}

// shown is the replies' text, as a user interface would show it.
func shown(b *bench) (text string) {
	for _, e := range agenttest.All[agent.Text](b) {
		discards := func(r agent.Retrying) bool { return r.Reply == e.Reply }
		if !slices.ContainsFunc(agenttest.All[agent.Retrying](b), discards) {
			text += e.Text
		}
	}
	return text
}

func TestATurn(t *testing.T) {
	first := bash("cat README.md")
	first.Thinking, first.Text = "I should look.", "Let me see. "
	steps := []step{first, call("Read", `{"file_path": "src/main.js"}`), say("It is an example.")}
	inEachWire(t, steps, func(t *testing.T, b *bench) {
		b.Turn("What is this?")
		want := "TurnStarted Message Thinking Text Usage ToolStarted Decided Output ToolEnded " +
			"Usage ToolStarted Decided ToolEnded Text Usage TurnEnded"
		if got := kinds(b); got != want {
			t.Errorf("the events are %s", got)
		}
		has(t, shown(b), "Let me see. It is an example.")
		told(t, b, "# Example", "export function main")
		has(t, b.Model.Last().Body, "I should look.", `"background":{"type":"boolean"`)
		decided, ended := agenttest.All[agent.Decided](b), agenttest.All[agent.ToolEnded](b)
		status := b.Agent.Status(t.Context())
		for i, d := range decided {
			if d.Call != ended[i].Call || d.Row.ID != ended[i].Row || d.Row.Session != status.Session {
				t.Errorf("%+v does not go with %+v", d, ended[i])
			}
		}
		if !decided[0].Row.Sandboxed || status.NoSandbox != "" {
			t.Errorf("the status is %+v, and the first row %+v", status, decided[0].Row)
		}
		for _, used := range agenttest.All[agent.Usage](b) {
			if used.Output != 10 || used.Context == 0 {
				t.Errorf("a reply used %+v", used)
			}
		}
	})
}

func TestWithNoModelNothingIsSent(t *testing.T) {
	b := agenttest.New(t, done)
	must(t, os.Remove(b.Path("../.loopcode/settings.json")))
	a := b.Open(attended)
	has(t, a.Status(t.Context()).NoModel, "~/.loopcode/settings.json", "ANTHROPIC_API_KEY")
	if err := a.Send("Hello"); !errors.Is(err, model.ErrNotConfigured) || a.Next() != 0 {
		t.Errorf("got %v, and %d events", err, a.Next())
	}
	b.Configure(model.Chat, "")
	b.Turn("Hello")
}

package ask

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"loopsh/gate/action"
)

func TestOnlyAClientsRequestOutlastsTheTimeout(t *testing.T) {
	queue, self := QueueIn(t.TempDir()), os.Getpid()
	old := func(id string, age time.Duration, client int) Pending {
		request := Request{ID: id, Time: time.Now().Add(-age)}
		return Pending{Request: request, Fingerprint: id, Waiter: self, Client: client}
	}
	const noProcess = 1<<31 - 1
	for _, p := range []Pending{
		old("watched", 2*Timeout, 0), old("orphaned", 0, noProcess), old("client", 2*lifetime, self),
	} {
		if err := queue.Add(p); err != nil || p.Waiting() != (p.ID == "client") {
			t.Errorf("%s: waiting is %v, with %v", p.ID, p.Waiting(), err)
		}
	}
	queue.TakeAnswer("another line") // which clears old requests away
	go func() {
		saveNothing := func(Pending, bool) (bool, error) { return false, nil }
		if _, err := queue.Answer("client", Answer{Choice: Once}, saveNothing); err != nil {
			t.Error(err)
			queue.Remove("client")
		}
	}()
	if answer, err := queue.Wait(t.Context(), "client"); err != nil || answer == nil || answer.Choice != Once {
		t.Errorf("got %v, %v", answer, err)
	}
}

// The first release stored neither a remote grant nor an offer of allowReads.
func TestARequestOfTheFirstReleaseCanBeAnswered(t *testing.T) {
	queue := QueueIn(t.TempDir())
	stored := `{"version":1,"id":"old","time":"` + time.Now().Format(time.RFC3339) + `","session":"s",
		"line":"gh pr view 1","cwd":"/app","each":["Bash(gh:*)"],"binding":"b","workspace":"/app","sessionKey":"k",
		"verdict":{"decision":"ask","stage":"policy","reason":"gh needs the host","rule":"","source":"",
		"needs":["host"],"sandboxed":false,"remember":["Bash(gh pr view:*)"]}}`
	if err := os.MkdirAll(filepath.Dir(queue.path("old")), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(queue.path("old"), []byte(stored), 0o600); err != nil {
		t.Fatal(err)
	}
	open := queue.Unanswered()
	if len(open) != 1 || open[0].Verdict.Needs != action.Host || !open[0].Verdict.Remote.IsZero() {
		t.Fatalf("the queue has %+v", open)
	}
	var saved []string
	save := func(p Pending, _ bool) (bool, error) {
		saved = p.Rules(Always)
		return false, nil // so the answer is kept for the line
	}
	if _, err := queue.Answer("old", Answer{Choice: Reads}, save); err == nil {
		t.Error("it was offered allowReads")
	}
	if _, err := queue.Answer("old", Answer{Choice: Always}, save); err != nil {
		t.Fatal(err)
	}
	answer := queue.TakeAnswer("b")
	if answer == nil || answer.Choice != Always || !slices.Equal(saved, []string{"Bash(gh pr view:*)"}) {
		t.Errorf("the answer is %v, and it saved %q", answer, saved)
	}
}

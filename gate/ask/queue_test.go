package ask

import (
	"os"
	"testing"
	"time"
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

package ask

import (
	"os"
	"testing"
	"time"
)

func TestOnlyAHostsRequestOutlastsPatience(t *testing.T) {
	board, self := QueueIn(t.TempDir()), os.Getpid()
	old := func(id string, age time.Duration, host int) Pending {
		return Pending{Request: Request{ID: id, Time: time.Now().Add(-age)}, Binding: id, Waiter: self, Client: host}
	}
	const noProcess = 1<<31 - 1
	for _, n := range []Pending{old("watched", 2*Timeout, 0), old("orphaned", 0, noProcess), old("hosted", 2*lifetime, self)} {
		if err := board.Post(n); err != nil || n.Waiting() != (n.ID == "hosted") {
			t.Errorf("%s: waiting is %v, with %v", n.ID, n.Waiting(), err)
		}
	}
	board.Take("another line") // which clears old requests away
	go func() {
		saveNothing := func(Pending, bool) (bool, error) { return false, nil }
		if _, err := board.Give("hosted", Answer{Choice: Once}, saveNothing); err != nil {
			t.Error(err)
			board.Withdraw("hosted")
		}
	}()
	if answer, err := board.Wait(t.Context(), "hosted"); err != nil || answer == nil || answer.Choice != Once {
		t.Errorf("got %v, %v", answer, err)
	}
}

package ask

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"loopsh/internal/display"

	"github.com/mattn/go-isatty"
)

// Handover is how long after a request has gone unanswered a key may still be meant for it.
const Handover = 3 * time.Second

// A Watcher puts each waiting line of every session to the person at a terminal.
type Watcher struct {
	Queue Queue
	// Give delivers an answer, and Announce tells the person, elsewhere, that a line waits.
	Give     func(id string, answer Answer) (Receipt, error)
	Announce func(Request)
}

// Watch runs until the person presses Ctrl-C, or q between requests.
func (w Watcher) Watch(tty *os.File) error {
	if !isatty.IsTerminal(tty.Fd()) {
		return errors.New("watch needs a terminal")
	}
	t := &Terminal{keyboard: keyboard{tty}}
	restore, err := t.raw()
	if err != nil {
		return err
	}
	defer restore()
	leave, err := w.Queue.Attend()
	if err != nil {
		return err
	}
	defer leave()

	p := display.PaletteFor(tty)
	t.print(p.Bold("Watching for lines that need you, from every session.") + " Press q to stop.\n")
	if earlier := len(slices.DeleteFunc(w.Queue.Open(), Pending.Waiting)); earlier > 0 {
		t.print(p.Dim(fmt.Sprintf("Denied earlier, with nobody to ask: %d. loopsh approve lists them.", earlier)) + "\n")
	}
	if err := w.serve(t); !errors.Is(err, errInterrupted) {
		return err
	}
	return nil
}

// serve asks about each waiting line in turn, until there is an error.
func (w Watcher) serve(t *Terminal) error {
	var withdrawn time.Time
	for {
		var err error
		open := w.Queue.Open()
		if at := slices.IndexFunc(open, Pending.Waiting); at >= 0 {
			t.needsTab = t.needsTab || time.Since(withdrawn) < Handover
			err = w.put(t, open[at])
		} else {
			err = idle(t)
		}
		if errors.Is(err, errWithdrawn) {
			withdrawn = time.Now()
		} else if err != nil {
			return err
		}
	}
}

// idle reads what is typed between requests.
func idle(t *Terminal) error {
	burst, err := t.burst(poll, func() bool { return true })
	key := keyOf(burst)
	if key == "q" {
		return errInterrupted
	}
	t.needsTab = t.needsTab || len(key) > 1
	return err
}

// put asks about one request, and says what became of it.
func (w Watcher) put(t *Terminal, n Pending) error {
	t.print("\a")
	w.Announce(n.Request)
	answer, err := t.question(n.Request, func() bool {
		now, err := w.Queue.read(n.ID)
		return err == nil && now.Answer == nil && now.Waiting()
	})
	if errors.Is(err, errWithdrawn) {
		if now, err := w.Queue.read(n.ID); err == nil && now.Answer == nil {
			t.note("It waits no longer. loopsh approve " + n.ID + " lets it through when it is sent again.")
		} else {
			t.note("Answered elsewhere, or withdrawn.")
		}
	}
	if err != nil {
		return err
	}
	if receipt, err := w.Give(n.ID, answer); err != nil {
		t.note(display.Printable(err.Error()))
	} else {
		t.note(receipt.String())
	}
	return nil
}

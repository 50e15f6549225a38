package ask

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/mattn/go-isatty"

	"loopsh/internal/display"
)

// LateKeyWindow is how long, after a request has left the screen unanswered, a key may still be meant for it.
const LateKeyWindow = 3 * time.Second

// A Watcher asks the person, at one terminal, about each waiting line of every session.
type Watcher struct {
	Queue Queue
	// Answer delivers an answer to the queue.
	Answer func(id string, answer Answer) (Confirmation, error)
	// Notify tells the person, outside the terminal, that a line waits.
	Notify func(Request)
}

// Watch runs until the person presses Ctrl-C, or q between requests.
func (w Watcher) Watch(tty *os.File) error {
	if !isatty.IsTerminal(tty.Fd()) {
		return errors.New("watch needs a terminal")
	}
	t := &Terminal{keyboard: keyboard{tty}}
	restore, err := t.makeRaw()
	if err != nil {
		return err
	}
	defer restore()
	release, err := w.Queue.RegisterApprover()
	if err != nil {
		return err
	}
	defer release()

	p := display.PaletteFor(tty)
	t.print(p.Bold("Watching for lines that need you, from every session.") + " Press q to stop.\n")
	if denied := slices.DeleteFunc(w.Queue.Unanswered(), Pending.Waiting); len(denied) > 0 {
		text := fmt.Sprintf("Denied earlier, with nobody to ask: %d. loopsh approve lists them.", len(denied))
		t.print(p.Dim(text) + "\n")
	}
	if err := w.serve(t); !errors.Is(err, errInterrupted) {
		return err
	}
	return nil
}

// serve asks about each waiting line in turn, until there is an error.
func (w Watcher) serve(t *Terminal) error {
	var withdrawnAt time.Time
	for {
		var err error
		open := w.Queue.Unanswered()
		if at := slices.IndexFunc(open, Pending.Waiting); at >= 0 {
			t.needsTab = t.needsTab || time.Since(withdrawnAt) < LateKeyWindow
			err = w.ask(t, open[at])
		} else {
			err = readIdle(t)
		}
		if errors.Is(err, errWithdrawn) {
			withdrawnAt = time.Now()
		} else if err != nil {
			return err
		}
	}
}

// readIdle reads what is typed between requests. It returns errInterrupted for q.
func readIdle(t *Terminal) error {
	burst, err := t.readBurst(pollInterval, always)
	key := normalizeKey(burst)
	if key == "q" {
		return errInterrupted
	}
	t.needsTab = t.needsTab || len(key) > 1
	return err
}

// ask asks about one request, and says what became of it.
func (w Watcher) ask(t *Terminal, p Pending) error {
	t.print("\a")
	w.Notify(p.Request)
	answer, err := t.prompt(p.Request, func() bool {
		now, err := w.Queue.read(p.ID)
		return err == nil && now.Answer == nil && now.Waiting()
	})
	if errors.Is(err, errWithdrawn) {
		if now, err := w.Queue.read(p.ID); err == nil && now.Answer == nil {
			t.note("It waits no longer. loopsh approve " + p.ID + " lets it through when it is sent again.")
		} else {
			t.note("Answered elsewhere, or withdrawn.")
		}
	}
	if err != nil {
		return err
	}
	if confirmation, err := w.Answer(p.ID, answer); err != nil {
		t.note(display.Printable(err.Error()))
	} else {
		t.note(confirmation.String())
	}
	return nil
}

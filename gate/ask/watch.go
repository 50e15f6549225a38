package ask

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/mattn/go-isatty"

	"loopsh/gate/action"
	"loopsh/internal/paint"
)

// A Watcher puts each waiting line of every session to the person at a terminal.
type Watcher struct {
	Board Board
	// Give delivers an answer, and Announce tells the person, elsewhere, that a line waits.
	Give     func(id string, answer Answer) error
	Announce func(Request)
}

// Watch runs until the person presses Ctrl-C, or q between requests.
func (w Watcher) Watch(tty *os.File) error {
	if !isatty.IsTerminal(tty.Fd()) {
		return errors.New("watch needs a terminal")
	}
	t := &Terminal{tty}
	restore, err := t.raw()
	if err != nil {
		return err
	}
	defer restore()
	leave, err := w.Board.Attend()
	if err != nil {
		return err
	}
	defer leave()

	p := paint.For(tty)
	t.print(p.Bold("Watching for lines that need you, from every session.") + " Press q to stop.\n")
	if earlier := len(slices.DeleteFunc(w.Board.Open(), Notice.Waiting)); earlier > 0 {
		t.print(p.Dim(fmt.Sprintf("Denied earlier, with nobody to ask: %d. loopsh approve lists them.", earlier)) + "\n")
	}
	for err == nil {
		if waiting := slices.DeleteFunc(w.Board.Open(), func(n Notice) bool { return !n.Waiting() }); len(waiting) > 0 {
			err = w.put(t, waiting[0])
		} else {
			err = idle(t)
		}
	}
	if errors.Is(err, errInterrupted) {
		return nil
	}
	return err
}

func idle(t *Terminal) error {
	key, err := t.key()
	if key == "q" {
		return errInterrupted
	}
	return err
}

func (w Watcher) put(t *Terminal, n Notice) error {
	t.print("\a")
	w.Announce(n.Request)
	answer, err := t.question(n.Request, func() bool {
		now, err := w.Board.read(n.ID)
		return err == nil && now.Answer == nil && now.Waiting()
	})
	switch {
	case errors.Is(err, errWithdrawn):
		if now, err := w.Board.read(n.ID); err == nil && now.Answer == nil {
			t.print("  It waits no longer. loopsh approve " + n.ID + " lets it through when it is sent again.\n")
		} else {
			t.print("  Answered elsewhere.\n")
		}
		// A key that was meant for this request must not answer the next.
		t.discardInput(time.Second)
	case err != nil:
		return err
	default:
		outcome := answer.Choice.outcome()
		if err := w.Give(n.ID, answer); err != nil {
			outcome = action.Printable(err.Error())
		}
		t.print("  " + outcome + "\n")
	}
	return nil
}

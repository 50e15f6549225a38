package ask

import (
	"errors"
	"os"
	"strings"

	"golang.org/x/term"
)

// ErrCancelled is returned when the person ends a question with Ctrl-C or Ctrl-D.
var ErrCancelled = errors.New("cancelled")

// Confirm asks a question on a terminal until it gets a yes or a no. Enter alone gives the answer usual.
// The question is shown only after a pause in the input, and nothing that was typed before is an answer.
func Confirm(tty *os.File, question string, usual bool) (yes bool, err error) {
	t := &Terminal{keyboard: keyboard{tty}}
	restore, err := t.makeRaw()
	if err != nil {
		return false, err
	}
	defer restore()
	prompt := question + " [y/N] "
	if usual {
		prompt = question + " [Y/n] "
	}
	for {
		if _, err := t.readBurst(pause, always); err != nil {
			return false, ErrCancelled
		}
		line, err := term.NewTerminal(tty, prompt).ReadLine()
		if err != nil {
			t.print("\n")
			return false, ErrCancelled
		}
		switch strings.ToLower(strings.TrimSpace(line)) {
		case "":
			return usual, nil
		case "y", "yes":
			return true, nil
		case "n", "no":
			return false, nil
		}
		t.note("Type y or n, then Enter.")
	}
}
